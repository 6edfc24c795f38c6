"""Number the moves by card: `draw`, and then the same seven targets for each card's row.

Of two twins, the first row goes to the one met first in this order: the higher Ace pile, the lower one, the columns
from the left, the talon in drawing order, and last the unseen cards.
"""

from typing import Any

import numpy as np

from solitaire_env.engine.actions import action_of, move_of
from solitaire_env.engine.cardsets import DECK, lowest_card, only, suit_of
from solitaire_env.engine.listing import list_moves
from solitaire_env.engine.lowlevel.columns import columns_holding
from solitaire_env.engine.lowlevel.jit import implement, kernel
from solitaire_env.engine.lowlevel.loops import short_range
from solitaire_env.engine.moves import DRAW, NO_MOVE, PackedMove, card_of, draws_of, is_column, source_of, target_of
from solitaire_env.engine.records import MAX_COLUMNS, UP, WASTE, Position, RulesRecord, new_move_list, uniform_record

CARD_TARGETS = ("up", "down", "gap", "parent_1", "parent_2", "twin_of_parent_1", "twin_of_parent_2")
_TO_UP, _TO_DOWN, _TO_GAP, _TO_PARENT, _, _TO_TWIN_OF_PARENT, _ = range(len(CARD_TARGETS))
_TARGET_COUNT = len(CARD_TARGETS)
DRAW_ACTION, FIRST_CARD_ACTION = 0, 1

CARD_ACTION_TABLE = uniform_record(np.int64, "count", "draw", "direct")


def fill_card_action_table(table: np.void, rules: np.void, direct: bool) -> None:
    table["count"] = FIRST_CARD_ACTION + rules["cards"] * _TARGET_COUNT
    table["draw"] = rules["draw"]
    table["direct"] = direct


@kernel
def _slot_after(position: Position, draw: int, draws: int) -> int:
    """The slot of the talon that is on top of the waste after this many draws."""
    stock_size = position.talon_size - position.waste_size
    draws_in_pass = (stock_size + draw - 1) // draw
    if draws > draws_in_pass:
        draws_after_redeal = draws - draws_in_pass - 1
        return int(draws_after_redeal * draw - 1)
    return int(min(position.waste_size + draws * draw, position.talon_size) - 1)


@kernel
def _is_second_in_columns(position: Position, card: int, before: int) -> bool:
    """Whether a copy is on a foundation, or in a column to the left of `before`."""
    columns_to_the_left = only(before) - 1
    return bool((position.up & only(card)) or (columns_holding(position.face_up, only(card)) & columns_to_the_left))


@kernel
def _is_second(position: Position, table: Any, move: PackedMove) -> bool:
    """Whether the moving card has the second row of two twins."""
    card = card_of(move)
    source = source_of(move)
    if source != WASTE and not is_column(source):
        return bool(position.up_twice & only(card))
    second = _is_second_in_columns(position, card, min(source, MAX_COLUMNS))
    if source == WASTE:
        for slot in range(_slot_after(position, table.draw, draws_of(move))):
            second |= position.talon[slot] == card
    return second


@kernel
def _target_number(position: Position, target: int) -> int:
    if not is_column(target):
        return _TO_UP if target == UP else _TO_DOWN
    if position.face_up[target] == 0:
        return _TO_GAP
    parent = lowest_card(position.face_up[target])
    first = _TO_TWIN_OF_PARENT if _is_second_in_columns(position, parent, target) else _TO_PARENT
    return first + suit_of(parent) // 2  # clubs and diamonds come before hearts and spades


@kernel
def _action_of(table: Any, position: Position, move: PackedMove) -> int:
    if move == DRAW:
        return DRAW_ACTION
    row = card_of(move) + (DECK if _is_second(position, table, move) else 0)
    return FIRST_CARD_ACTION + row * _TARGET_COUNT + _target_number(position, target_of(move))


@kernel
def _move_of(table: Any, position: Position, rules: RulesRecord, action: int) -> PackedMove:
    """Of several gaps, a card goes to the first."""
    moves = new_move_list()
    list_moves(position, rules, useful=False, direct=table.direct != 0, moves=moves)
    for index in short_range(moves.count):
        if _action_of(table, position, moves.items[index]) == action:
            return int(moves.items[index])
    return NO_MOVE


implement(action_of, CARD_ACTION_TABLE, _action_of)
implement(move_of, CARD_ACTION_TABLE, _move_of)
