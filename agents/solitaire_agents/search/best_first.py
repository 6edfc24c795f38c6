"""Best-first search up to the next unseen card. Until a card turns, nothing is luck.

A leaf is a position where a card is about to turn, or one that is as good as won. Values are the network's logits.
"""

from typing import Any

import numpy as np

from solitaire_agents.maxims.narrowing import narrow
from solitaire_agents.networks.nnue.network import (
    Accumulator,
    ValueNetwork,
    accumulate,
    accumulate_from,
    logit_of,
    new_accumulator,
    new_activations,
)
from solitaire_agents.search.afterstates import (
    blank_unseen,
    ends_search,
    forced_step,
    list_blind_steps,
    pattern_key,
    progress_of,
    settle,
    take_blind_step,
)
from solitaire_agents.search.tree import (
    LOSS,
    MOST_LOGIT,
    NO_NODE,
    ROOT,
    WIN,
    Tree,
    add_node,
    clear,
    find_slot,
    merit_of,
    parent_of,
    pop_best,
)
from solitaire_agents.solver.nodes import is_as_good_as_won
from solitaire_agents.solver.steps import Step, move_in, uncovering_move
from solitaire_env.engine import (
    NO_MOVE,
    MoveList,
    Position,
    Records,
    Setup,
    append,
    append_if,
    is_foundation,
    new_move_list,
    new_position,
    source_of,
)
from solitaire_env.engine.lowlevel import copy_record, kernel

_MOST_DEPTH = 400  # so that a line fits a move list


@kernel
def plan(network: ValueNetwork, position: Position, setup: Setup, planning: Any, tree: Tree) -> int:
    """Search, and return the node to play for: the best leaf, or a better position that has made progress.

    NO_NODE means that there is neither. With unlimited passes the stock must have been seen.
    """
    _init_root(network, position, setup, tree)
    while not _is_finished(planning, tree):
        _expand(network, setup, planning, tree, pop_best(tree))
    return _goal(planning, tree)


@kernel
def position_of(tree: Tree, index: int, setup: Setup, out: Position) -> None:
    """Copy a node's blanked position to `out`."""
    node = tree.nodes[index]
    copy_record(tree.branches[node.branch].position, out)
    if index != ROOT:
        take_blind_step(out, setup.rules, node.step)
        settle(out, setup, tree.maxims)


@kernel
def _value_of(network: ValueNetwork, position: Position, accumulator: Accumulator) -> float:
    if is_as_good_as_won(position):
        return WIN
    logit = logit_of(network, accumulator, new_activations())
    return min(max(logit, -MOST_LOGIT), MOST_LOGIT)


@kernel
def _init_root(network: ValueNetwork, position: Position, setup: Setup, tree: Tree) -> None:
    """Clear the tree, and make the position its root once its settled cards are home."""
    clear(tree)
    root = tree.branches[ROOT]
    copy_record(position, root.position)
    blank_unseen(root.position, setup.rules)
    settle(root.position, setup, tree.maxims)
    accumulate(network, root.position, setup.rules, root.accumulator)
    value = _value_of(network, root.position, root.accumulator)
    key = pattern_key(root.position, setup)
    node = add_node(tree, key, find_slot(tree, key), value, 0.0, ends_search(root.position))
    node.branch = ROOT
    node.depth = 0
    node.effort = 0
    node.progressed = False


@kernel
def _expand(network: ValueNetwork, setup: Setup, planning: Any, tree: Tree, index: int) -> None:
    """Make an open node the next branch, and add its children."""
    node = tree.nodes[index]
    branch = tree.branches[tree.counts[0].branches]
    if index != ROOT:
        position_of(tree, index, setup, branch.position)
        parent_sums = tree.branches[node.branch].accumulator
        accumulate_from(network, branch.position, setup.rules, parent_sums, branch.accumulator)
    branch.node = index
    node.backed_up = LOSS
    if node.depth < _MOST_DEPTH:
        steps = new_move_list()
        list_blind_steps(branch.position, setup, steps)
        if len(tree.maxims):
            narrow(tree.maxims, branch.position, setup.rules, steps, last_resort=False)
        for step in steps.items[: steps.count]:
            _add_child(network, setup, planning, tree, branch, step)
    tree.counts[0].branches += 1


