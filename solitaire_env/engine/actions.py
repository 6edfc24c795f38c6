"""Number the moves, by places or by card."""

import math
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from solitaire_env.engine.cardsets import (
    DECK,
    EVERY_CARD,
    RANKS,
    SUITS,
    highest_card,
    lowest_card,
    only,
    rank_of,
    suit_of,
    whole_suit,
    without_lowest,
)
from solitaire_env.engine.listing import list_moves, list_reachable
from solitaire_env.engine.lowlevel.intrinsics import short_range
from solitaire_env.engine.lowlevel.jit import implement, kernel
from solitaire_env.engine.lowlevel.vectors import columns_holding
from solitaire_env.engine.records import (
    DOWN,
    DRAW,
    MAX_ACTIONS,
    MAX_COLUMNS,
    NO_MOVE,
    PLACES,
    RESERVE,
    STOCK,
    UP,
    WASTE,
    PackedMove,
    Position,
    RulesRecord,
    after_draws,
    card_of,
    draws_of,
    is_column,
    new_move_list,
    pack,
    source_of,
    target_of,
    uniform_record,
)
from solitaire_env.engine.rules import accepted_by, can_draw, is_won, movable

# Number the moves. Each pair of places owns a block of ids, just wide enough to tell its moves apart.

# What tells the moves of one block apart.
SINGLE, BY_SUIT, BY_RANK, BY_PILE, BY_DRAWS = range(5)

ACTION_TABLE = np.dtype(
    [
        ("count", np.int64),
        ("first", np.int16, (PLACES, PLACES)),  # by source and target
        ("numbering", np.int8, (PLACES, PLACES)),
        ("source", np.int8, MAX_ACTIONS),
        ("target", np.int8, MAX_ACTIONS),
    ],
    align=True,
)
ActionTable: TypeAlias = Any


def fill_action_table(table: np.void, rules: np.void, direct: bool) -> None:
    draws_in_pass = math.ceil(rules["dealt_stock"] / rules["draw"])
    # A card can need the rest of one pass, a redeal and, when several cards turn at once, most of the next.
    most_draws = draws_in_pass * (1 if rules["draw"] == 1 else 2)
    widths = {SINGLE: 1, BY_SUIT: SUITS, BY_RANK: RANKS, BY_PILE: 2 * SUITS, BY_DRAWS: most_draws + 1}
    for source, target, numbering in _blocks(rules, direct):
        block = slice(table["count"], table["count"] + widths[numbering])
        table["first"][source, target] = block.start
        table["numbering"][source, target] = numbering
        table["source"][block] = source
        table["target"][block] = target
        table["count"] = block.stop


def _blocks(rules: np.void, direct: bool) -> Iterator[tuple[int, int, int]]:
    """The source, target and numbering of each block, in the order of their ids."""
    columns = list(range(rules["columns"]))
    foundations = [UP, DOWN] if rules["two_way"] else [UP]
    reserve = [RESERVE] if rules["reserve"] else []
    targets = foundations + columns + reserve
    any_fill = rules["fill"] == EVERY_CARD
    if not direct:
        yield STOCK, WASTE, SINGLE
    for target in targets:
        yield WASTE, target, BY_DRAWS if direct else SINGLE
    for source in columns:
        for target in targets:
            if target != source:
                yield source, target, BY_RANK if any_fill and target in columns else SINGLE
    for source in foundations:
        for target in targets:
            if target != source:
                yield source, target, BY_PILE if any_fill and rules["decks"] == 2 else BY_SUIT
    for source in reserve:
        for target in foundations + columns:
            yield source, target, SINGLE


def action_of(table: ActionTable, position: Position, move: PackedMove) -> int:
    """The id of a legal move. The table's type says how moves are numbered."""
    raise TypeError("action_of runs only in compiled code")


def move_of(table: ActionTable, position: Position, rules: RulesRecord, action: int) -> PackedMove:
    """The legal move with this id, or NO_MOVE. The id must be within the table."""
    raise TypeError("move_of runs only in compiled code")


@kernel
def _action_of(table: ActionTable, position: Position, move: PackedMove) -> int:
    card = card_of(move)
    source = source_of(move)
    target = target_of(move)
    first: int = table.first[source, target]
    numbering = table.numbering[source, target]
    if numbering == SINGLE:
        return first
    if numbering == BY_DRAWS:
        return first + draws_of(move)
    if numbering == BY_RANK:
        return first + rank_of(card)
    on_lower_pile = numbering == BY_PILE and card != highest_card(position.up & whole_suit(suit_of(card)))
    return first + suit_of(card) + (SUITS if on_lower_pile else 0)


@kernel
def _direct_move(position: Position, rules: RulesRecord, draws: int, target: int) -> PackedMove:
    """The play to `target` of the card that this many draws reach, or NO_MOVE."""
    reachable = new_move_list()
    list_reachable(position, rules, reachable)
    for index in short_range(reachable.count):
        reached = reachable.items[index]
        card = card_of(reached)
        if draws_of(reached) == draws and only(card) & accepted_by(position, rules, target):
            return after_draws(pack(card, WASTE, target), draws)
    return NO_MOVE


@kernel
def _move_of(table: ActionTable, position: Position, rules: RulesRecord, action: int) -> PackedMove:
    source = table.source[action]
    target = table.target[action]
    if source == STOCK:
        return DRAW if can_draw(position, rules) else NO_MOVE
    if table.numbering[source, target] == BY_DRAWS:
        return _direct_move(position, rules, action - table.first[source, target], target)
    cards = 0 if is_won(position, rules) else movable(position, rules, source, target)
    while cards:
        move = pack(lowest_card(cards), source, target)
        if _action_of(table, position, move) == action:
            return move
        cards = without_lowest(cards)
    return NO_MOVE


implement(action_of, ACTION_TABLE, _action_of)
implement(move_of, ACTION_TABLE, _move_of)


# Number the moves by card: `draw`, and then the same seven targets for each card's row.
#
# Of two twins, the first row goes to the one met first in this order: the higher Ace pile, the lower one, the columns
# from the left, the talon in drawing order, and last the unseen cards.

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
def _card_action_of(table: Any, position: Position, move: PackedMove) -> int:
    if move == DRAW:
        return DRAW_ACTION
    row = card_of(move) + (DECK if _is_second(position, table, move) else 0)
    return FIRST_CARD_ACTION + row * _TARGET_COUNT + _target_number(position, target_of(move))


@kernel
def _card_move_of(table: Any, position: Position, rules: RulesRecord, action: int) -> PackedMove:
    """Of several gaps, a card goes to the first."""
    moves = new_move_list()
    list_moves(position, rules, useful=False, direct=table.direct != 0, moves=moves)
    for index in short_range(moves.count):
        if _card_action_of(table, position, moves.items[index]) == action:
            return int(moves.items[index])
    return NO_MOVE


implement(action_of, CARD_ACTION_TABLE, _card_action_of)
implement(move_of, CARD_ACTION_TABLE, _card_move_of)
