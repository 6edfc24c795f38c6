"""The records that kernels work on: a position, a set of rules, a move and a list of moves."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solitaire_env.engine.cardsets import DECK
from solitaire_env.engine.lowlevel.intrinsics import stack_allocator
from solitaire_env.engine.lowlevel.jit import kernel
from solitaire_env.engine.lowlevel.vectors import span_copier

# The records that kernels work on: a position, a set of rules, and a list of moves.

MAX_COLUMNS = 10
MAX_CARDS = 2 * DECK
MAX_FACE_DOWN = 20
MAX_RESERVE = 8  # every King of two decks
MAX_MOVES = 2048
MAX_ACTIONS = 4096
UNLIMITED = 0

# A place is a column index or one of these.
WASTE, UP, DOWN, RESERVE, STOCK = range(MAX_COLUMNS, MAX_COLUMNS + 5)
PLACES = STOCK + 1
NO_COLUMN = -1

# Pickles hold these records. A new field must mean nothing when it is zero: see `with_fields_of`.
POSITION = np.dtype(
    [
        # The face-up cards of a column always form a run, so a card set gives their order too.
        ("face_up", np.int64, MAX_COLUMNS),
        ("up", np.int64),  # cards on the higher (or only) Ace pile of their suit
        ("up_twice", np.int64),  # cards on both Ace piles of their suit, with two decks
        ("down", np.int64),  # cards on the King piles
        ("moves_played", np.int64),
        ("redeals", np.int64),
        ("idle_redeals", np.int64),  # redeals since a card last moved
        ("talon_size", np.int8),
        ("waste_size", np.int8),  # the talon's first cards are the waste, the rest the stock
        ("talon_seen", np.int8),  # drawing keeps the order, so the seen cards are the first ones
        ("face_down_total", np.int8),
        ("reserve_size", np.int8),
        ("face_down", np.int8, MAX_COLUMNS),
        ("talon", np.int8, MAX_CARDS),  # waste and stock together, in drawing order
        ("hidden", np.int8, (MAX_COLUMNS, MAX_FACE_DOWN)),  # face-down cards, bottom first
        ("reserve", np.int8, MAX_RESERVE),  # bottom first
    ],
    align=True,
)

# `Rules.pruning` describes these.
_PRUNING = np.dtype([(name, np.bool_) for name in ("alike_columns", "deadlock_check", "easier_games")])

RULES = np.dtype(
    [
        ("decks", np.int64),
        ("columns", np.int64),
        ("draw", np.int64),
        ("passes", np.int64),  # or UNLIMITED
        ("fill", np.int64),  # the cards that an empty column takes
        ("two_way", np.bool_),  # whether there are King piles
        ("slide", np.bool_),  # whether an emptied column is refilled from the right
        ("pruning", _PRUNING),
        ("reserve", np.int64),  # the Kings that the reserve holds
        ("cards", np.int64),
        ("dealt_face_down", np.int64),
        ("dealt_stock", np.int64),
    ],
    align=True,
)

MOVE_LIST = np.dtype([("count", np.int64), ("items", np.int32, MAX_MOVES)], align=True)

# Numba reads a record's fields as attributes, which a type checker cannot follow.
Position: TypeAlias = Any
RulesRecord: TypeAlias = Any
MoveList: TypeAlias = Any
Records: TypeAlias = NDArray[np.void]
Floats: TypeAlias = NDArray[np.float32]
Integers: TypeAlias = NDArray[np.int64]

new_position = stack_allocator(POSITION)
new_move_list = stack_allocator(MOVE_LIST)
copy_to_talon = span_copier(MAX_CARDS)
copy_to_hidden = span_copier(MAX_FACE_DOWN)


def uniform_record(kind: Any, *names: str) -> np.dtype[np.void]:
    """A record whose fields all have one type."""
    return np.dtype([(name, kind) for name in names])


def leaf_names(record: np.dtype[np.void]) -> tuple[str, ...]:
    """The names of a record's innermost fields, in order."""
    leaves: list[str] = []
    for name in record.names or ():
        leaves += leaf_names(record[name]) or [name]
    return tuple(leaves)


def with_fields_of(record: np.dtype[np.void], old: Records) -> Records:
    """Unpickled records as today's type. A field that their release did not have is zero."""
    if old.dtype == record:
        return old.view(record)  # unpickling copies the dtype, and Numba is slow to recognise a copy
    new = np.zeros(len(old), record)
    for field in old.dtype.names or ():
        new[field] = old[field]
    return new


# A move packed into an integer: a card, its two places, and a number of draws to make first.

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
def append_if(moves: MoveList, move: PackedMove, condition: bool) -> None:
    """Always write, and count only if wanted: the processor could not predict a branch here."""
    count = moves.count
    moves.items[np.uint64(count)] = move
    moves.count = count + condition


@kernel
def append(moves: MoveList, move: PackedMove) -> None:
    append_if(moves, move, condition=True)
