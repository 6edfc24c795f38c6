"""What a player knows of a position, summed up for scoring its moves, and which moves it could make next."""

from typing import Any, TypeAlias

import numpy as np

from solitaire_env.engine import (
    DECK,
    EVERY_CARD,
    NO_CARD,
    POSITION,
    SUITS,
    UNLIMITED,
    CardSet,
    Position,
    RulesRecord,
    accepted_by_tableau,
    accepted_down,
    accepted_up,
    card_of,
    children_of,
    empty_columns,
    highest_card,
    lead_of,
    list_reachable,
    lowest_card,
    new_move_list,
    only,
    parents_of,
    uniform_record,
    waste_top,
    wholly_home,
    without_lowest,
)
from solitaire_env.engine.lowlevel import (
    all_face_up,
    all_tops,
    copy_record,
    count_ones,
    kernel,
    short_range,
    stack_allocator,
)

MOBILITY = uniform_record(
    np.float32,
    "turns_now",  # waiting cards that can move at once
    "turns_by_talon",  # those that could after plays of known talon cards
    "turns_by_home",  # those that could go home after other known cards have
    "clears_by_talon",  # columns that could be emptied after such plays
    "talon_reachable",
    "talon_builds_now",
    "talon_home_now",
    "talon_in_sequence",  # known talon cards that could be played in the order in which they come
    "talon_bridges",  # reachable cards that fit now and that a waiting card could be built on
    "waste_playable",
    "home_chain",  # uncovered or reachable cards that could go home one after another
    "unseen_builds",  # unseen cards that would fit a column
    "unseen_home",
    "stranded",  # cards yet to be placed whose parents are all home
    "gaps",
    "fillers_ready",  # cards that could fill a gap and are waiting or reachable
)

_QUARTER = np.float32(0.25)


@kernel
def _home_chain(up: CardSet, down: CardSet, available: CardSet) -> CardSet:
    """The available cards that could go home one after another."""
    up = up & available
    down = down & available
    while True:
        further_up = up | ((up << SUITS) & available)
        further_down = down | ((down >> SUITS) & available)
        if further_up == up and further_down == down:
            return up | down
        up = further_up
        down = further_down


@kernel
def _spots_after(spots: CardSet, available: CardSet) -> CardSet:
    """The cards that the columns would accept, after building the available ones in any order."""
    while children_of(spots & available) & ~spots:
        spots |= children_of(spots & available)
    return spots


@kernel
def _play_in_sequence(position: Position, rules: RulesRecord, spots: CardSet) -> tuple[CardSet, int, CardSet]:
    """Go through the reachable cards once. Return them, how many were playable, and the spots that they opened."""
    reachable = new_move_list()
    cards = 0
    played = 0
    up = accepted_up(position, rules)
    down = accepted_down(position, rules)
    list_reachable(position, rules, reachable)
    for index in short_range(reachable.count):
        card = only(card_of(reachable.items[index])) & EVERY_CARD
        cards |= card
        played += (card & (spots | up | down)) != 0
        if card & spots:
            spots |= children_of(card)
        up |= (card & up) << SUITS
        down |= (card & down) >> SUITS
    return cards, played, spots


@kernel
def count_mobility(position: Position, rules: RulesRecord, unseen: CardSet, out: Any) -> None:
    """Fill `out`, a MOBILITY record, from a position whose unseen cards are blanked."""
    waiting = 0
    bases = 0  # the leads of columns with no face-down card
    for column in short_range(rules.columns):
        lead = lead_of(position.face_up[column]) & EVERY_CARD
        waiting |= lead if position.face_down[column] else 0
        bases |= 0 if position.face_down[column] else lead
    spots = accepted_by_tableau(position, rules)
    tops = all_tops(position.face_up) & EVERY_CARD
    up = accepted_up(position, rules)
    down = accepted_down(position, rules)
    reachable, in_sequence, later_spots = _play_in_sequence(position, rules, spots)
    if rules.passes == UNLIMITED:
        later_spots = _spots_after(later_spots, reachable)
    chain = _home_chain(up, down, tops | reachable)
    outside = EVERY_CARD & ~wholly_home(position, rules)
    unplaced = (outside & ~all_face_up(position.face_up)) | waiting | unseen

    out.turns_now = count_ones(waiting & (spots | (tops & (up | down))))
    out.turns_by_talon = count_ones(waiting & later_spots)
    out.turns_by_home = count_ones(waiting & chain)
    out.clears_by_talon = count_ones(bases & ((later_spots & ~rules.fill) | chain))
    out.talon_reachable = count_ones(reachable) * _QUARTER
    out.talon_builds_now = count_ones(reachable & spots) * _QUARTER
    out.talon_home_now = count_ones(reachable & (up | down))
    out.talon_in_sequence = in_sequence * _QUARTER
    out.talon_bridges = count_ones(reachable & spots & parents_of(waiting))
    out.waste_playable = (waste_top(position) & (spots | up | down)) != 0
    out.home_chain = count_ones(chain) * _QUARTER
    out.unseen_builds = count_ones(unseen & spots) * _QUARTER
    out.unseen_home = count_ones(unseen & (up | down)) * _QUARTER
    out.stranded = count_ones(unplaced & ~(children_of(outside) | up | down | rules.fill)) * _QUARTER
    out.gaps = count_ones(empty_columns(position, rules))
    out.fillers_ready = min(count_ones((waiting | reachable) & rules.fill), 2)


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
