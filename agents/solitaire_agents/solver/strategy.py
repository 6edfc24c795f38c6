"""Share a budget between one exhaustive search and many short, randomised ones."""

import itertools
import math
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from solitaire_agents.solver.depth_first import EXHAUSTED, FOUND, FRAME, PAUSED, SEARCH, go_on
from solitaire_agents.solver.keys import KEY, copy_keys
from solitaire_agents.solver.ordering import PRIORITIES
from solitaire_agents.solver.steps import Step
from solitaire_env.engine.records import MAX_MOVES, Records

WINNABLE, UNWINNABLE, UNKNOWN = "winnable", "unwinnable", "unknown"

MIN_MEMORY_MB = 32
_MAX_LOAD = 0.7
_STACK_STEPS_PER_FRAME = 16
_SLICE_NODES = 50_000  # between looks at the clock and at Ctrl-C

_PROBE_DEPTH = 1000
_PROBE_UNIT = 1000
_LONGEST_PROBE = 64 * _PROBE_UNIT
_NOISES = (150, 300, 600)


class Finding(NamedTuple):
    verdict: str
    steps: list[Step]
    nodes: int


class _Search:
    """The arrays of one search. Memory is taken from the system only as it is touched."""

    def __init__(self, setups: Records, positions: Records, depth: int, most_slots: int) -> None:
        self._setups, self._most_slots = setups, most_slots
        self._frames = np.empty(depth, FRAME)
        self._frames[0]["position"] = positions[0]
        self._stack = np.empty(depth * _STACK_STEPS_PER_FRAME + MAX_MOVES, np.int64)
        self._records = np.zeros(1, SEARCH)
        self.record = self._records[0]
        self.record["useful_only"] = setups[0]["useful"]
        self.record["w"] = tuple(PRIORITIES.values())
        self.restart()

    def restart(self, noise: int = 0, skips_returns: bool = False) -> None:
        self.record["noise"], self.record["skips_returns"] = noise, skips_returns
        self.record["depth"], self.record["nodes"] = -1, 0
        self._table = np.zeros(0, KEY)

    @property
    def nodes(self) -> int:
        return int(self.record["nodes"])

    @property
    def room(self) -> int:
        """How many more nodes fit in memory."""
        return int(self._most_slots * _MAX_LOAD) - self.nodes

    def run(self, nodes: int) -> int:
        goal = self.nodes + min(nodes, self.room)
        slots = 2 ** math.ceil(math.log2(goal / _MAX_LOAD))
        if slots > len(self._table):
            old, self._table = self._table, np.zeros(slots, KEY)
            copy_keys(old, self._table)
        return go_on(self._setups, self._records, self._frames, self._stack, self._table, goal)

    def winning_steps(self) -> list[Step]:
        steps: list[Step] = self._frames["step"][1 : self.record["depth"] + 1].tolist()
        return steps


def _exhaustive_search(setups: Records, positions: Records, memory_mb: int) -> _Search:
    # While the table doubles, the old one is held too; an eighth of the memory goes to the current line.
    memory = (memory_mb - MIN_MEMORY_MB // 4) * 10**6
    slots = 2 ** int(math.log2(memory * 7 / 8 / (1.5 * KEY.itemsize)))
    depth = memory // 8 // (FRAME.itemsize + _STACK_STEPS_PER_FRAME * np.int64().itemsize)
    return _Search(setups, positions, min(depth, 10**6), slots)


def _luby() -> Iterator[int]:
    """1, 1, 2, 1, 1, 2, 4, ...: restart lengths that suit any spread of run times (Luby et al., 1993)."""
    for count in itertools.count(1):
        yield from (2**power for power in range((count & -count).bit_length()))


def search(setups: Records, positions: Records, nodes: float, seconds: float, memory_mb: int) -> Finding:
    """The order of the work depends on node counts alone, so a node budget gives the same result anywhere."""
    proof = _exhaustive_search(setups, positions, memory_mb)
    probe = _Search(setups, positions, _PROBE_DEPTH, 2 ** _LONGEST_PROBE.bit_length() * 2)
    probe.run(1)  # loads the compiled code before the clock starts
    deadline, spent, proving = time.perf_counter() + seconds, 0, True
    for attempt, length in enumerate(_luby()):
        probe.restart(_NOISES[attempt % len(_NOISES)], skips_returns=attempt % 2 == 0)
        for current in (probe, proof) if proving else (probe,):
            if spent >= nodes or time.perf_counter() >= deadline:
                return Finding(UNKNOWN, [], spent)
            before = current.nodes
            status = current.run(int(min(length * _PROBE_UNIT, _LONGEST_PROBE, nodes - spent)))
            spent += current.nodes - before
            if status == FOUND:
                return Finding(WINNABLE, current.winning_steps(), spent)
        if proving and status == EXHAUSTED and not proof.record["cut_short"]:
            return Finding(UNWINNABLE, [], spent)
        proving = proving and status == PAUSED and proof.room > 0
    raise AssertionError("the restart sequence is endless")
