"""Visit every position that can be reached, depth first."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.solver.nodes import (
    KEY,
    MAX_LOAD,
    NODE,
    Node,
    is_as_good_as_won,
    key_child,
    list_choices,
    make_child,
    most_slots_in,
    prefetch,
    remember,
    with_room_for,
)
from solitaire_agents.solver.steps import Step
from solitaire_env.engine import MAX_MOVES, Integers, Records, Setup, new_move_list
from solitaire_env.engine.lowlevel import entry, kernel, short_range, stack_allocator

PAUSED, FOUND, EXHAUSTED, OUT_OF_MEMORY = range(4)

_FRAME = np.dtype(
    [
        ("node", NODE),
        ("step", np.int64),  # the one that led here
        # The steps still to take from here are this slice of the stack.
        ("first_step", np.int64),
        ("end_step", np.int64),
    ],
    align=True,
)
_PROGRESS = np.dtype([("depth", np.int64), ("nodes", np.int64)])
_STACK_STEPS_PER_FRAME = 8

_new_keys = stack_allocator(np.dtype([("items", KEY, MAX_MOVES)]))


@kernel
def _push_new_children(node: Node, setup: Setup, table: Records, stack: Integers, end: int) -> int:
    """Push the steps to children that are new to the table, and return the stack's new end."""
    steps = new_move_list()
    keys = _new_keys().items
    list_choices(node.position, setup, steps)
    for index in short_range(steps.count):
        key_child(node, setup, steps.items[index], keys[index])
        prefetch(table, keys[index])
    for index in range(steps.count - 1, -1, -1):
        if remember(table, keys[index]):
            stack[end] = steps.items[index]
            end += 1
    return end


@entry
def _continue_search(
    setups: Records, progresses: Records, frames: Records, stack: Integers, table: Records, goal: int
) -> int:
    """Search until `goal` nodes have been seen, and return the status. The frame at `progress.depth` comes next."""
    setup = setups[0]
    progress = progresses[0]
    while progress.nodes < goal:
        frame = frames[progress.depth]
        if is_as_good_as_won(frame.node.position):
            return FOUND
        if progress.depth + 1 == len(frames) or frame.first_step + MAX_MOVES > len(stack):
            return OUT_OF_MEMORY
        frame.end_step = _push_new_children(frame.node, setup, table, stack, frame.first_step)
        progress.nodes += frame.end_step - frame.first_step
        while frame.first_step == frame.end_step:
            if progress.depth == 0:
                return EXHAUSTED
            progress.depth -= 1
            frame = frames[progress.depth]
        frame.end_step -= 1
        progress.depth += 1
        child = frames[progress.depth]
        child.step = stack[frame.end_step]
        child.first_step = frame.end_step
        make_child(frame.node, setup, child.step, child.node)
    return PAUSED


class ExhaustiveSearch:
    """A search that can be paused. It takes memory from the system only as it uses it."""

    def __init__(self, setups: Records, root: Records, memory: int) -> None:
        self._setups = setups
        self._progress = np.zeros(1, _PROGRESS)
        self._table = np.zeros(0, KEY)
        self._frames = np.zeros(1, _FRAME)
        self._frames["node"][0] = root[0]
        self._stack = np.empty(0, np.int64)
        self.allow(memory)

    def allow(self, memory: int) -> None:
        """Let the search use up to this many bytes, which is more than before, and go on from where it stopped."""
        # An eighth of the memory holds the current line.
        most_depth = min(memory // 8 // (_FRAME.itemsize + _STACK_STEPS_PER_FRAME * 8), 10**6)
        frames_in_use = self._frames[: self._progress["depth"][0] + 1]
        stack_in_use = self._stack[: frames_in_use["first_step"][-1]]
        self._frames = _with_length(frames_in_use, most_depth)
        self._stack = _with_length(stack_in_use, most_depth * _STACK_STEPS_PER_FRAME + MAX_MOVES)
        self._most_slots = most_slots_in(memory * 7 / 8)
        self.status = PAUSED

    def release(self) -> None:
        """Give back the memory of a search that will not go on."""
        self._table = np.zeros(0, KEY)
        self._frames = np.zeros(0, _FRAME)
        self._stack = np.empty(0, np.int64)

    @property
    def nodes(self) -> int:
        return int(self._progress["nodes"][0])

    def run(self, nodes: int) -> None:
        """Go on for about this many nodes, and update `status`."""
        most_nodes = int(self._most_slots * MAX_LOAD) - MAX_MOVES
        goal = min(self.nodes + nodes, most_nodes)
        self._table = with_room_for(self._table, goal + MAX_MOVES, self._most_slots)
        self.status = _continue_search(self._setups, self._progress, self._frames, self._stack, self._table, goal)
        if self.status == PAUSED and self.nodes >= most_nodes:
            self.status = OUT_OF_MEMORY

    def line(self) -> list[Step]:
        """The steps from the root to where the search stands. After FOUND, they win."""
        steps: list[Step] = self._frames["step"][1 : self._progress["depth"][0] + 1].tolist()
        return steps


def _with_length(array: NDArray[Any], length: int) -> NDArray[Any]:
    """A longer copy. Its further entries are not written, so they take no memory until they are used."""
    longer = np.empty(length, array.dtype)
    longer[: len(array)] = array
    return longer
