"""The planner's tree: its nodes, a heap of those that are open, and a hash table of the positions visited."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.maxims.narrowing import NO_MAXIMS
from solitaire_agents.networks.nnue.network import (
    ACCUMULATOR,
)
from solitaire_agents.solver.nodes import slots_for
from solitaire_env.engine import (
    MAX_MOVES,
    POSITION,
    Records,
    uniform_record,
)
from solitaire_env.engine.lowlevel import copy_record, kernel

# Values are logits. These two are for an end that the search has seen.
WIN = 40.0
LOSS = -40.0
MOST_LOGIT = 20.0  # for the network's estimate

ROOT = 0  # the first node, and the first branch
NO_NODE = -1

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
# A node that has been expanded keeps its position, from which its children's are made again.
_BRANCH = np.dtype([("accumulator", ACCUMULATOR), ("position", POSITION), ("node", np.int64)], align=True)
_COUNTS = uniform_record(np.int64, "nodes", "branches", "open", "best_leaf")
_HEAP_ENTRY = np.dtype([("merit", np.float32), ("node", np.int32)])


class Tree(NamedTuple):
    """The memory of one search, used again by the next."""

    maxims: Records  # which its steps keep to
    counts: Records
    nodes: Records
    branches: Records
    heap: Records  # the open nodes, best first
    visited: NDArray[np.int32]  # by key, one more than the node's index


def new_tree(most_nodes: int) -> Tree:
    room = most_nodes + MAX_MOVES  # the last expansion may overshoot
    return Tree(
        maxims=NO_MAXIMS,
        counts=np.zeros(1, _COUNTS),
        nodes=np.empty(room, _NODE),
        branches=np.empty(most_nodes + 1, _BRANCH),
        heap=np.empty(room, _HEAP_ENTRY),
        visited=np.zeros(slots_for(2 * room), np.int32),
    )


@kernel
def clear(tree: Tree) -> None:
    counts = tree.counts[0]
    for index in range(counts.nodes):
        tree.visited[tree.nodes[index].slot] = 0
    counts.nodes = 0
    counts.branches = 0
    counts.open = 0
    counts.best_leaf = NO_NODE


@kernel
def is_certain(logit: float) -> bool:
    return abs(logit) > MOST_LOGIT


@kernel
def merit_of(node: Any) -> float:
    """What nodes are compared by."""
    return float(node.value - node.cost)


@kernel
def _push(tree: Tree, node: int) -> None:
    heap = tree.heap
    merit = tree.nodes[node].value - tree.nodes[node].cost
    at = tree.counts[0].open
    tree.counts[0].open += 1
    while at > 0:
        parent = (at - 1) // 2
        if heap[parent].merit >= merit:
            break
        copy_record(heap[parent], heap[at])
        at = parent
    heap[at].merit = merit
    heap[at].node = node


@kernel
def pop_best(tree: Tree) -> int:
    """Take the open node of highest merit off the heap."""
    heap = tree.heap
    best = heap[0].node
    tree.counts[0].open -= 1
    size = tree.counts[0].open
    last_merit = heap[size].merit
    last_node = heap[size].node
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size and heap[child + 1].merit > heap[child].merit:
            child += 1
        if heap[child].merit <= last_merit:
            break
        copy_record(heap[child], heap[at])
        at = child
    heap[at].merit = last_merit
    heap[at].node = last_node
    return int(best)


@kernel
def find_slot(tree: Tree, key: np.uint64) -> int:
    """The slot in `visited` of the node with this key, or else the unused one where it belongs."""
    mask = len(tree.visited) - 1
    slot = int((np.int64(key) >> 1) & mask)  # a key's lowest bit is always set
    while tree.visited[slot] and tree.nodes[tree.visited[slot] - 1].key != key:
        slot = (slot + 1) & mask
    return slot


@kernel
def add_node(tree: Tree, key: np.uint64, slot: int, value: float, cost: float, is_leaf: bool) -> Any:
    """Add a node and return it. A leaf may become the best, and any other joins the heap."""
    counts = tree.counts[0]
    index = counts.nodes
    counts.nodes += 1
    tree.visited[slot] = index + 1
    node = tree.nodes[index]
    node.key = key
    node.slot = slot
    node.value = value
    node.backed_up = value
    node.cost = cost
    node.is_leaf = is_leaf
    if not is_leaf:
        _push(tree, index)
    elif counts.best_leaf == NO_NODE or merit_of(node) > merit_of(tree.nodes[counts.best_leaf]):
        counts.best_leaf = index
    return node


@kernel
def parent_of(tree: Tree, index: int) -> int:
    return int(tree.branches[tree.nodes[index].branch].node)


@kernel
def back_up(tree: Tree) -> None:
    """Give each expanded node the best value below it. A child always comes after its parent."""
    for index in range(tree.counts[0].nodes - 1, ROOT, -1):
        parent = tree.nodes[parent_of(tree, index)]
        parent.backed_up = max(parent.backed_up, tree.nodes[index].backed_up)
