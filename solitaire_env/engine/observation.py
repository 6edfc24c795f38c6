"""Write a position as an observation. `SolitaireEnv` documents every value."""

from typing import Any

import numpy as np

from solitaire_env.engine.cardsets import (
    DECK,
    NO_CARD,
    RANKS,
    SUITS,
    children_of,
    children_of_top,
    highest_card,
    lowest_card,
    only,
    parents_of,
    parents_of_top,
    whole_suit,
)
from solitaire_env.engine.dealing import count_unseen, new_pack
from solitaire_env.engine.listing import accepted_by_tableau, empty_columns
from solitaire_env.engine.lowlevel.intrinsics import (
    copy_record,
    count_ones,
    record_viewer,
    short_range,
    stack_allocator,
    trailing_zeros,
)
from solitaire_env.engine.lowlevel.jit import implement, kernel
from solitaire_env.engine.lowlevel.vectors import ColumnSet, all_leads, all_tops, bit_spreader, write_features
from solitaire_env.engine.records import (
    MAX_CARDS,
    MAX_COLUMNS,
    MAX_FACE_DOWN,
    UNLIMITED,
    Floats,
    Position,
    Records,
    RulesRecord,
    leaf_names,
    uniform_record,
)
from solitaire_env.engine.rules import accepted_down, accepted_up, cards_home, unneeded_cards, waste_top

COMPACT, FULL, OPEN, CARD_ROWS = range(4)
MAX_IDLE_REDEALS = 3


_CARD_FLAGS = ("goes_up", "goes_down", "unneeded", "takes_run")
_COLUMN_FLAGS = (*_CARD_FLAGS, "takes_waste", "empty", "lead_fits_column", "lead_fits_waste")

CARD = uniform_record(np.float32, "rank", "colour", "suit")
COUNTS = uniform_record(np.float32, "stock", "waste", "redeals_left", "idle_redeals", "face_down", "home")
TALON_CARD = np.dtype([("card", CARD), ("in_waste", np.float32)])
WASTE_CARD = np.dtype(
    [("card", CARD), ("flags", uniform_record(np.float32, *_CARD_FLAGS)), ("fits_column", np.float32)]
)
_FACE_DOWN = uniform_record(np.float32, "face_down", "any_face_down")
COLUMN = np.dtype(
    [
        ("top", CARD),
        ("flags", uniform_record(np.float32, *_COLUMN_FLAGS)),
        *((name, np.float32) for name in ("lead_rank", "lead_colour", "face_up")),
        ("beneath", _FACE_DOWN),
    ]
)
_PILE_HEIGHTS = np.dtype([("first", np.float32, SUITS), ("second", np.float32, SUITS)])
_pile_heights_at = record_viewer(_PILE_HEIGHTS)

_FLOAT_BYTES = np.float32().itemsize
CARD_WIDTH = CARD.itemsize // _FLOAT_BYTES
WASTE_CARD_WIDTH = WASTE_CARD.itemsize // _FLOAT_BYTES
TALON_CARD_WIDTH = TALON_CARD.itemsize // _FLOAT_BYTES
COLUMN_WIDTH = COLUMN.itemsize // _FLOAT_BYTES

card_at = record_viewer(CARD)
counts_at = record_viewer(COUNTS)
talon_card_at = record_viewer(TALON_CARD)
column_at = record_viewer(COLUMN)

# Where each part starts.
_PARTS = ("counts", "foundations", "waste", "columns", "reserve", "face_up", "talon", "unseen", "hidden")
OBSERVATION_PLAN = uniform_record(np.int64, "level", "size", *_PARTS)

# Colour and suit seldom matter by themselves. At full size they give a small MLP noise to overfit.
_SUIT_SCALE = 1 / 8
# NO_CARD has a code too, all zeros, so that empty places need no branch.
CARD_CODES = np.zeros(DECK + 1, CARD)
CARD_CODES[:DECK] = [
    ((rank + 1) / RANKS, colour * _SUIT_SCALE, suit * _SUIT_SCALE)
    for rank in range(RANKS)
    for colour, suit in ((-1, -1), (1, -1), (1, 1), (-1, 1))
]
_THIRTEENTHS = np.arange(RANKS + 1, dtype=np.float32) / RANKS
_ONE = np.float32(1)

# By the whole, then the part. Neither is ever more than the cards in a game.
_COUNTS = np.arange(MAX_CARDS + 1, dtype=np.float32)
_SHARES = np.minimum(_COUNTS / np.maximum(_COUNTS, 1)[:, np.newaxis], _ONE)

BLOCK = 8  # the features that `write_features` writes at once


def block_codes(record: np.dtype[np.void], block: int) -> Records:
    """By card, a block of the record's features. Those that depend on more than the card are zero."""
    names = leaf_names(record)[block * BLOCK : (block + 1) * BLOCK]
    codes = np.zeros(DECK + 1, uniform_record(np.float32, *names))
    for name in names:
        feature = name.removeprefix("lead_")
        if feature in leaf_names(CARD):
            codes[name] = CARD_CODES[feature]
    return codes


