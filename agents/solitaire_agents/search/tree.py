"""Best-first search up to the next unseen card. Until a card turns, nothing is luck.

A leaf is a position where a card is about to turn, or one that is as good as won. Values are the network's logits.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.maxims.narrowing import NO_MAXIMS, narrow
from solitaire_agents.networks.nnue.accumulator import (
    ACCUMULATOR,
    Accumulator,
    accumulate,
    accumulate_from,
    new_accumulator,
)
from solitaire_agents.networks.nnue.network import ValueNetwork, logit_of, new_activations
from solitaire_agents.search.afterstates import (
    blank_unseen,
    forced_step,
    is_at_horizon,
    list_blind_steps,
    pattern_key,
    progress_of,
    settle,
    take_blind_step,
)
from solitaire_agents.solver.nodes import is_as_good_as_won
from solitaire_agents.solver.steps import Step, move_in, uncovering_move
from solitaire_agents.solver.table import slots_for
from solitaire_env.engine import (
    DOWN,
    MAX_MOVES,
    NO_MOVE,
    POSITION,
    UP,
    MoveList,
    Position,
    Records,
    Setup,
    append,
    append_if,
    new_move_list,
    new_position,
    source_of,
    uniform_record,
)
from solitaire_env.engine.lowlevel import copy_record, kernel

WIN, LOSS = 40.0, -40.0  # for an end that the search has seen
MOST_LOGIT = 20.0  # for the network's guess
NO_NODE = -1
_MOST_DEPTH = 400  # so that a line fits a move list

PLANNING = np.dtype(
    [
        ("budget", np.int64),  # positions to value
        ("patience", np.int64),  # positions to value before giving up, while no line makes progress
        ("margin", np.float64),  # stop once every open position is this far below the best leaf
        ("leaf_bonus", np.float64),  # by which an open position must beat the best leaf to be played for
        ("step_cost", np.float64),  # in the search's order, for each step from the root
        ("return_cost", np.float64),  # more for a step that takes a card off a foundation
        # The share of those costs that a leaf bears. Long lines would otherwise seek out the network's errors.
        ("leaf_cost", np.float64),
        ("progress_bonus", np.float64),  # for each card turned or played from the talon
    ]
)
_NODE = np.dtype(
    [
        ("key", np.uint64),
        ("slot", np.int32),  # in the table of visited positions
        ("branch", np.int32),  # the expanded position that it came from
        ("step", np.int32),
        ("depth", np.int32),
        ("effort", np.float32),  # the costs of the steps to it
        ("cost", np.float32),  # what is taken off its value when nodes are compared
        ("value", np.float32),
        ("backed_up", np.float32),  # the best value below it
        ("is_leaf", np.bool_),
        ("progressed", np.bool_),  # since the root
    ],
    align=True,
)
_BRANCH = np.dtype([("accumulator", ACCUMULATOR), ("position", POSITION), ("node", np.int64)], align=True)
_COUNTS = uniform_record(np.int64, "nodes", "branches", "open", "best_leaf")
_HEAP_ENTRY = np.dtype([("value", np.float32), ("node", np.int32)])


class Tree(NamedTuple):
    """The memory of one search, used again by the next."""

    maxims: Records  # which its steps keep to
    counts: Records
    nodes: Records
    branches: Records
    heap: Records  # the open nodes, best first
    visited: NDArray[np.int32]  # by key, one more than the node's index


def new_tree(most_nodes: int) -> Tree:
    room = most_nodes + MAX_MOVES
    arrays = np.zeros(1, _COUNTS), np.empty(room, _NODE), np.empty(most_nodes + 1, _BRANCH), np.empty(room, _HEAP_ENTRY)
    return Tree(NO_MAXIMS, *arrays, np.zeros(slots_for(2 * room), np.int32))


@kernel
def is_certain(logit: float) -> bool:
    return abs(logit) > MOST_LOGIT


@kernel
def merit_of(node: Any) -> float:
    return float(node.value - node.cost)


@kernel
def _push(tree: Tree, node: int) -> None:
    heap, value, at = tree.heap, tree.nodes[node].value - tree.nodes[node].cost, tree.counts[0].open
    tree.counts[0].open += 1
    while at and heap[at - 1 >> 1].value < value:
        copy_record(heap[at - 1 >> 1], heap[at])
        at = at - 1 >> 1
    heap[at].value, heap[at].node = value, node


@kernel
def _pop(tree: Tree) -> int:
    tree.counts[0].open -= 1
    heap, size, at = tree.heap, tree.counts[0].open, 0
    best, value, node = heap[0].node, heap[size].value, heap[size].node
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += child + 1 < size and heap[child + 1].value > heap[child].value
        if heap[child].value <= value:
            break
        copy_record(heap[child], heap[at])
        at = child
    heap[at].value, heap[at].node = value, node
    return int(best)


@kernel
def _slot_for(tree: Tree, key: np.uint64) -> int:
    """The slot of the node with this key, or else the unused one where it belongs."""
    last = len(tree.visited) - 1
    slot = int(np.int64(key) >> 1 & last)
    while tree.visited[slot] and tree.nodes[tree.visited[slot] - 1].key != key:
        slot = slot + 1 & last
    return slot


@kernel
def _add_node(tree: Tree, key: np.uint64, slot: int, value: float, cost: float, is_leaf: bool) -> Any:
    """Add a node and return it. A leaf may become the best, and any other joins the heap."""
    counts = tree.counts[0]
    index, node = counts.nodes, tree.nodes[counts.nodes]
    node.key, node.slot, node.value, node.backed_up = key, slot, value, value
    node.cost, node.is_leaf = cost, is_leaf
    counts.nodes += 1
    tree.visited[slot] = counts.nodes
    if not is_leaf:
        _push(tree, index)
    elif counts.best_leaf == NO_NODE or merit_of(node) > merit_of(tree.nodes[counts.best_leaf]):
        counts.best_leaf = index
    return node


@kernel
def position_of(tree: Tree, index: int, setup: Setup, out: Position) -> None:
    """Copy a node's blanked position to `out`."""
    node = tree.nodes[index]
    copy_record(tree.branches[node.branch].position, out)
    if index:
        take_blind_step(out, setup.rules, node.step)
        settle(out, setup, tree.maxims)


