"""Entry points of the planner, and of the search that looks past the next unseen card."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.search.afterstates import blank_unseen, take_blind_step
from solitaire_agents.search.tree import LOSS, NO_NODE, Tree, is_certain, plan, position_of, principal_variation
from solitaire_agents.solver.steps import lowest_card_home
from solitaire_env.engine import (
    NO_CARD,
    UNLIMITED,
    Integers,
    MoveList,
    PackedMove,
    Position,
    Records,
    RulesRecord,
    append,
    count_unseen,
    look_through_stock,
    new_move_list,
    new_pack,
    new_position,
    only,
    play,
    sort_unseen,
)
from solitaire_env.engine.lowlevel import all_tops, columns_holding, copy_record, entry, kernel, trailing_zeros


class Workspace(NamedTuple):
    """All that a search needs. Each array but the tree's holds one record."""

    networks: Records
    setups: Records
    plannings: Records
    tree: Tree


@kernel
def _plan(planner: Workspace, position: Position) -> int:
    return plan(planner.networks[0], position, planner.setups[0], planner.plannings[0], planner.tree)


@entry
def plan_position(planner: Workspace, positions: Records) -> int:
    """Search from one position, and return the node to play for. The tree keeps the rest."""
    return _plan(planner, positions[0])


@entry
def line_to(planner: Workspace, positions: Records, goal: int, out: Integers, reached: Records) -> int:
    """Fill `out` with the moves to a node of the last search, and `reached` with its position. Count the moves."""
    rules, line = planner.setups[0].rules, new_move_list()
    principal_variation(positions[0], planner.setups[0], planner.tree, goal, line)
    position_of(planner.tree, goal, planner.setups[0], reached[0])
    if line.count == 0:  # only runs are left
        _send_runs_home(positions[0], rules, line)
    for index in range(line.count):
        out[index] = line.items[index]
    return int(line.count)


@kernel
def _send_runs_home(start: Position, rules: RulesRecord, line: MoveList) -> None:
    position = new_position()
    copy_record(start, position)
    while all_tops(position.face_up):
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


@kernel
def _turn_up(position: Position, rules: RulesRecord, cards: Integers, turned: int) -> int:
    """Show what a blanked position is about to, and return how many face-down cards have then been turned.

    `cards` has those in the order of their turning, and ends with the stock. So every line meets the same luck.
    """
    about_to_turn = columns_holding(position.face_up, only(NO_CARD))
    if about_to_turn:
        position.face_up[trailing_zeros(about_to_turn)] = only(cards[turned])
    shown = position.talon_size if rules.passes == UNLIMITED else position.waste_size
    for slot in range(position.talon_seen, shown):
        position.talon[slot] = cards[len(cards) - position.talon_size + slot]
    if rules.passes == UNLIMITED:
        look_through_stock(position, rules)
    position.talon_seen = max(position.talon_seen, shown)
    return turned + (about_to_turn != 0)


@entry
def look_ahead(
    planner: Workspace, positions: Records, reshuffles: Integers, depth: int, logits: NDArray[np.float64]
) -> int:
    """For each reshuffle, the value `depth` decisions after a blanked position. Return the positions valued."""
    position, setup, tree, nodes = new_position(), planner.setups[0], planner.tree, 0
    for row in range(len(reshuffles)):
        copy_record(positions[0], position)
        turned = 0
        for _ in range(depth):
            turned = _turn_up(position, setup.rules, reshuffles[row], turned)
            goal = _plan(planner, position)
            logits[row], nodes = LOSS if goal == NO_NODE else tree.nodes[goal].value, nodes + tree.counts[0].nodes
            if is_certain(logits[row]):
                break
            position_of(tree, goal, setup, position)
    return nodes