_WASTE_CODES = block_codes(WASTE_CARD, 0)
_TOP_CODES = block_codes(COLUMN, 0)
_LEAD_CODES = block_codes(COLUMN, 1)
_LEAD_CODES["empty"][NO_CARD] = 1

# By whether the card is in the waste, then by card.
_TALON_CODES = np.zeros((2, DECK + 1), TALON_CARD)
_TALON_CODES["card"] = CARD_CODES
_TALON_CODES["in_waste"][1] = 1

_write_deck = bit_spreader(DECK)


def _face_down_code(columns: int, count: int) -> tuple[Any, bool]:
    most_dealt = np.float32(max(columns - 1, 1))
    return min(count * (_ONE / most_dealt), 1), count > 0


# By the number of columns, then the number of cards.
_FACE_DOWN_CODES = np.array(
    [[_face_down_code(columns, count) for count in range(MAX_FACE_DOWN + 1)] for columns in range(MAX_COLUMNS + 1)],
    _FACE_DOWN,
)

# For each flag, the cards that raise it.
_new_card_sets = stack_allocator(
    uniform_record(np.int64, *_CARD_FLAGS, "takes_waste", "fits_column", "lead_fits_column", "lead_fits_waste")
)


def observe(plan: Any, position: Position, rules: RulesRecord, out: Floats) -> None:
    """Fill `out`, which is flat. The plan's type says whether it has card rows."""
    raise TypeError("observe runs only in compiled code")


def observe_afterstate(plan: Any, position: Position, rules: RulesRecord, unturned: ColumnSet, out: Floats) -> None:
    """As `observe`, before a card turns up in the `unturned` column or on the waste. It erases unseen waste cards."""
    raise TypeError("observe_afterstate runs only in compiled code")


@kernel
def _share(part: int, whole: int) -> np.float32:
    return np.float32(_SHARES[np.uint64(whole), np.uint64(part)])


@kernel
def _find_card_sets(position: Position, rules: RulesRecord, sets: Any) -> None:
    """Fill `sets` with the cards that raise each flag."""
    waste = waste_top(position)
    sets.goes_up = accepted_up(position, rules)
    sets.goes_down = accepted_down(position, rules)
    sets.unneeded = unneeded_cards(position, rules)
    sets.takes_run = parents_of(all_leads(position.face_up))
    sets.takes_waste = parents_of_top(waste) | (only(NO_CARD) if waste & rules.fill else 0)
    sets.fits_column = sets.lead_fits_column = accepted_by_tableau(position, rules)
    sets.lead_fits_waste = children_of_top(waste)


@kernel
def write_counts(position: Position, rules: RulesRecord, out: Floats, start: int) -> None:
    counts = counts_at(out, start)
    counts.stock = _share(position.talon_size - position.waste_size, rules.dealt_stock)
    counts.waste = _share(position.waste_size, rules.dealt_stock)
    if rules.passes == UNLIMITED:
        counts.redeals_left = _ONE
    else:
        counts.redeals_left = _share(rules.passes - 1 - position.redeals, rules.passes - 1)
    counts.idle_redeals = _share(min(position.idle_redeals, MAX_IDLE_REDEALS), MAX_IDLE_REDEALS)
    counts.face_down = _share(position.face_down_total, rules.dealt_face_down)
    counts.home = _share(cards_home(position), rules.cards)


@kernel
def write_foundations(position: Position, out: Floats, start: int) -> None:
    heights = _pile_heights_at(out, start)
    first = position.up
    second = position.up_twice | position.down
    for suit in range(SUITS):
        heights.first[suit] = _THIRTEENTHS[count_ones(first & whole_suit(suit))]
        heights.second[suit] = _THIRTEENTHS[count_ones(second & whole_suit(suit))]


@kernel
def _talon_top(position: Position, size: int, is_there: bool) -> int:
    """The last of the talon's first `size` cards, or NO_CARD. It reads one either way, which saves a branch."""
    card = position.talon[max(size, 1) - 1]
    return int(np.uint8(card if is_there else NO_CARD))


@kernel
def _write_waste(position: Position, rules: RulesRecord, sets: Any, out: Floats, start: int) -> None:
    size = position.waste_size
    next_size = min(size + rules.draw, position.talon_size)
    top = _talon_top(position, size, size > 0)
    beneath = _talon_top(position, size - 1, size > 1)
    coming = _talon_top(position, next_size, (size < next_size) & (next_size <= position.talon_seen))
    write_features(top, _WASTE_CODES[top], sets, out, start)
    write_features(beneath, _WASTE_CODES[beneath], sets, out, start + WASTE_CARD_WIDTH)
    write_features(coming, _WASTE_CODES[coming], sets, out, start + 2 * WASTE_CARD_WIDTH)