@kernel
def _guess(network: ValueNetwork, accumulator: Accumulator) -> float:
    return min(max(logit_of(network, accumulator, new_activations()), -MOST_LOGIT), MOST_LOGIT)


@kernel
def _init_root(network: ValueNetwork, position: Position, setup: Setup, tree: Tree) -> None:
    """Clear the tree, and make the position its root once its settled cards are home."""
    counts, root = tree.counts[0], tree.branches[0]
    for index in range(counts.nodes):
        tree.visited[tree.nodes[index].slot] = 0
    counts.nodes, counts.branches, counts.open, counts.best_leaf = 0, 0, 0, NO_NODE
    copy_record(position, root.position)
    blank_unseen(root.position, setup.rules)
    settle(root.position, setup, tree.maxims)
    accumulate(network, root.position, setup.rules, root.accumulator)
    value = WIN if is_as_good_as_won(root.position) else _guess(network, root.accumulator)
    key = pattern_key(root.position, setup)
    node = _add_node(tree, key, _slot_for(tree, key), value, 0.0, is_at_horizon(root.position))
    node.branch, node.depth, node.effort, node.progressed = 0, 0, 0, False


@kernel
def _expand(network: ValueNetwork, setup: Setup, planning: Any, tree: Tree, index: int) -> None:
    """Value the children of an open node, and add those that are new."""
    rules, counts, parent = setup.rules, tree.counts[0], tree.nodes[index]
    branch, steps, child, sums = tree.branches[counts.branches], new_move_list(), new_position(), new_accumulator()
    if index:
        position_of(tree, index, setup, branch.position)
        accumulate_from(network, branch.position, rules, tree.branches[parent.branch].accumulator, branch.accumulator)
    branch.node, parent.backed_up = index, LOSS
    list_blind_steps(branch.position, setup, steps)
    if len(tree.maxims):
        narrow(tree.maxims, branch.position, rules, steps, False)
    if parent.depth >= _MOST_DEPTH:
        steps.count = 0
    for step in steps.items[: steps.count]:
        copy_record(branch.position, child)
        take_blind_step(child, rules, step)
        settle(child, setup, tree.maxims)
        key = pattern_key(child, setup)
        slot = _slot_for(tree, key)
        if tree.visited[slot]:
            known = tree.nodes[tree.visited[slot] - 1]
            parent.backed_up = max(parent.backed_up, known.value - planning.step_cost)
            continue
        accumulate_from(network, child, rules, branch.accumulator, sums)
        value = WIN if is_as_good_as_won(child) else _guess(network, sums)
        returns = source_of(step) == UP or source_of(step) == DOWN
        effort = parent.effort + planning.step_cost + returns * planning.return_cost
        progress = progress_of(child, rules) - progress_of(tree.branches[0].position, rules)
        cost = effort * (planning.leaf_cost if is_at_horizon(child) else 1) - planning.progress_bonus * progress
        node = _add_node(tree, key, slot, value, cost, is_at_horizon(child))
        node.branch, node.step, node.depth = counts.branches, step, parent.depth + 1
        node.effort, node.progressed = effort, progress > 0
    counts.branches += 1


