"""Share a budget between ever wider beam searches and the one exhaustive search."""

import itertools
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from solitaire_agents.solver.beam import BeamSearch, widest_beam
from solitaire_agents.solver.deadlock import is_deadlocked
from solitaire_agents.solver.evaluation import FOR_LIMITED_PASSES, FOR_UNLIMITED_PASSES, UNHURRIED
from solitaire_agents.solver.exhaustive import EXHAUSTED, FOUND, PAUSED, ExhaustiveSearch
from solitaire_agents.solver.nodes import NODE, make_root
from solitaire_agents.solver.steps import Step
from solitaire_env.engine import UNLIMITED, Records

WINNABLE, UNWINNABLE, UNKNOWN = "winnable", "unwinnable", "unknown"

_SLICE_NODES = 50_000  # between looks at the clock and at Ctrl-C
_WIDTHS = (12, 32, 128, 512, 2048)
_BEAM_SHARE_OF_MEMORY = 4
# Exhaustive nodes for each beam node. Once the widest beams have failed, a win is unlikely.
_EARLY_RATIO, _LATE_RATIO = 1, 16


class Finding(NamedTuple):
    verdict: str
    steps: list[Step]  # for a win: up to where only runs are left
    nodes: int


def search(setups: Records, positions: Records, nodes: float, seconds: float, memory: int) -> Finding:
    """The order of the work depends on node counts alone, so a node budget gives the same result anywhere."""
    deadline, spent = time.perf_counter() + seconds, 0
    if is_deadlocked(setups, positions):
        return Finding(UNWINNABLE, [], 0)
    for finding in _work(setups, positions, memory):
        spent += finding.nodes
        if finding.verdict != UNKNOWN or spent >= nodes or time.perf_counter() >= deadline:
            return finding._replace(nodes=spent)
    raise AssertionError("the work has no end")


def _work(setups: Records, positions: Records, memory: int) -> Iterator[Finding]:
    """Yield after each small piece of work, with the nodes that it took."""
    root = np.zeros(1, NODE)
    make_root(setups, positions, root)
    beam_memory = memory // _BEAM_SHARE_OF_MEMORY
    proof = ExhaustiveSearch(setups, root, memory - beam_memory)
    tuned = FOR_UNLIMITED_PASSES if setups[0]["rules"]["passes"] == UNLIMITED else FOR_LIMITED_PASSES
    yield from _prove(proof, 1)
    for attempt in itertools.count():
        width = min(_WIDTHS[min(attempt // 2, len(_WIDTHS) - 1)], widest_beam(beam_memory))
        beam, beam_nodes = BeamSearch(setups, root, width, UNHURRIED if attempt % 2 else tuned, attempt), 1
        while not beam.over:
            made = beam.deepen()
            beam_nodes += made
            yield Finding(UNKNOWN, [], made) if beam.line is None else Finding(WINNABLE, beam.line, made)
        del beam
        yield from _prove(proof, beam_nodes * (_EARLY_RATIO if attempt + 1 < 2 * len(_WIDTHS) else _LATE_RATIO))
        yield Finding(UNKNOWN, [], 1)


def _prove(proof: ExhaustiveSearch, nodes: int) -> Iterator[Finding]:
    goal = proof.nodes + nodes
    while proof.status == PAUSED and proof.nodes < goal:
        before = proof.nodes
        proof.run(min(goal - before, _SLICE_NODES))
        verdict = {FOUND: WINNABLE, EXHAUSTED: UNWINNABLE}.get(proof.status, UNKNOWN)
        yield Finding(verdict, proof.line() if verdict == WINNABLE else [], proof.nodes - before)
