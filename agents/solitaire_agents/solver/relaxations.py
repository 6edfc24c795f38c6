"""Search easier games: a loss there proves a loss, and a win there may be refined into a real one."""

import heapq
import itertools
import math
import random
from collections.abc import Generator, Iterator, Sequence
from typing import Any

import numpy as np

from solitaire_agents.solver.abstraction import (
    STATE,
    abstraction_of,
    list_successors,
    list_successors_of,
    pinned_in,
    track_first,
)
from solitaire_agents.solver.exhaustive import EXHAUSTED, FOUND, OUT_OF_MEMORY, PAUSED, ExhaustiveSearch
from solitaire_agents.solver.nodes import (
    KEY,
    MAX_LOAD,
    NODE,
    key_node,
    make_child,
    most_slots_in,
    new_key,
    prefetch,
    remember,
    with_room_for,
)
from solitaire_agents.solver.steps import UNKNOWN, UNWINNABLE, WINNABLE, Finding, Step, list_steps
from solitaire_env.engine import DECK, EVERY_CARD, MAX_MOVES, Integers, Records, cards_home, mix_in, new_move_list
from solitaire_env.engine.lowlevel import copy_record, count_ones, entry, kernel, short_range, stack_allocator

_FRAME = np.dtype([("states", STATE, DECK), ("count", np.int64)])
_PROGRESS = np.dtype([("depth", np.int64), ("nodes", np.int64)])
_new_keys = stack_allocator(np.dtype([("items", KEY, DECK)]))


@kernel
def _key_state(state: Any, key: Any) -> None:
    key.first = mix_in(mix_in(np.uint64(0), (state.pinned << 8) | state.pointer), state.stuck)
    key.second = (state.pinned << 8) | (state.pointer << 1) | 1


@entry
def _continue_search(games: Records, progresses: Records, frames: Records, table: Records, goal: int) -> int:
    """Search until `goal` nodes have been seen in all, and return the status."""
    progress = progresses[0]
    keys = _new_keys().items
    while progress.nodes < goal:
        while frames[progress.depth].count == 0:
            if progress.depth == 0:
                return EXHAUSTED
            progress.depth -= 1
        frame = frames[progress.depth]
        following = frames[progress.depth + 1]
        frame.count -= 1
        state = frame.states[frame.count]
        successors = following.states
        if not state.pinned:
            return FOUND
        count = list_successors(games[0], state, successors)
        following.count = 0
        for index in short_range(count):
            _key_state(successors[index], keys[index])
            prefetch(table, keys[index])
        for index in short_range(count):
            copy_record(successors[index], successors[following.count])
            following.count += remember(table, keys[index])
        progress.nodes += following.count
        progress.depth += 1
    return PAUSED


class AbstractSearch:
    """A search from a state, with the first `tracked` cards of its talon tracked. It can be paused."""

    def __init__(self, games: Records, states: Records, tracked: int, memory: int) -> None:
        self._games = games.copy()
        self._frames = np.empty(DECK + 2, _FRAME)
        track_first(self._games, states, tracked, self._frames["states"][0])
        self._frames["count"][0] = 1
        self._progress = np.zeros(1, _PROGRESS)
        self._table = np.zeros(0, KEY)
        self._most_slots = most_slots_in(memory)
        self.status = PAUSED

    @property
    def nodes(self) -> int:
        return int(self._progress["nodes"][0])

    def run(self, nodes: int) -> None:
        """Go on for about this many nodes, and update `status`."""
        most_nodes = int(self._most_slots * MAX_LOAD) - DECK
        goal = min(self.nodes + nodes, most_nodes)
        self._table = with_room_for(self._table, goal + DECK, self._most_slots)
        self.status = _continue_search(self._games, self._progress, self._frames, self._table, goal)
        if self.status == PAUSED and self.nodes >= most_nodes:
            self.status = OUT_OF_MEMORY


_CHILD = np.dtype([("node", NODE), ("key", np.uint64), ("step", np.int64), ("cost", np.int64)], align=True)
_BYTES_FOR_A_NODE = 2 * _CHILD.itemsize
_MOST_NODES = 30_000
_RELEASES_TAKEN_BACK = (6, 12, 18)
_REPAIR_NODES = 60_000
_REFINED_NODE_COST = 50  # in nodes of the exhaustive search, which takes that much less time for one


@entry
def _list_children(setups: Records, parents: Records, waypoints: Integers, out: Records) -> int:
    """Fill `out` with the children whose pinned cards are the waypoint for their number, and count them."""
    setup = setups[0]
    node = parents[0].node
    steps = new_move_list()
    key = new_key()
    count = 0
    list_steps(node.position, setup.rules, EVERY_CARD, steps)
    for step in steps.items[: steps.count]:
        child = out[count]
        make_child(node, setup, step, child.node)
        pinned = pinned_in(child.node.position, setup.rules)
        if waypoints[count_ones(pinned)] == pinned:
            key_node(child.node, key)
            child.key = key.first
            child.step = step
            # The easier game keeps all that it can at home, so the arrangement that is needed is near that.
            child.cost = DECK * count_ones(pinned) - cards_home(child.node.position)
            count += 1
    return count


def refine(setups: Records, root: Records, line: Sequence[int], memory: int) -> Iterator[Finding]:
    """Best-first search among the positions whose pinned cards are a set in `line`. It may find no win."""
    waypoints = np.full(DECK + 1, -1)
    children = np.empty(MAX_MOVES, _CHILD)
    waypoints[[pinned.bit_count() for pinned in line]] = line
    nodes = np.zeros(min(memory // _BYTES_FOR_A_NODE, _MOST_NODES), _CHILD)
    nodes["node"][0] = root[0]
    parents = [0]
    heap = [(0, 0)]
    seen = set[int]()
    first_with: dict[int, int] = {}  # by its count of pinned cards, the first node to be expanded
    while heap:
        cost, index = heapq.heappop(heap)
        pinned_count = math.ceil(cost / DECK) if index else DECK
        first_with.setdefault(pinned_count, index)
        position = nodes["node"]["position"][index]
        if position["face_down_total"] == position["talon_size"] == 0:
            yield Finding(WINNABLE, _steps_to(index, parents, nodes), 0)
            return
        found = children[: _list_children(setups, nodes[index : index + 1], waypoints, children)]
        new = [row for row, key in enumerate(found["key"].tolist()) if key not in seen]
        if len(parents) + len(new) > len(nodes):
            break
        seen.update(found["key"].tolist())
        nodes[len(parents) : len(parents) + len(new)] = found.take(new)
        for child_cost in found["cost"][new].tolist():
            heapq.heappush(heap, (child_cost, len(parents)))
            parents.append(index)
        yield Finding(UNKNOWN, [], _REFINED_NODE_COST * (1 + len(new)))
    starts = (first_with.get(min(first_with) + releases) for releases in _RELEASES_TAKEN_BACK)
    for start in filter(None, starts):  # another order of the last releases may get past the dead end
        repair = ExhaustiveSearch(setups, nodes["node"][start : start + 1], memory)
        repair.run(_REPAIR_NODES)
        if repair.status == FOUND:
            yield Finding(WINNABLE, _steps_to(start, parents, nodes) + repair.line(), repair.nodes)
        yield Finding(UNKNOWN, [], repair.nodes)


def _steps_to(index: int, parents: Sequence[int], nodes: Records) -> list[Step]:
    steps = []
    while index:
        steps.append(int(nodes["step"][index]))
        index = parents[index]
    return steps[::-1]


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
