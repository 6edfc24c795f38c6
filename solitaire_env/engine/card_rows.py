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
    highest_card,
    lowest_card,
    only,
    parents_of,
    rank_of,
    suit_of,
    whole_suit,
    without_lowest,
)
from solitaire_env.engine.listing import empty_columns
from solitaire_env.engine.lowlevel.intrinsics import (
    copy_record,
    count_ones,
    floats_of,
    prefetch_in_next_row,
    record_viewer,
    short_range,
    stack_allocator,
)
from solitaire_env.engine.lowlevel.jit import implement, kernel
from solitaire_env.engine.lowlevel.vectors import ColumnSet, all_leads, all_tops, write_features
from solitaire_env.engine.observation import (
    BLOCK,
    CARD,
    COUNTS,
    block_codes,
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
from solitaire_env.engine.rules import (
    accepted_down,
    accepted_up,
    ace_pile_tops,
    can_redeal,
    king_pile_tops,
    unneeded_cards,
)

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

_card_row_at = record_viewer(CARD_ROW)
_table_row_at = record_viewer(TABLE_ROW)
_new_card_sets = stack_allocator(uniform_record(np.int64, *_FITS))
_new_heights = stack_allocator(np.dtype([(name, np.int64, SUITS) for name in ("up", "second_up", "down")]))
_new_talon_rows = stack_allocator(np.dtype([("by_slot", np.uint8, MAX_CARDS)]))

_FIRST_CODES = block_codes(CARD_ROW, 0)
_SECOND_CODES = block_codes(CARD_ROW, 1)
_UNSEEN_PLACE = np.zeros(1, _PLACE)
_UNSEEN_PLACE["unseen"] = 1
_TENTH = np.float32(1 / 10)
_THIRTEENTH = np.float32(1 / RANKS)
_NEARNESS = np.concatenate([np.zeros(RANKS), 1 / np.arange(1, 2 * MAX_CARDS)]).astype(np.float32)


@kernel
def _nearness(steps: int) -> np.float32:
    """1 / (1 + steps), and 0 for negative steps."""
    return np.float32(_NEARNESS[np.uint64(RANKS + steps)])


@kernel
def _write_kinds(position: Position, rules: RulesRecord, gaps: ColumnSet, out: Floats) -> None:
    """Write every row as an unseen card's, with what holds for the card wherever it is, and so for both twins."""
    sets = _new_card_sets()
    heights = _new_heights()
    sets.goes_up = accepted_up(position, rules)
    sets.goes_down = accepted_down(position, rules)
    sets.fits_card = children_of(all_tops(position.face_up))
    sets.fits_gap = rules.fill if gaps else 0
    sets.may_fill = rules.fill
    sets.unneeded = unneeded_cards(position, rules)
    sets.takes_run = parents_of(all_leads(position.face_up))
    sets.takes_talon_card = 0  # until the talon is written
    for suit in range(SUITS):  # a pile that the rules lack counts as full
        heights.up[suit] = count_ones(position.up & whole_suit(suit))
        heights.second_up[suit] = count_ones(position.up_twice & whole_suit(suit)) if rules.decks == 2 else RANKS
        heights.down[suit] = count_ones(position.down & whole_suit(suit)) if rules.two_way else RANKS
    for row in short_range(rules.cards):
        card = row if row < DECK else row - DECK
        _write_kind(card, sets, heights, out, row * ROW_WIDTH)


@kernel
def _write_kind(card: int, sets: Any, heights: Any, out: Floats, start: int) -> None:
    rank = rank_of(card)
    suit = suit_of(card)
    row = _card_row_at(out, start)
    prefetch_in_next_row(row, out)  # a batch's rows outgrow the cache, and waiting for them would take half the time
    write_features(card, _FIRST_CODES[card], sets, out, start)
    write_features(card, _SECOND_CODES[card], sets, out, start + BLOCK)
    row.kind.near_up = _nearness(rank - heights.up[suit])
    row.kind.near_second_up = _nearness(rank - heights.second_up[suit])
    row.kind.near_down = _nearness(RANKS - 1 - rank - heights.down[suit])
    copy_record(_UNSEEN_PLACE[0], row.place)


@kernel
def _next_row(card: int, claimed: CardSet) -> int:
    """The card's next free row. `claimed` has the cards whose first is taken."""
    return card + ((claimed >> card) & 1) * DECK


@kernel
def _seen_place(row: int, out: Floats) -> Any:
    """Mark a row as seen, and return its `place`."""
    place = _card_row_at(out, row * ROW_WIDTH).place
    place.unseen = 0
    return place


@kernel
def _write_foundation(cards: CardSet, tops: CardSet, upward: bool, claimed: CardSet, out: Floats) -> None:
    while cards:
        card = lowest_card(cards)
        place = _seen_place(_next_row(card, claimed), out)
        place.on_up = upward
        place.on_down = not upward
        place.uncovered = (tops >> card) & 1
        cards = without_lowest(cards)


@kernel
def _write_column(run: CardSet, column: int, face_down: int, claimed: CardSet, out: Floats) -> None:
    if not run:
        return
    top = _seen_place(_next_row(lowest_card(run), claimed), out)
    top.uncovered = 1
    lead = _seen_place(_next_row(highest_card(run), claimed), out)
    lead.leads_run = 1
    lead.covers_face_down = min(face_down, 1)
    for on_it in short_range(count_ones(run)):
        place = _seen_place(_next_row(lowest_card(run), claimed), out)
        place.in_column = 1
        place.column = (column + 1) * _TENTH
        place.face_down = face_down * _TENTH
        place.cards_on_it = np.float32(on_it) * _THIRTEENTH
        run = without_lowest(run)


@kernel
def _write_reserve(position: Position, claimed: CardSet, out: Floats) -> CardSet:
    """The reserve is written as a column with no number. Return `claimed` with its cards."""
    for slot in short_range(position.reserve_size):
        on_it = position.reserve_size - 1 - slot
        place = _seen_place(_next_row(position.reserve[slot], claimed), out)
        place.in_column = 1
        place.uncovered = on_it == 0
        place.cards_on_it = on_it * _THIRTEENTH
        claimed |= only(position.reserve[slot])
    return claimed


@kernel
def _write_next_pass(position: Position, rules: RulesRecord, rows: Any, out: Floats) -> CardSet:
    """Mark the seen cards that a pass from the talon's start would show. Return them if a redeal can start one."""
    step = rules.draw
    redeals = position.waste_size > 0 and can_redeal(position, rules)
    draws = (position.talon_size - position.waste_size + step - 1) // step + 1  # with the redeal
    shown = 0
    for beat in short_range(position.talon_seen // step):
        slot = np.uint64((beat + 1) * step - 1)
        place = _seen_place(rows[slot], out)
        place.on_beat = 1
        if redeals:
            place.after_redeal = 1
            place.near_draw = _nearness(draws + beat + 1)
            shown |= only(position.talon[slot])
    return shown


@kernel
def _write_this_pass(position: Position, rules: RulesRecord, rows: Any, out: Floats) -> CardSet:
    """Mark the seen cards that draws reach with no redeal, and return them."""
    shown = 0
    draws = 0
    waste_size = position.waste_size
    while waste_size <= position.talon_seen:
        if waste_size:
            slot = np.uint64(waste_size - 1)
            place = _seen_place(rows[slot], out)
            place.this_pass = 1
            place.after_redeal = 0
            place.near_draw = _nearness(draws)
            shown |= only(position.talon[slot])
        if waste_size == position.talon_size:
            break
        waste_size = min(waste_size + rules.draw, position.talon_size)
        draws += 1
    return shown


@kernel
def _write_talon(position: Position, rules: RulesRecord, claimed: CardSet, out: Floats) -> CardSet:
    """Write the places of the talon's seen cards, and return those that draws alone can reach."""
    rows = _new_talon_rows().by_slot
    waste_size = position.waste_size
    talon_size = position.talon_size
    for slot in short_range(position.talon_seen):
        card = position.talon[slot]
        rows[slot] = _next_row(card, claimed)
        place = _seen_place(rows[slot], out)
        if slot < waste_size:
            place.in_waste = 1
        else:
            place.in_stock = 1
        place.talon_place = np.float32(slot + 1) / np.float32(talon_size)
        claimed |= only(card)
    if 0 < waste_size <= position.talon_seen:
        _seen_place(rows[waste_size - 1], out).uncovered = 1
    if 0 < talon_size == position.talon_seen:
        _seen_place(rows[talon_size - 1], out).ends_talon = 1
    after_redeal = _write_next_pass(position, rules, rows, out)
    return after_redeal | _write_this_pass(position, rules, rows, out)  # which takes the cards that both show


@kernel
def _write_places(position: Position, rules: RulesRecord, out: Floats) -> CardSet:
    """Write where each seen card is, and return the talon's cards that draws can reach."""
    _write_foundation(position.up, ace_pile_tops(position.up), upward=True, claimed=0, out=out)
    _write_foundation(position.up_twice, ace_pile_tops(position.up_twice), upward=True, claimed=position.up, out=out)
    _write_foundation(position.down, king_pile_tops(position.down), upward=False, claimed=0, out=out)
    claimed = position.up
    for column in short_range(rules.columns):
        _write_column(position.face_up[column], column, position.face_down[column], claimed, out)
        claimed |= position.face_up[column]
    claimed = _write_reserve(position, claimed, out)
    return _write_talon(position, rules, claimed, out)


@kernel
def _write_takers(cards: CardSet, rules: RulesRecord, out: Floats) -> None:
    """Mark these cards, and their twins, as taking one from the talon."""
    to_twin = rules.cards - DECK
    while cards:
        card = lowest_card(cards)
        _card_row_at(out, card * ROW_WIDTH).kind.flags.takes_talon_card = 1
        _card_row_at(out, (card + to_twin) * ROW_WIDTH).kind.flags.takes_talon_card = 1
        cards = without_lowest(cards)


@kernel
def _write_table_row(position: Position, rules: RulesRecord, gaps: ColumnSet, out: Floats) -> None:
    row = _table_row_at(out, rules.cards * ROW_WIDTH)
    write_counts(position, rules, floats_of(row.counts), 0)
    write_foundations(position, floats_of(row.piles), 0)
    row.zero = 0
    row.gaps = count_ones(gaps) * _TENTH
    row.columns = rules.columns * _TENTH
    row.second_deck = rules.decks == 2
    row.two_way = rules.two_way
    row.draw = rules.draw * _TENTH
    row.any_fill = rules.fill == EVERY_CARD
    row.unlimited = rules.passes == UNLIMITED
    for column in range(MAX_COLUMNS):
        floats_of(row.depths)[column] = position.face_down[column] * _TENTH


@kernel
def _observe_afterstate(plan: Any, position: Position, rules: RulesRecord, unturned: ColumnSet, out: Floats) -> None:
    gaps = empty_columns(position, rules) & ~unturned
    _write_kinds(position, rules, gaps, out)
    reachable = _write_places(position, rules, out)
    _write_takers(parents_of(reachable), rules, out)
    _write_table_row(position, rules, gaps, out)


@kernel
def _observe(plan: Any, position: Position, rules: RulesRecord, out: Floats) -> None:
    _observe_afterstate(plan, position, rules, 0, out)


implement(observe, CARD_ROWS_PLAN, _observe)
implement(observe_afterstate, CARD_ROWS_PLAN, _observe_afterstate)
