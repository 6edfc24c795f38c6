"""The compiled functions that the `Planner` calls."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.search.afterstates import blank_unseen, take_blind_step
from solitaire_agents.search.best_first import plan, position_of, principal_variation
from solitaire_agents.search.determinization import reveal
from solitaire_agents.search.tree import LOSS, NO_NODE, Tree, is_certain
from solitaire_agents.solver.steps import lowest_card_home
from solitaire_env.engine import (
    Integers,
    MoveList,
    PackedMove,
    Position,
    Records,
    RulesRecord,
    append,
    count_unseen,
    is_won,
    new_move_list,
    new_pack,
    new_position,
    play,
    sort_unseen,
)
from solitaire_env.engine.lowlevel import copy_record, entry, kernel


class Workspace(NamedTuple):
    """All that a search needs. Each array but the tree's holds one record."""

    networks: Records
    setups: Records
    plannings: Records
    tree: Tree


@kernel
def _plan(workspace: Workspace, position: Position) -> int:
    return plan(workspace.networks[0], position, workspace.setups[0], workspace.plannings[0], workspace.tree)


@entry
def plan_position(workspace: Workspace, positions: Records) -> int:
    """Search from one position, and return the node to play for. The tree keeps the rest."""
    return _plan(workspace, positions[0])


@entry
def line_to(workspace: Workspace, positions: Records, goal: int, out: Integers, afterstate: Records) -> int:
    """Fill `out` with the moves to a node of the last search, and `afterstate` with its position. Count them."""
    setup = workspace.setups[0]
    line = new_move_list()
    principal_variation(positions[0], setup, workspace.tree, goal, line)
    position_of(workspace.tree, goal, setup, afterstate[0])
    if line.count == 0:  # only runs are left
        _send_runs_home(positions[0], setup.rules, line)
    for index in range(line.count):
        out[index] = line.items[index]
    return int(line.count)


@kernel
def _send_runs_home(start: Position, rules: RulesRecord, line: MoveList) -> None:
    position = new_position()
    copy_record(start, position)
    while not is_won(position, rules):
        move = lowest_card_home(position)
        append(line, move)
        play(position, rules, move)


@entry
def make_blind_move(setups: Records, positions: Records, move: PackedMove) -> None:
    """Blank the unseen cards, and make the move."""
    blank_unseen(positions[0], setups[0].rules)
    take_blind_step(positions[0], setups[0].rules, move)


@entry
def list_unseen(setups: Records, positions: Records, out: Integers) -> int:
    """Fill `out` with the unseen cards in ascending order, and count them."""
    pack = new_pack()
    count_unseen(positions[0], setups[0].rules, pack)
    count = sort_unseen(pack)
    for index in range(count):
        out[index] = pack.cards[index]
    return count


@entry
def look_ahead(
    workspace: Workspace, positions: Records, reshuffles: Integers, depth: int, logits: NDArray[np.float64]
) -> int:
    """For each reshuffle, the value `depth` decisions after a blanked position. Return the positions valued."""
    setup = workspace.setups[0]
    tree = workspace.tree
    position = new_position()
    nodes = 0
    for row in range(len(reshuffles)):
        copy_record(positions[0], position)
        turned = 0
        for _ in range(depth):
            turned = reveal(position, setup.rules, reshuffles[row], turned)
            goal = _plan(workspace, position)
            logits[row] = LOSS if goal == NO_NODE else tree.nodes[goal].value
            nodes += tree.counts[0].nodes
            if is_certain(logits[row]):
                break
            position_of(tree, goal, setup, position)
    return nodes
