"""Write a position as an observation. `SolitaireEnv` documents every value."""

from typing import Any

import numpy as np

from solitaire_env.engine.cardsets import (
    DECK,
    EVERY_CARD,
    RANKS,
    SUITS,
    CardSet,
    children_of,
    highest_card,
    lead_of,
    lowest_card,
    only,
    parents_of,
    top_of,
    whole_suit,
    without_lowest,
)
from solitaire_env.engine.dealing import count_unseen, new_pack
from solitaire_env.engine.intrinsics import count_ones, record_viewer, stack_allocator
from solitaire_env.engine.jit import kernel
from solitaire_env.engine.listing import accepted_by_tableau
from solitaire_env.engine.play import accepted_down, accepted_up, cards_home, waste_top, wholly_home
from solitaire_env.engine.records import UNLIMITED, Floats, Position, RulesRecord

COMPACT, FULL, OPEN = range(3)
MAX_IDLE_REDEALS = 3


def _floats(*names: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.float32) for name in names])


CARD = _floats("rank", "colour", "suit")
COUNTS = _floats("stock", "waste", "redeals_left", "idle_redeals", "face_down", "home")
FREE_CARD = _floats(*CARD.names or (), "goes_up", "goes_down", "unneeded")
WASTE_CARD = _floats(*FREE_CARD.names or (), "fits_column", "takes_run")
TALON_CARD = _floats(*CARD.names or (), "in_waste")
COLUMN = _floats(
    *FREE_CARD.names or (),
    *("lead_rank", "lead_colour", "empty", "face_up", "face_down", "any_face_down"),
    *("lead_fits_column", "lead_fits_waste", "takes_waste", "takes_run"),
)
CARD_WIDTH, WASTE_CARD_WIDTH = len(CARD), len(WASTE_CARD)
TALON_CARD_WIDTH, COLUMN_WIDTH = len(TALON_CARD), len(COLUMN)

# Where each part starts.
OBSERVATION_PARTS = ("counts", "foundations", "waste", "columns", "face_up", "talon", "unseen", "hidden")
OBSERVATION_PLAN = np.dtype([(name, np.int64) for name in ("level", "size", *OBSERVATION_PARTS)])

card_at, counts_at, free_card_at = map(record_viewer, (CARD, COUNTS, FREE_CARD))
waste_card_at, talon_card_at, column_at = map(record_viewer, (WASTE_CARD, TALON_CARD, COLUMN))

# Indexed by card, or by what `lowest_card` (64) and `highest_card` (-1) give for an empty set: zeros.
_CARD_CODES = np.zeros((DECK + 13, CARD_WIDTH), np.float32)
_CARD_CODES[:DECK] = [
    ((rank + 1) / RANKS, colour, suit)
    for rank in range(RANKS)
    for colour, suit in ((-1, -1), (1, -1), (1, 1), (-1, 1))
]
_RANK, _COLOUR, _SUIT = range(CARD_WIDTH)
_ONE = np.float32(1)
_PER_RANK = np.float32(1 / RANKS)

_CARD_SETS = ("goes_up", "goes_down", "unneeded", "fits_column", "takes_run", "fits_waste", "waste")
_new_card_sets = stack_allocator(np.dtype([(name, np.int64) for name in _CARD_SETS]))


@kernel
def _share(part: int, whole: int) -> np.float32:
    return min(np.float32(part) / np.float32(max(whole, 1)), _ONE)


@kernel
def _find_card_sets(position: Position, rules: RulesRecord, sets: Any) -> None:
    leads = 0
    for column in range(rules.columns):
        leads |= lead_of(position.face_up[column])
    sets.goes_up, sets.goes_down = accepted_up(position, rules), accepted_down(position, rules)
    sets.unneeded = ~parents_of(EVERY_CARD & ~wholly_home(position, rules))
    sets.fits_column = accepted_by_tableau(position, rules)
    sets.takes_run = parents_of(leads)
    sets.waste = waste_top(position)
    sets.fits_waste = children_of(sets.waste)


@kernel
def _write_card(card: int, out: Floats, start: int) -> None:
    values = card_at(out, start)
    values.rank, values.colour = _CARD_CODES[card, _RANK], _CARD_CODES[card, _COLOUR]
    values.suit = _CARD_CODES[card, _SUIT]


