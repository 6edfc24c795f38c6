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
from solitaire_env.engine.lowlevel.intrinsics import (
    copy_record,
    count_ones,
    floats_of,
    record_viewer,
    short_range,
    stack_allocator,
    write_flags,
)
from solitaire_env.engine.lowlevel.jit import implement, kernel
from solitaire_env.engine.lowlevel.vectors import ColumnSet, all_leads, all_tops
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

_UNSEEN_PLACE = np.zeros(1, _PLACE)
_UNSEEN_PLACE["unseen"] = 1
_TENTH = np.float32(1 / 10)
_THIRTEENTH = np.float32(1 / RANKS)
# By the steps that something is away, 1 / (1 + steps). Negative steps, which index from the end, give 0.
_NEARNESS = np.concatenate([1 / np.arange(1, 2 * MAX_CARDS), np.zeros(RANKS + 1)]).astype(np.float32)
_OUT_OF_REACH = -1


@kernel
def _claim(card: int, claimed: CardSet, out: Floats) -> Any:
    """Mark the card's next free row as seen, and return its `place`. `claimed` has the cards whose first is taken."""
    copy = (claimed >> card) & 1
    place = _card_row_at(out, (card + copy * DECK) * ROW_WIDTH).place
    place.unseen = 0
    return place


@kernel
def _write_foundation(cards: CardSet, tops: CardSet, upward: bool, claimed: CardSet, out: Floats) -> None:
    while cards:
        place = _claim(lowest_card(cards), claimed, out)
        place.on_up = upward
        place.on_down = not upward
        place.uncovered = (top_of(cards) & tops) != 0
        cards = without_lowest(cards)


@kernel
def _write_column(run: CardSet, column: int, face_down: int, claimed: CardSet, out: Floats) -> None:
    on_it = 0
    while run:
        place = _claim(lowest_card(run), claimed, out)
        run = without_lowest(run)
        place.in_column = 1
        place.column = (column + 1) * _TENTH
        place.face_down = face_down * _TENTH
        place.uncovered = on_it == 0
        place.cards_on_it = on_it * _THIRTEENTH
        place.leads_run = run == 0
        place.covers_face_down = (run == 0) & (face_down > 0)
        on_it += 1


@kernel
def _write_reserve(position: Position, claimed: CardSet, out: Floats) -> CardSet:
    """The reserve is written as a column with no number. Return `claimed` with its cards."""
    for slot in short_range(position.reserve_size):
        on_it = position.reserve_size - 1 - slot
        place = _claim(position.reserve[slot], claimed, out)
        place.in_column = 1
        place.uncovered = on_it == 0
        place.cards_on_it = on_it * _THIRTEENTH
        claimed |= only(position.reserve[slot])
    return claimed


@kernel
def _write_talon(position: Position, rules: RulesRecord, claimed: CardSet, out: Floats) -> CardSet:
    """Write the places of the talon's seen cards, and return those that draws alone can reach."""
    waste_size = position.waste_size
    talon_size = position.talon_size
    draws_to_redeal = 0  # which stands for no redeal
    if waste_size and can_redeal(position, rules):
        draws_to_redeal = (talon_size - waste_size + rules.draw - 1) // rules.draw + 1

    # Two counts run side by side, without division or branches: the draws from the waste's top in this pass, and
    # the "beats", which are the draws from the talon's start in the next.
    draws = cards_since_draw = 0
    beats = cards_since_beat = 0
    reachable = 0
    for slot in short_range(position.talon_seen):
        in_stock = slot >= waste_size
        tops_waste = slot + 1 == waste_size
        ends_talon = slot + 1 == talon_size

        cards_since_draw += in_stock
        ends_draw = (cards_since_draw == rules.draw) | (ends_talon & in_stock)
        draws += ends_draw
        cards_since_draw = 0 if ends_draw else cards_since_draw

        cards_since_beat += 1
        on_beat = cards_since_beat == rules.draw
        beats += on_beat
        cards_since_beat = 0 if on_beat else cards_since_beat

        this_pass = ends_draw | tops_waste
        after_redeal = (not this_pass) & on_beat & (draws_to_redeal > 0)
        later_draws = draws_to_redeal + beats if after_redeal else _OUT_OF_REACH

        place = _claim(position.talon[slot], claimed, out)
        place.in_waste = not in_stock
        place.in_stock = in_stock
        place.uncovered = tops_waste
        place.this_pass = this_pass
        place.after_redeal = after_redeal
        place.on_beat = on_beat
        place.ends_talon = ends_talon
        place.near_draw = _NEARNESS[draws if this_pass else later_draws]
        place.talon_place = np.float32(slot + 1) / np.float32(talon_size)
        card = only(position.talon[slot])
        claimed |= card
        reachable |= card if this_pass | after_redeal else 0
    return reachable


@kernel
def _write_places(position: Position, rules: RulesRecord, out: Floats) -> CardSet:
    """Write where each card is, and return the talon's cards that draws can reach."""
    for row in short_range(rules.cards):
        copy_record(_UNSEEN_PLACE[0], _card_row_at(out, row * ROW_WIDTH).place)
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
def _write_kinds(position: Position, rules: RulesRecord, gaps: ColumnSet, reachable: CardSet, out: Floats) -> None:
    """Write what holds for a card wherever it is, and so for both twins."""
    sets = _new_card_sets()
    heights = _new_heights()
    sets.goes_up = accepted_up(position, rules)
    sets.goes_down = accepted_down(position, rules)
    sets.fits_card = children_of(all_tops(position.face_up))
    sets.fits_gap = rules.fill if gaps else 0
    sets.may_fill = rules.fill
    sets.unneeded = unneeded_cards(position, rules)
    sets.takes_run = parents_of(all_leads(position.face_up))
    sets.takes_talon_card = parents_of(reachable)
    for suit in range(SUITS):  # a pile that the rules lack counts as full
        heights.up[suit] = count_ones(position.up & whole_suit(suit))
        heights.second_up[suit] = count_ones(position.up_twice & whole_suit(suit)) if rules.decks == 2 else RANKS
        heights.down[suit] = count_ones(position.down & whole_suit(suit)) if rules.two_way else RANKS
    for card in short_range(DECK):
        kind = _card_row_at(out, card * ROW_WIDTH).kind
        rank = rank_of(card)
        suit = suit_of(card)
        copy_record(CARD_CODES[card], kind.card)
        write_flags(only(card), 0, sets, kind.flags)
        kind.near_up = _NEARNESS[rank - heights.up[suit]]
        kind.near_second_up = _NEARNESS[rank - heights.second_up[suit]]
        kind.near_down = _NEARNESS[RANKS - 1 - rank - heights.down[suit]]
    for card in short_range(rules.cards - DECK):
        copy_record(_card_row_at(out, card * ROW_WIDTH).kind, _card_row_at(out, (card + DECK) * ROW_WIDTH).kind)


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
    reachable = _write_places(position, rules, out)
    _write_kinds(position, rules, gaps, reachable, out)
    _write_table_row(position, rules, gaps, out)


@kernel
def _observe(plan: Any, position: Position, rules: RulesRecord, out: Floats) -> None:
    _observe_afterstate(plan, position, rules, 0, out)


implement(observe, CARD_ROWS_PLAN, _observe)
implement(observe_afterstate, CARD_ROWS_PLAN, _observe_afterstate)
