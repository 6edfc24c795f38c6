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
    without_lowest,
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
    write_flags,
)
from solitaire_env.engine.lowlevel.jit import implement, kernel
from solitaire_env.engine.lowlevel.vectors import ColumnSet, all_leads, all_tops
from solitaire_env.engine.records import (
    MAX_COLUMNS,
    MAX_FACE_DOWN,
    UNLIMITED,
    Floats,
    Position,
    RulesRecord,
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
waste_card_at = record_viewer(WASTE_CARD)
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


def _face_down_code(columns: int, count: int) -> tuple[Any, bool]:
    most_dealt = np.float32(max(columns - 1, 1))
    return min(count * (_ONE / most_dealt), 1), count > 0


# By the number of columns, then the number of cards.
_FACE_DOWN_CODES = np.array(
    [[_face_down_code(columns, count) for count in range(MAX_FACE_DOWN + 1)] for columns in range(MAX_COLUMNS + 1)],
    _FACE_DOWN,
)

# For each flag, the cards that raise it.
_new_card_sets = stack_allocator(uniform_record(np.int64, *_COLUMN_FLAGS))


def observe(plan: Any, position: Position, rules: RulesRecord, out: Floats) -> None:
    """Fill `out`, which is flat. The plan's type says whether it has card rows."""
    raise TypeError("observe runs only in compiled code")


def observe_afterstate(plan: Any, position: Position, rules: RulesRecord, unturned: ColumnSet, out: Floats) -> None:
    """As `observe`, before a card turns up in the `unturned` column or on the waste. It erases unseen waste cards."""
    raise TypeError("observe_afterstate runs only in compiled code")


@kernel
def _share(part: int, whole: int) -> np.float32:
    return min(np.float32(part) / np.float32(max(whole, 1)), _ONE)


@kernel
def _find_card_sets(position: Position, rules: RulesRecord, sets: Any) -> None:
    """Fill `sets` with the cards that raise each flag."""
    waste = waste_top(position)
    sets.goes_up = accepted_up(position, rules)
    sets.goes_down = accepted_down(position, rules)
    sets.unneeded = unneeded_cards(position, rules)
    sets.takes_run = parents_of(all_leads(position.face_up))
    sets.takes_waste = parents_of_top(waste) | (only(NO_CARD) if waste & rules.fill else 0)
    sets.empty = only(NO_CARD)
    sets.lead_fits_column = accepted_by_tableau(position, rules)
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
    counts.idle_redeals = _share(position.idle_redeals, MAX_IDLE_REDEALS)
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
def _write_waste_card(card: int, sets: Any, values: Any) -> None:
    copy_record(CARD_CODES[card], values.card)
    write_flags(only(card), 0, sets, values.flags)
    values.fits_column = (only(card) & sets.lead_fits_column) != 0


@kernel
def _write_waste(position: Position, rules: RulesRecord, sets: Any, out: Floats, start: int) -> None:
    talon = position.talon
    size = position.waste_size
    next_size = min(size + rules.draw, position.talon_size)
    top = talon[size - 1] if size else NO_CARD
    beneath = talon[size - 2] if size > 1 else NO_CARD
    coming = talon[next_size - 1] if size < next_size <= position.talon_seen else NO_CARD
    _write_waste_card(top, sets, waste_card_at(out, start))
    _write_waste_card(beneath, sets, waste_card_at(out, start + WASTE_CARD_WIDTH))
    _write_waste_card(coming, sets, waste_card_at(out, start + 2 * WASTE_CARD_WIDTH))


@kernel
def _write_columns(position: Position, rules: RulesRecord, sets: Any, out: Floats, start: int) -> None:
    face_down_codes = _FACE_DOWN_CODES[rules.columns]
    for column in short_range(rules.columns):
        run = position.face_up[column]
        top = lowest_card(run | only(NO_CARD))
        lead = highest_card(run | only(top))
        values = column_at(out, start + column * COLUMN_WIDTH)
        copy_record(CARD_CODES[top], values.top)
        write_flags(only(top), only(lead), sets, values.flags)
        values.lead_rank = CARD_CODES[lead].rank
        values.lead_colour = CARD_CODES[lead].colour
        values.face_up = _THIRTEENTHS[count_ones(run)]
        copy_record(face_down_codes[np.uint8(position.face_down[column])], values.beneath)


@kernel
def _write_reserve(position: Position, rules: RulesRecord, out: Floats, start: int) -> None:
    for slot in short_range(rules.reserve):
        card = position.reserve[slot] if slot < position.reserve_size else NO_CARD
        copy_record(CARD_CODES[card], card_at(out, start + slot * CARD_WIDTH))


@kernel
def _write_memory(position: Position, rules: RulesRecord, plan: Any, out: Floats) -> None:
    """Write what the full observation adds: every face-up card, the talon, and the unseen cards' counts."""
    out[plan.face_up : plan.size] = 0
    for column in short_range(rules.columns):
        run = position.face_up[column]
        while run:
            out[plan.face_up + column * DECK + lowest_card(run)] = 1
            run = without_lowest(run)
    stock_size = position.talon_size - position.waste_size
    for slot in short_range(position.talon_size if plan.level == OPEN else position.talon_seen):
        in_waste = slot < position.waste_size
        turn = slot + stock_size if in_waste else slot - position.waste_size
        values = talon_card_at(out, plan.talon + turn * TALON_CARD_WIDTH)
        copy_record(CARD_CODES[position.talon[slot]], values.card)
        values.in_waste = in_waste
    pack = new_pack()
    count_unseen(position, rules, pack)
    for card in range(DECK):
        out[plan.unseen + card] = _share(pack.copies[card], rules.decks)


@kernel
def _write_hidden(position: Position, rules: RulesRecord, out: Floats, start: int) -> None:
    """Write the face-down cards, for the open observation."""
    for column in short_range(rules.columns):
        count = position.face_down[column]
        for turn in short_range(count):
            row = column * (rules.columns - 1) + turn
            card = position.hidden[column, count - 1 - turn]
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
        sets.lead_fits_column = children_of(all_tops(position.face_up))
    _write_table(position, rules, plan, sets, out)
    if unturned:
        flags = column_at(out, plan.columns + trailing_zeros(unturned) * COLUMN_WIDTH).flags
        flags.empty = flags.takes_waste = 0


implement(observe, OBSERVATION_PLAN, _observe)
implement(observe_afterstate, OBSERVATION_PLAN, _observe_afterstate)
