"""Mobility: quick, optimistic counts of what could be played next. No two plays count as in each other's way."""

from typing import Any

import numpy as np

from solitaire_env.engine import (
    EVERY_CARD,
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
    lead_of,
    list_reachable,
    new_move_list,
    only,
    parents_of,
    uniform_record,
    waste_top,
    wholly_home,
)
from solitaire_env.engine.lowlevel import all_face_up, all_tops, count_ones, kernel, short_range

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
