"""Write a position as a row for each card and one for the table. `SolitaireEnv` documents every value.

Twins take their rows in the order that card_actions.py gives.
"""

from typing import Any

import numpy as np

from solitaire_env.engine.cardsets import (
    DECK,
    EVERY_CARD,
    RANKS,
    SUITS,
    CardSet,
    children_of,
    lowest_card,
    only,
    parents_of,
    rank_of,
    suit_of,
    top_of,
    whole_suit,
    without_lowest,
)
from solitaire_env.engine.listing import empty_columns
from solitaire_env.engine.lowlevel.columns import ColumnSet, all_leads, all_tops
from solitaire_env.engine.lowlevel.intrinsics import (
    copy_record,
    count_ones,
    floats_of,
    record_viewer,
    stack_allocator,
    write_flags,
)
from solitaire_env.engine.lowlevel.jit import implement, kernel
from solitaire_env.engine.lowlevel.loops import short_range
from solitaire_env.engine.observation import (
    CARD,
    CARD_CODES,
    COUNTS,
    observe,
    observe_afterstate,
    write_counts,
    write_foundations,
)
from solitaire_env.engine.records import (
    MAX_CARDS,
    MAX_COLUMNS,
    UNLIMITED,
    Floats,
    Position,
    RulesRecord,
    uniform_record,
)
from solitaire_env.engine.rules import accepted_down, accepted_up, can_redeal, wholly_home

CARD_ROWS_PLAN = uniform_record(np.int64, "level", "size")

_FITS = ("goes_up", "goes_down", "fits_card", "fits_gap", "may_fill", "unneeded", "takes_run", "takes_talon_card")
_KIND = np.dtype(
    [
        ("card", CARD),
        ("flags", uniform_record(np.float32, *_FITS)),
        *uniform_record(np.float32, "near_up", "near_second_up", "near_down").descr,
    ]
)
_PLACE = uniform_record(
    np.float32,
    *("unseen", "on_up", "on_down", "in_column", "in_waste", "in_stock", "uncovered"),
    *("leads_run", "covers_face_down", "column", "face_down", "cards_on_it"),
    *("this_pass", "after_redeal", "near_draw", "on_beat", "talon_place", "ends_talon"),
)
CARD_ROW = np.dtype([("kind", _KIND), ("place", _PLACE)])
ROW_WIDTH = CARD_ROW.itemsize // np.float32().itemsize

_PILES = [f"{piles}_{suit}" for piles in ("up", "second") for suit in ("clubs", "diamonds", "hearts", "spades")]
TABLE_ROW = np.dtype(
    [
        ("zero", np.float32),  # where a card has its rank, so that a network can tell this row from theirs
        ("counts", COUNTS),
        ("piles", uniform_record(np.float32, *_PILES)),
        *uniform_record(np.float32, "gaps", "columns", "second_deck", "two_way", "draw", "any_fill", "unlimited").descr,
        ("depths", uniform_record(np.float32, *(f"face_down_{column + 1}" for column in range(MAX_COLUMNS)))),
    ]
)
assert TABLE_ROW.itemsize == CARD_ROW.itemsize

_card_row_at, _table_row_at = record_viewer(CARD_ROW), record_viewer(TABLE_ROW)
_new_card_sets = stack_allocator(uniform_record(np.int64, *_FITS))
_new_heights = stack_allocator(np.dtype([(name, np.int64, SUITS) for name in ("up", "second_up", "down")]))

_UNSEEN_PLACE = np.zeros(1, _PLACE)
_UNSEEN_PLACE["unseen"] = 1
_TENTH, _THIRTEENTH = np.float32(1 / 10), np.float32(1 / RANKS)
# By the steps that something is away, 1 / (1 + steps). Negative steps, which index from the end, give 0.
_NEARNESS = np.concatenate([1 / np.arange(1, 2 * MAX_CARDS), np.zeros(RANKS + 1)]).astype(np.float32)
_OUT_OF_REACH = -1


@kernel
def _claim(card: int, claimed: CardSet, out: Floats) -> Any:
    """The place of the card's next row, now marked as seen. `claimed` has the cards whose first row is taken."""
    place = _card_row_at(out, (card + DECK * (claimed >> card & 1)) * ROW_WIDTH).place
    place.unseen = 0
    return place


@kernel
def _write_foundation(cards: CardSet, tops: CardSet, upward: bool, claimed: CardSet, out: Floats) -> None:
    while cards:
        place = _claim(lowest_card(cards), claimed, out)
        place.on_up, place.on_down, place.uncovered = upward, not upward, top_of(cards) & tops != 0
        cards = without_lowest(cards)


@kernel
def _write_column(run: CardSet, column: int, face_down: int, claimed: CardSet, out: Floats) -> None:
    on_it = 0
    while run:
        place = _claim(lowest_card(run), claimed, out)
        run = without_lowest(run)
        place.in_column, place.column, place.face_down = 1, (column + 1) * _TENTH, face_down * _TENTH
        place.uncovered, place.cards_on_it = on_it == 0, on_it * _THIRTEENTH
        place.leads_run, place.covers_face_down = run == 0, (run == 0) & (face_down > 0)
        on_it += 1