@kernel
def _write_columns(position: Position, rules: RulesRecord, sets: Any, out: Floats, start: int) -> None:
    face_down_codes = _FACE_DOWN_CODES[rules.columns]
    for column in short_range(rules.columns):
        run = position.face_up[column]
        top = lowest_card(run | only(NO_CARD))
        lead = highest_card(run | only(top))
        first = start + column * COLUMN_WIDTH
        write_features(top, _TOP_CODES[top], sets, out, first)
        write_features(lead, _LEAD_CODES[lead], sets, out, first + BLOCK)
        values = column_at(out, first)
        values.face_up = _THIRTEENTHS[count_ones(run)]
        copy_record(face_down_codes[np.uint8(position.face_down[column])], values.beneath)


@kernel
def _write_reserve(position: Position, rules: RulesRecord, out: Floats, start: int) -> None:
    for slot in short_range(rules.reserve):
        card = position.reserve[slot] if slot < position.reserve_size else NO_CARD
        copy_record(CARD_CODES[card], card_at(out, start + slot * CARD_WIDTH))


@kernel
def _write_talon(position: Position, rules: RulesRecord, shown: int, out: Floats, start: int) -> None:
    """Write the talon's first cards, each at its turn to be drawn: the stock comes before the waste."""
    for turn in range(rules.dealt_stock * TALON_CARD_WIDTH):
        out[np.uint64(start + turn)] = 0
    waste_size = position.waste_size
    stock_size = position.talon_size - waste_size
    for slot in short_range(shown):
        in_waste = slot < waste_size
        turn = slot + (stock_size if in_waste else -waste_size)
        code = _TALON_CODES[int(in_waste), np.uint8(position.talon[slot])]
        copy_record(code, talon_card_at(out, start + turn * TALON_CARD_WIDTH))


@kernel
def _write_memory(position: Position, rules: RulesRecord, plan: Any, out: Floats) -> None:
    """Write what the full observation adds: every face-up card, the talon, and the unseen cards' counts."""
    for column in short_range(rules.columns):
        _write_deck(position.face_up[column], 0, out, plan.face_up + column * DECK)
    _write_talon(position, rules, position.talon_size if plan.level == OPEN else position.talon_seen, out, plan.talon)
    pack = new_pack()
    count_unseen(position, rules, pack)
    _write_deck(pack.unseen_twice if rules.decks == 2 else pack.unseen, pack.unseen, out, plan.unseen)


@kernel
def _write_hidden(position: Position, rules: RulesRecord, out: Floats, start: int) -> None:
    """Write the face-down cards, for the open observation."""
    for column in short_range(rules.columns):
        count = position.face_down[column]
        for turn in short_range(rules.columns - 1):
            row = column * (rules.columns - 1) + turn
            card = position.hidden[column, count - 1 - turn] if turn < count else NO_CARD
            copy_record(CARD_CODES[card], card_at(out, start + row * CARD_WIDTH))


@kernel
def _write_table(position: Position, rules: RulesRecord, plan: Any, sets: Any, out: Floats) -> None:
    write_counts(position, rules, out, plan.counts)
    write_foundations(position, out, plan.foundations)
    _write_waste(position, rules, sets, out, plan.waste)
    _write_columns(position, rules, sets, out, plan.columns)
    _write_reserve(position, rules, out, plan.reserve)


@kernel
def _write_beyond_table(position: Position, rules: RulesRecord, plan: Any, out: Floats) -> None:
    if plan.level != COMPACT:
        _write_memory(position, rules, plan, out)
    if plan.level == OPEN:
        _write_hidden(position, rules, out, plan.hidden)


@kernel
def _observe(plan: Any, position: Position, rules: RulesRecord, out: Floats) -> None:
    sets = _new_card_sets()
    _find_card_sets(position, rules, sets)
    _write_table(position, rules, plan, sets, out)
    _write_beyond_table(position, rules, plan, out)


@kernel
def _observe_afterstate(plan: Any, position: Position, rules: RulesRecord, unturned: ColumnSet, out: Floats) -> None:
    _write_beyond_table(position, rules, plan, out)
    for slot in range(position.talon_seen, position.waste_size):
        position.talon[slot] = NO_CARD
    sets = _new_card_sets()
    _find_card_sets(position, rules, sets)
    if empty_columns(position, rules) == unturned:
        sets.fits_column = sets.lead_fits_column = children_of(all_tops(position.face_up))
    _write_table(position, rules, plan, sets, out)
    if unturned:
        flags = column_at(out, plan.columns + trailing_zeros(unturned) * COLUMN_WIDTH).flags
        flags.empty = flags.takes_waste = 0


implement(observe, OBSERVATION_PLAN, _observe)
implement(observe_afterstate, OBSERVATION_PLAN, _observe_afterstate)
