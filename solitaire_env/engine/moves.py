"""A move packed into an integer: a card, its two places, and a number of draws to make first."""

from typing import TypeAlias

from solitaire_env.engine.lowlevel.jit import kernel
from solitaire_env.engine.records import DOWN, MAX_COLUMNS, STOCK, UP, WASTE, MoveList

PackedMove: TypeAlias = int

SOURCE_SHIFT = 6
TARGET_SHIFT = 10
DRAWS_SHIFT = 14
CARD_MASK, PLACE_MASK = 0b111111, 0b1111

DRAW = (STOCK << SOURCE_SHIFT) | (WASTE << TARGET_SHIFT)
NO_MOVE = -1
_WITHOUT_DRAWS_MASK = (1 << DRAWS_SHIFT) - 1


@kernel
def lifting(card: int, source: int) -> PackedMove:
    """A move with no target yet. `aimed_at` gives it one."""
    return card | (source << SOURCE_SHIFT)


@kernel
def aimed_at(lifted: PackedMove, target: int) -> PackedMove:
    return lifted | (target << TARGET_SHIFT)


@kernel
def pack(card: int, source: int, target: int) -> PackedMove:
    return aimed_at(lifting(card, source), target)


@kernel
def after_draws(move: PackedMove, draws: int) -> PackedMove:
    return move | (draws << DRAWS_SHIFT)


@kernel
def without_draws(move: PackedMove) -> PackedMove:
    return move & _WITHOUT_DRAWS_MASK


@kernel
def card_of(move: PackedMove) -> int:
    return move & CARD_MASK


@kernel
def source_of(move: PackedMove) -> int:
    return (move >> SOURCE_SHIFT) & PLACE_MASK


@kernel
def target_of(move: PackedMove) -> int:
    return (move >> TARGET_SHIFT) & PLACE_MASK


@kernel
def draws_of(move: PackedMove) -> int:
    return move >> DRAWS_SHIFT


@kernel
def is_column(place: int) -> bool:
    return place < MAX_COLUMNS


@kernel
def is_foundation(place: int) -> bool:
    return place in (UP, DOWN)


@kernel
def append(moves: MoveList, move: PackedMove) -> None:
    moves.items[moves.count] = move
    moves.count += 1


@kernel
def append_if(moves: MoveList, move: PackedMove, condition: bool) -> None:
    """Always write, and count only if wanted: the processor could not predict a branch here."""
    moves.items[moves.count] = move
    moves.count += condition
