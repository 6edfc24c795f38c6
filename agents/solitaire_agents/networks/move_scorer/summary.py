"""What a player knows before choosing a move. Unseen cards are blanked first, so none can leak into a score."""

from typing import Any, TypeAlias

import numpy as np

from solitaire_agents.networks.move_scorer.mobility import MOBILITY, count_mobility
from solitaire_env.engine import (
    DECK,
    NO_CARD,
    POSITION,
    SUITS,
    UNLIMITED,
    CardSet,
    Position,
    RulesRecord,
    card_of,
    highest_card,
    list_reachable,
    lowest_card,
    new_move_list,
    only,
    uniform_record,
    without_lowest,
)
from solitaire_env.engine.lowlevel import copy_record, kernel, short_range, stack_allocator

# Where the copies of a card are. A tally is an integer with one byte for each of these.
LOCATION_COUNTS = uniform_record(
    np.float32,
    "waiting",  # leads a run that lies on face-down cards
    "base",  # leads a column that has none
    "built",  # lies on another face-up card
    "uncovered",  # on top of a column, whichever of the three it is
    "soon",  # in the talon, and draws can bring it (in this pass, where passes are limited)
    "later",  # elsewhere in the talon
    "unseen",
    "home",
)
_WAITING, _BASE, _BUILT, _UNCOVERED, _SOON, _LATER, _UNSEEN, _HOME = (256**byte for byte in range(8))
_UNSEEN_BYTE = 0xFF * _UNSEEN

_MARGIN = 2 * SUITS  # cards up to two ranks beyond the deck can be looked up, and are nowhere
_SLOTS = DECK + 2 * _MARGIN + SUITS
SUMMARY = np.dtype(
    [
        ("position", POSITION),
        ("mobility", MOBILITY),
        ("unseen", np.int64),  # cards with a copy not yet seen
        ("tallies", np.int64, _SLOTS),
        ("depths", np.int8, _SLOTS),  # the most face-down cards beneath a waiting copy
    ],
    align=True,
)
Summary: TypeAlias = Any
new_summary = stack_allocator(SUMMARY)


@kernel
def tally_of(summary: Summary, card: int) -> int:
    return int(summary.tallies[card + _MARGIN])


@kernel
def depth_of(summary: Summary, card: int) -> int:
    return int(summary.depths[card + _MARGIN])


@kernel
def _blank_unseen(position: Position, rules: RulesRecord) -> None:
    talon = position.talon
    for slot in range(position.talon_seen, position.talon_size):
        talon[slot] = NO_CARD
    for column in short_range(rules.columns):
        top = max(position.face_down[column] - 1, 0)  # one move can turn no other
        position.hidden[column, top] = NO_CARD


@kernel
def _note(summary: Summary, card: int, place: int) -> None:
    """Count a copy of the card in this place, and no longer as unseen."""
    summary.tallies[card + _MARGIN] += place - _UNSEEN


@kernel
def _note_each(summary: Summary, cards: CardSet, place: int) -> None:
    while cards:
        _note(summary, lowest_card(cards), place)
        cards = without_lowest(cards)


@kernel
def _tally_columns(summary: Summary, rules: RulesRecord) -> None:
    position = summary.position
    for column in short_range(rules.columns):
        run = position.face_up[column]
        face_down = position.face_down[column]
        if run:
            lead = highest_card(run)
            _note(summary, lead, _WAITING if face_down else _BASE)
            _note_each(summary, run ^ only(lead), _BUILT)
            summary.tallies[lowest_card(run) + _MARGIN] += _UNCOVERED
            summary.depths[lead + _MARGIN] = max(summary.depths[lead + _MARGIN], face_down)


@kernel
def _tally_talon(summary: Summary, rules: RulesRecord) -> None:
    position = summary.position
    reachable = new_move_list()
    for slot in short_range(position.talon_seen):
        _note(summary, position.talon[slot], _LATER)
    list_reachable(position, rules, reachable)
    count = reachable.count
    if rules.passes != UNLIMITED:  # only this pass counts
        stock = position.talon_size - position.waste_size
        count = (stock + rules.draw - 1) // rules.draw
        if position.waste_size > 0:
            count += 1
    for index in short_range(count):
        card = card_of(reachable.items[index])
        if card != NO_CARD:
            summary.tallies[card + _MARGIN] += _SOON - _LATER


@kernel
def _tally_reserve(summary: Summary) -> None:
    """Its Kings count as talon cards, of which the top one is at hand."""
    position = summary.position
    for slot in short_range(position.reserve_size):
        _note(summary, position.reserve[slot], _SOON if slot + 1 == position.reserve_size else _LATER)


@kernel
def summarize(position: Position, rules: RulesRecord, summary: Summary) -> None:
    """Fill `summary` with a blanked copy of the position, where each card is, and the mobility."""
    copy_record(position, summary.position)
    _blank_unseen(summary.position, rules)
    summary.tallies[:] = 0
    summary.depths[:] = 0
    home_once = position.up | position.down
    for card in range(DECK):
        home = ((home_once >> card) & 1) + ((position.up_twice >> card) & 1)
        summary.tallies[card + _MARGIN] = home * _HOME + (rules.decks - home) * _UNSEEN
    _tally_columns(summary, rules)
    _tally_talon(summary, rules)
    _tally_reserve(summary)
    unseen = 0
    for card in range(DECK):
        is_unseen = (summary.tallies[card + _MARGIN] & _UNSEEN_BYTE) != 0
        unseen |= is_unseen << card
    summary.unseen = unseen
    count_mobility(summary.position, rules, unseen, summary.mobility)