@kernel
def _is_finished(planning: Any, tree: Tree) -> bool:
    counts = tree.counts[0]
    if counts.open == 0 or counts.nodes >= planning.patience:
        return True
    if counts.best_leaf == NO_NODE:
        return bool(counts.nodes >= planning.budget and tree.nodes[tree.heap[0].node].progressed)
    best = merit_of(tree.nodes[counts.best_leaf])
    return bool(
        counts.nodes >= planning.budget
        or tree.nodes[counts.best_leaf].value == WIN
        or tree.heap[0].value < best - planning.margin
    )


@kernel
def _goal(planning: Any, tree: Tree) -> int:
    """The best leaf, or an open node that has made progress and is clearly better. NO_NODE if there is neither."""
    goal = tree.counts[0].best_leaf
    best = -np.inf if goal == NO_NODE else merit_of(tree.nodes[goal]) + planning.leaf_bonus
    for waiting in tree.heap[: tree.counts[0].open]:
        if waiting.value > best and tree.nodes[waiting.node].progressed:
            goal, best = waiting.node, waiting.value
    return int(goal)


@kernel
def plan(network: ValueNetwork, position: Position, setup: Setup, planning: Any, tree: Tree) -> int:
    """Search, and return the node to play for: the best leaf, or a better position that has made progress.

    NO_NODE means that there is neither. With unlimited passes the stock must have been seen.
    """
    _init_root(network, position, setup, tree)
    while not _is_finished(planning, tree):
        _expand(network, setup, planning, tree, _pop(tree))
    return _goal(planning, tree)


@kernel
def parent_of(tree: Tree, index: int) -> int:
    return int(tree.branches[tree.nodes[index].branch].node)


@kernel
def back_up(tree: Tree) -> None:
    for index in range(tree.counts[0].nodes - 1, 0, -1):
        parent = tree.nodes[parent_of(tree, index)]
        parent.backed_up = max(parent.backed_up, tree.nodes[index].backed_up)


@kernel
def _spell(position: Position, setup: Setup, maxims: Records, step: Step, line: MoveList) -> None:
    """Take a step, if there is one, and the forced ones after it. Add their moves to the line."""
    step = forced_step(position, setup, maxims) if step == NO_MOVE else step
    while step != NO_MOVE:
        uncovering = uncovering_move(position, step)
        append_if(line, uncovering, uncovering != NO_MOVE)
        append(line, move_in(step))
        take_blind_step(position, setup.rules, step)
        step = forced_step(position, setup, maxims)


@kernel
def principal_variation(start: Position, setup: Setup, tree: Tree, goal: int, line: MoveList) -> None:
    """Fill `line` with the moves from the position that was searched to the goal."""
    position, path = new_position(), new_move_list()
    copy_record(start, position)
    blank_unseen(position, setup.rules)
    line.count = path.count = 0
    while goal:
        append(path, tree.nodes[goal].step)
        goal = parent_of(tree, goal)
    _spell(position, setup, tree.maxims, NO_MOVE, line)
    for index in range(path.count - 1, -1, -1):
        _spell(position, setup, tree.maxims, path.items[index], line)
