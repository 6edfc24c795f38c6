"""Share a budget between ever wider beam searches, the exhaustive search and the easier games."""

import itertools
import time
from collections.abc import Iterator

import numpy as np

from solitaire_agents.solver.beam import BeamSearch, widest_beam
from solitaire_agents.solver.deadlock import is_deadlocked
from solitaire_agents.solver.evaluation import FOR_LIMITED_PASSES, FOR_UNLIMITED_PASSES, UNHURRIED
from solitaire_agents.solver.exhaustive import EXHAUSTED, FOUND, PAUSED, ExhaustiveSearch
from solitaire_agents.solver.finding import UNKNOWN, UNWINNABLE, WINNABLE, Finding
from solitaire_agents.solver.nodes import NODE, make_root
from solitaire_agents.solver.relaxations import PrunedSearch, tighten
from solitaire_env.engine import UNLIMITED, Records

_SLICE_NODES = 50_000  # between looks at the clock and at Ctrl-C
_WIDTHS = (12, 32, 128, 512, 2048)
# Exhaustive nodes for each beam node. Once the widest beams have failed, a win is unlikely.
_EARLY_RATIO, _LATE_RATIO = 1, 16
_HEAD_START = 50_000  # nodes, in which the beams win most deals
# Past so many nodes the real game's search seldom ends, so each of its nodes counts as several of an easier game's.
_FAIR_SHARE_NODES, _LATE_WEIGHT = 2_500_000, 8


def search(
    setups: Records, positions: Records, nodes: float, seconds: float, memory: int, relaxations: bool = True
) -> Finding:
    """The order of the work depends on node counts alone, so a node budget gives the same result anywhere."""
    deadline, spent = time.perf_counter() + seconds, 0
    if relaxations and is_deadlocked(setups, positions):
        return Finding(UNWINNABLE, [], 0)
    for finding in _in_turns(_methods(setups, positions, memory, relaxations)):
        spent += finding.nodes
        if finding.verdict != UNKNOWN or spent >= nodes or time.perf_counter() >= deadline:
            return finding._replace(nodes=spent)
    raise AssertionError("the work has no end")


def compile_methods(setups: Records, positions: Records, memory: int) -> None:
    """Run each method on a position that is easy to win."""
    for method in _methods(setups, positions, memory, True):
        next((finding for finding in method if finding.verdict != UNKNOWN), None)


def _methods(setups: Records, positions: Records, memory: int, relaxations: bool) -> list[Iterator[Finding]]:
    """Each yields after a small piece of work, with the nodes that it took."""
    root, eighth = np.zeros(1, NODE), memory // 8
    make_root(setups, positions, root)
    if not relaxations or setups[0]["rules"]["decks"] == 2:
        return [_search_real_game(setups, root, 2 * eighth, 6 * eighth)]
    methods = [_search_real_game(setups, root, eighth, 3 * eighth), tighten(setups, positions, 3 * eighth)]
    return methods if setups[0]["useful"] else [*methods, PrunedSearch(setups, positions, root, eighth).work()]


def _in_turns(methods: list[Iterator[Finding]]) -> Iterator[Finding]:
    """Whichever has taken the fewest nodes goes next."""
    spent = {method: _HEAD_START if index else 0 for index, method in enumerate(methods)}
    while True:
        method = min(spent, key=spent.__getitem__)
        if finding := next(method, None):
            is_late = method is methods[0] and spent[method] > _FAIR_SHARE_NODES
            spent[method] += finding.nodes * (_LATE_WEIGHT if is_late else 1)
            yield finding
        else:
            del spent[method]


def _search_real_game(setups: Records, root: Records, beam_memory: int, proof_memory: int) -> Iterator[Finding]:
    proof = ExhaustiveSearch(setups, root, proof_memory)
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
