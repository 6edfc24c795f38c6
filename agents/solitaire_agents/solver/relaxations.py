"""Two ways to use the easier games: tighten one until it is lost, and prune the tightest by the others."""

import itertools
import random
from collections.abc import Generator, Iterator

import numpy as np

from solitaire_agents.solver.abstract_search import AbstractSearch
from solitaire_agents.solver.abstraction import STATE, abstraction_of, list_successors_of
from solitaire_agents.solver.exhaustive import EXHAUSTED, FOUND, PAUSED
from solitaire_agents.solver.finding import UNKNOWN, UNWINNABLE, Finding
from solitaire_agents.solver.refinement import refine
from solitaire_env.engine import DECK, Records

_NODE_COST, _CALL_COST = 10, 200  # in nodes of the exhaustive search, by the time that they take
_SLICE_NODES = 5000
_TRACKED_AT_A_TIME = 3

_TEST_NODES = (1000, 9000)  # a test that has not ended by then prunes nothing
_TRACKED_IN_TESTS = (3, 6)
_FIRST_TESTS, _GROWTH = 150, 1.3  # before the search begins again in another order
_BYTES_FOR_A_STATE = 200

State = tuple[int, int, int]


def tighten(setups: Records, positions: Records, memory: int) -> Generator[Finding, None, None]:
    """Search easier games that track more and more of the talon, until one is lost or too large."""
    games, states = abstraction_of(setups, positions)
    for tracked in range(0, int(positions["talon_size"][0]) + _TRACKED_AT_A_TIME, _TRACKED_AT_A_TIME):
        search = AbstractSearch(games, states, tracked, memory)
        while search.status == PAUSED:
            before = search.nodes
            search.run(_SLICE_NODES)
            verdict = UNWINNABLE if search.status == EXHAUSTED else UNKNOWN
            yield Finding(verdict, [], _NODE_COST * (search.nodes - before))
        if search.status != FOUND:
            return


class PrunedSearch:
    """Depth first with the whole talon tracked, leaving out each state that is lost even with few cards tracked."""

    def __init__(self, setups: Records, positions: Records, root: Records, memory: int) -> None:
        self._setups = setups
        self._root = root
        self._memory = memory // 3
        self._games, states = abstraction_of(setups, positions)
        self._first: State = states.tolist()[0]
        self._lost: set[State] = set()
        self._order = random.Random(0)
        self._tests_left = 0
        self._tracked = 0

    def work(self) -> Iterator[Finding]:
        for attempt in itertools.count():
            self._tests_left = round(_FIRST_TESTS * _GROWTH**attempt)
            self._tracked = _TRACKED_IN_TESTS[attempt % len(_TRACKED_IN_TESTS)]
            line = yield from self._descend(self._first)
            if line:
                yield from refine(self._setups, self._root, line, self._memory)
            if self._first in self._lost:
                yield Finding(UNWINNABLE, [], 0)
                return
            if self._is_full():
                return

    def _is_full(self) -> bool:
        return len(self._lost) * _BYTES_FOR_A_STATE > self._memory

    def _descend(self, state: State) -> Generator[Finding, None, list[int]]:
        """Return the pinned cards at each step of a win, or nothing. Only a state searched in full is marked lost."""
        pinned, *_ = state
        if not pinned:
            return [pinned]
        for successor in self._successors(state):
            if successor not in self._lost:
                if self._tests_left <= 0 or self._is_full():
                    return []
                yield self._test(successor)
            if successor not in self._lost:
                line = yield from self._descend(successor)
                if line:
                    return [pinned, *line]
                if successor not in self._lost:
                    return []
        self._lost.add(state)
        return []

    def _successors(self, state: State) -> list[State]:
        """The states one release away. Those of leads come first, since a talon card that waits does no harm."""
        out = np.empty(DECK, STATE)
        successors: list[State] = out[: list_successors_of(self._games, np.array([state], STATE), out)].tolist()
        self._order.shuffle(successors)
        talon = int(self._games["tracked"][0])
        return sorted(successors, key=lambda successor: -(successor[0] & talon).bit_count())

    def _test(self, state: State) -> Finding:
        """Mark the state as lost if a brief search of an easier game shows that it is."""
        self._tests_left -= 1
        search = AbstractSearch(self._games, np.array([state], STATE), self._tracked, self._memory)
        for nodes in _TEST_NODES:
            if search.status == PAUSED:
                search.run(nodes)
        if search.status == EXHAUSTED:
            self._lost.add(state)
        return Finding(UNKNOWN, [], _CALL_COST + _NODE_COST * search.nodes)