@kernel
def _write_talon(position: Position, rules: RulesRecord, claimed: CardSet, out: Floats) -> CardSet:
    """Write the places of the talon's seen cards, and return those that draws alone can reach."""
    start, end, reachable = position.waste_size, position.talon_size, 0
    redeal_draws = 1 - (start - end) // rules.draw if start and can_redeal(position, rules) else 0
    beats = draws = since_beat = since_draw = 0
    for slot in short_range(position.talon_seen):
        since_beat, since_draw, last = since_beat + 1, since_draw + (slot >= start), slot + 1 == end
        on_beat, drawn = since_beat == rules.draw, (since_draw == rules.draw) | last & (slot >= start)
        beats, since_beat = beats + on_beat, 0 if on_beat else since_beat
        draws, since_draw = draws + drawn, 0 if drawn else since_draw
        this_pass = drawn | (slot + 1 == start)
        after_redeal = (not this_pass) & on_beat & (redeal_draws > 0)

        place = _claim(position.talon[slot], claimed, out)
        place.in_waste, place.in_stock, place.uncovered = slot < start, slot >= start, slot + 1 == start
        place.this_pass, place.after_redeal, place.on_beat, place.ends_talon = this_pass, after_redeal, on_beat, last
        place.near_draw = _NEARNESS[draws if this_pass else redeal_draws + beats if after_redeal else _OUT_OF_REACH]
        place.talon_place = np.float32(slot + 1) / np.float32(end)
        claimed |= only(position.talon[slot])
        reachable |= only(position.talon[slot]) if this_pass | after_redeal else 0
    return reachable


@kernel
def _write_places(position: Position, rules: RulesRecord, out: Floats) -> CardSet:
    """Write where each card is, and return the talon's cards that draws can reach."""
    for row in short_range(rules.cards):
        copy_record(_UNSEEN_PLACE[0], _card_row_at(out, row * ROW_WIDTH).place)
    up, twice, down = position.up, position.up_twice, position.down
    _write_foundation(up, up & ~(up >> SUITS), True, 0, out)
    _write_foundation(twice, twice & ~(twice >> SUITS), True, up, out)
    _write_foundation(down, down & ~(down << SUITS), False, 0, out)
    claimed = up
    for column in short_range(rules.columns):
        _write_column(position.face_up[column], column, position.face_down[column], claimed, out)
        claimed |= position.face_up[column]
    return _write_talon(position, rules, claimed, out)


@kernel
def _write_kinds(position: Position, rules: RulesRecord, gaps: ColumnSet, reachable: CardSet, out: Floats) -> None:
    """Write what holds for a card wherever it is, and so for both twins."""
    sets, heights = _new_card_sets(), _new_heights()
    sets.goes_up, sets.goes_down = accepted_up(position, rules), accepted_down(position, rules)
    sets.fits_card, sets.fits_gap = children_of(all_tops(position.face_up)), rules.fill if gaps else 0
    sets.may_fill, sets.unneeded = rules.fill, EVERY_CARD & ~parents_of(EVERY_CARD & ~wholly_home(position, rules))
    sets.takes_run, sets.takes_talon_card = parents_of(all_leads(position.face_up)), parents_of(reachable)
    for suit in range(SUITS):  # a pile that the rules lack counts as full
        heights.up[suit] = count_ones(position.up & whole_suit(suit))
        heights.second_up[suit] = count_ones(position.up_twice & whole_suit(suit)) if rules.decks == 2 else RANKS
        heights.down[suit] = count_ones(position.down & whole_suit(suit)) if rules.two_way else RANKS
    for card in short_range(DECK):
        kind, rank, suit = _card_row_at(out, card * ROW_WIDTH).kind, rank_of(card), suit_of(card)
        copy_record(CARD_CODES[card], kind.card)
        write_flags(only(card), 0, sets, kind.flags)
        kind.near_up, kind.near_second_up = (
            _NEARNESS[rank - heights.up[suit]],
            _NEARNESS[rank - heights.second_up[suit]],
        )
        kind.near_down = _NEARNESS[RANKS - 1 - rank - heights.down[suit]]
    for card in short_range(rules.cards - DECK):
        copy_record(_card_row_at(out, card * ROW_WIDTH).kind, _card_row_at(out, (card + DECK) * ROW_WIDTH).kind)


@kernel
def _write_table_row(position: Position, rules: RulesRecord, gaps: ColumnSet, out: Floats) -> None:
    row = _table_row_at(out, rules.cards * ROW_WIDTH)
    write_counts(position, rules, floats_of(row.counts), 0)
    write_foundations(position, floats_of(row.piles), 0)
    row.zero, row.gaps, row.columns = 0, count_ones(gaps) * _TENTH, rules.columns * _TENTH
    row.second_deck, row.two_way, row.draw = rules.decks == 2, rules.two_way, rules.draw * _TENTH
    row.any_fill, row.unlimited = rules.fill == EVERY_CARD, rules.passes == UNLIMITED
    for column in range(MAX_COLUMNS):
        floats_of(row.depths)[column] = position.face_down[column] * _TENTH


@kernel
def _observe_afterstate(plan: Any, position: Position, rules: RulesRecord, unturned: ColumnSet, out: Floats) -> None:
    gaps = empty_columns(position, rules) & ~unturned
    _write_kinds(position, rules, gaps, _write_places(position, rules, out), out)
    _write_table_row(position, rules, gaps, out)


@kernel
def _observe(plan: Any, position: Position, rules: RulesRecord, out: Floats) -> None:
    _observe_afterstate(plan, position, rules, 0, out)


implement(observe, CARD_ROWS_PLAN, _observe)
implement(observe_afterstate, CARD_ROWS_PLAN, _observe_afterstate)