@kernel
def _write_free_card(card: CardSet, sets: Any, out: Floats, start: int) -> None:
    _write_card(lowest_card(card), out, start)
    values = free_card_at(out, start)
    values.goes_up = card & sets.goes_up != 0
    values.goes_down = card & sets.goes_down != 0
    values.unneeded = card & sets.unneeded != 0


@kernel
def _write_counts(position: Position, rules: RulesRecord, out: Floats, start: int) -> None:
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
def _write_foundations(position: Position, out: Floats, start: int) -> None:
    for suit in range(SUITS):
        second_pile = (position.up_twice | position.down) & whole_suit(suit)
        out[start + suit] = np.float32(count_ones(position.up & whole_suit(suit))) * _PER_RANK
        out[start + SUITS + suit] = np.float32(count_ones(second_pile)) * _PER_RANK


@kernel
def _write_waste(position: Position, rules: RulesRecord, sets: Any, out: Floats, start: int) -> None:
    waste_size = int(position.waste_size)
    beneath = only(position.talon[waste_size - 2]) if waste_size > 1 else 0
    next_size = min(waste_size + rules.draw, position.talon_size)
    coming = only(position.talon[next_size - 1]) if waste_size < next_size <= position.talon_seen else 0
    for card in (sets.waste, beneath, coming):
        _write_free_card(card, sets, out, start)
        values = waste_card_at(out, start)
        values.fits_column = card & sets.fits_column != 0
        values.takes_run = card & sets.takes_run != 0
        start += WASTE_CARD_WIDTH


@kernel
def _write_columns(position: Position, rules: RulesRecord, sets: Any, out: Floats, start: int) -> None:
    per_face_down = _share(1, rules.columns - 1)
    for column in range(rules.columns):
        run, face_down = position.face_up[column], position.face_down[column]
        top, lead = top_of(run), lead_of(run)
        _write_free_card(top, sets, out, start)
        values = column_at(out, start)
        values.lead_rank = _CARD_CODES[highest_card(run), _RANK]
        values.lead_colour = _CARD_CODES[highest_card(run), _COLOUR]
        values.empty = run == 0
        values.face_up = np.float32(count_ones(run)) * _PER_RANK
        values.face_down = min(np.float32(face_down) * per_face_down, _ONE)
        values.any_face_down = face_down != 0
        values.lead_fits_column = lead & sets.fits_column != 0
        values.lead_fits_waste = lead & sets.fits_waste != 0
        values.takes_waste = sets.waste & (children_of(top) if run else rules.fill) != 0
        values.takes_run = top & sets.takes_run != 0
        start += COLUMN_WIDTH


@kernel
def _write_memory(position: Position, rules: RulesRecord, plan: Any, out: Floats) -> None:
    out[plan.face_up : plan.size] = 0
    for column in range(rules.columns):
        run = position.face_up[column]
        while run:
            out[plan.face_up + column * DECK + lowest_card(run)] = 1
            run = without_lowest(run)
    stock_size = int(position.talon_size) - int(position.waste_size)
    for slot in range(position.talon_size if plan.level == OPEN else position.talon_seen):
        in_waste = slot < position.waste_size
        turn = slot + stock_size if in_waste else slot - position.waste_size
        _write_card(position.talon[slot], out, plan.talon + turn * TALON_CARD_WIDTH)
        talon_card_at(out, plan.talon + turn * TALON_CARD_WIDTH).in_waste = in_waste
    pack = new_pack()
    count_unseen(position, rules, pack)
    for card in range(DECK):
        out[plan.unseen + card] = _share(pack.copies[card], rules.decks)


@kernel
def _write_hidden(position: Position, rules: RulesRecord, out: Floats, start: int) -> None:
    for column in range(rules.columns):
        count = int(position.face_down[column])
        for turn in range(count):
            row = column * (rules.columns - 1) + turn
            _write_card(position.hidden[column, count - 1 - turn], out, start + row * CARD_WIDTH)


@kernel
def observe(position: Position, rules: RulesRecord, plan: Any, out: Floats) -> None:
    sets = _new_card_sets()
    _find_card_sets(position, rules, sets)
    _write_counts(position, rules, out, plan.counts)
    _write_foundations(position, out, plan.foundations)
    _write_waste(position, rules, sets, out, plan.waste)
    _write_columns(position, rules, sets, out, plan.columns)
    if plan.level != COMPACT:
        _write_memory(position, rules, plan, out)
    if plan.level == OPEN:
        _write_hidden(position, rules, out, plan.hidden)
