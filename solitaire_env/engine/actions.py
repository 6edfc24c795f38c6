"""Number the moves. Each pair of places owns a block of ids, just wide enough to tell its moves apart."""

import math
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from solitaire_env.engine.cardsets import (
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
from solitaire_env.engine.listing import list_reachable
from solitaire_env.engine.lowlevel.jit import implement, kernel
from solitaire_env.engine.lowlevel.loops import short_range
from solitaire_env.engine.moves import (
    DRAW,
    NO_MOVE,
    PackedMove,
    after_draws,
    card_of,
    draws_of,
    pack,
    source_of,
    target_of,
)
from solitaire_env.engine.records import (
    DOWN,
    MAX_ACTIONS,
    PLACES,
    RESERVE,
    STOCK,
    UP,
    WASTE,
    Position,
    RulesRecord,
    new_move_list,
)
from solitaire_env.engine.rules import accepted_by, can_draw, is_won, movable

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