@kernel
def _add_child(network: ValueNetwork, setup: Setup, planning: Any, tree: Tree, branch: Any, step: Step) -> None:
    """Value the position after a step from the branch being expanded, and add it unless the tree has it."""
    rules = setup.rules
    parent = tree.nodes[branch.node]
    child = new_position()
    copy_record(branch.position, child)
    take_blind_step(child, rules, step)
    settle(child, setup, tree.maxims)
    key = pattern_key(child, setup)
    slot = find_slot(tree, key)
    if tree.visited[slot]:
        known = tree.nodes[tree.visited[slot] - 1]
        parent.backed_up = max(parent.backed_up, known.value - planning.step_cost)
        return

    sums = new_accumulator()
    accumulate_from(network, child, rules, branch.accumulator, sums)
    value = _value_of(network, child, sums)
    effort = parent.effort + planning.step_cost
    if is_foundation(source_of(step)):
        effort += planning.return_cost
    is_leaf = ends_search(child)
    progress = progress_of(child, rules) - progress_of(tree.branches[ROOT].position, rules)
    cost = effort * planning.leaf_cost if is_leaf else effort
    cost -= planning.progress_bonus * progress

    node = add_node(tree, key, slot, value, cost, is_leaf)
    node.branch = tree.counts[0].branches
    node.step = step
    node.depth = parent.depth + 1
    node.effort = effort
    node.progressed = progress > 0


@kernel
def _is_finished(planning: Any, tree: Tree) -> bool:
    counts = tree.counts[0]
    if counts.open == 0 or counts.nodes >= planning.patience:
        return True
    is_over_budget = counts.nodes >= planning.budget
    best_open = tree.heap[0]
    if counts.best_leaf == NO_NODE:
        return bool(is_over_budget and tree.nodes[best_open.node].progressed)
    best_leaf = tree.nodes[counts.best_leaf]
    return bool(is_over_budget or best_leaf.value == WIN or best_open.merit < merit_of(best_leaf) - planning.margin)


@kernel
def _goal(planning: Any, tree: Tree) -> int:
    """The best leaf, or an open node that has made progress and is clearly better. NO_NODE if there is neither."""
    goal = tree.counts[0].best_leaf
    merit_to_beat = -np.inf if goal == NO_NODE else merit_of(tree.nodes[goal]) + planning.leaf_bonus
    for candidate in tree.heap[: tree.counts[0].open]:
        if candidate.merit > merit_to_beat and tree.nodes[candidate.node].progressed:
            goal = candidate.node
            merit_to_beat = candidate.merit
    return int(goal)


@kernel
def _append_step(position: Position, setup: Setup, maxims: Records, step: Step, line: MoveList) -> None:
    """Take a step, if there is one, and the forced ones after it. Add their moves to the line."""
    if step == NO_MOVE:
        step = forced_step(position, setup, maxims)
    while step != NO_MOVE:
        uncovering = uncovering_move(position, step)
        append_if(line, uncovering, uncovering != NO_MOVE)
        append(line, move_in(step))
        take_blind_step(position, setup.rules, step)
        step = forced_step(position, setup, maxims)


@kernel
def principal_variation(start: Position, setup: Setup, tree: Tree, goal: int, line: MoveList) -> None:
    """Fill `line` with the moves from the position that was searched to the goal."""
    steps_back = new_move_list()
    steps_back.count = 0
    node = goal
    while node != ROOT:
        append(steps_back, tree.nodes[node].step)
        node = parent_of(tree, node)

    position = new_position()
    copy_record(start, position)
    blank_unseen(position, setup.rules)
    line.count = 0
    _append_step(position, setup, tree.maxims, NO_MOVE, line)
    for index in range(steps_back.count - 1, -1, -1):
        _append_step(position, setup, tree.maxims, steps_back.items[index], line)
