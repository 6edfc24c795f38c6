"""Visit every position of the easier game, depth first."""

from typing import Any

import numpy as np

from solitaire_agents.solver.abstraction import STATE, list_successors, track_first
from solitaire_agents.solver.exhaustive import EXHAUSTED, FOUND, OUT_OF_MEMORY, PAUSED
from solitaire_agents.solver.table import KEY, MAX_LOAD, most_slots_in, prefetch, remember, with_room_for
from solitaire_env.engine import DECK, Records, mix_in
from solitaire_env.engine.lowlevel import copy_record, entry, kernel, short_range, stack_allocator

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
