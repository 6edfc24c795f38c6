"""Turn a win of the easier game into real steps: rearrange the loose cards until each release can be made."""

import heapq
import math
from collections.abc import Iterator, Sequence

import numpy as np

from solitaire_agents.solver.abstraction import pinned_in
from solitaire_agents.solver.exhaustive import FOUND, ExhaustiveSearch
from solitaire_agents.solver.finding import UNKNOWN, WINNABLE, Finding
from solitaire_agents.solver.nodes import NODE, key_node, make_child
from solitaire_agents.solver.steps import Step, list_steps
from solitaire_agents.solver.table import new_key
from solitaire_env.engine import DECK, EVERY_CARD, MAX_MOVES, Integers, Records, cards_home, new_move_list
from solitaire_env.engine.lowlevel import count_ones, entry

_CHILD = np.dtype([("node", NODE), ("key", np.uint64), ("step", np.int64), ("cost", np.int64)], align=True)
_BYTES_FOR_A_NODE = 2 * _CHILD.itemsize
_MOST_NODES = 30_000
_RELEASES_TAKEN_BACK = (6, 12, 18)
_REPAIR_NODES = 60_000
_NODE_COST = 50  # in nodes of the exhaustive search, which takes that much less time for one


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
        yield Finding(UNKNOWN, [], _NODE_COST * (1 + len(new)))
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
