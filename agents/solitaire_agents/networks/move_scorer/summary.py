"""What a player knows before choosing a move. Unseen cards are blanked first, so none can leak into a score."""

from typing import Any, TypeAlias

import numpy as np

from solitaire_agents.networks.move_scorer.mobility import PROSPECTS, find_prospects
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
WHEREABOUTS = uniform_record(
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
_WAITING, _BASE, _BUILT, _UNCOVERED, _SOON, _LATER, _UNSEEN, _HOME = (1 << 8 * byte for byte in range(8))

_MARGIN = 2 * SUITS  # cards up to two ranks beyond the deck can be looked up, and are nowhere
_SLOTS = DECK + 2 * _MARGIN + SUITS
SURVEY = np.dtype(
    [
        ("position", POSITION),
        ("prospects", PROSPECTS),
        ("unseen", np.int64),  # cards with a copy not yet seen
        ("tallies", np.int64, _SLOTS),
        ("depths", np.int8, _SLOTS),  # the most face-down cards beneath a waiting copy
    ],
    align=True,
)
Survey: TypeAlias = Any
new_survey = stack_allocator(SURVEY)


@kernel
def tally_of(survey: Survey, card: int) -> int:
    return int(survey.tallies[card + _MARGIN])


@kernel
def depth_of(survey: Survey, card: int) -> int:
    return int(survey.depths[card + _MARGIN])


@kernel
def _blank_unseen(position: Position, rules: RulesRecord) -> None:
    talon = position.talon
    for slot in range(position.talon_seen, position.talon_size):
        talon[slot] = NO_CARD
    for column in short_range(rules.columns):
        position.hidden[column, max(position.face_down[column] - 1, 0)] = NO_CARD


@kernel
def _note(survey: Survey, card: int, place: int) -> None:
    survey.tallies[card + _MARGIN] += place - _UNSEEN


@kernel
def _note_each(survey: Survey, cards: CardSet, place: int) -> None:
    while cards:
        _note(survey, lowest_card(cards), place)
        cards = without_lowest(cards)


@kernel
def _tally_columns(survey: Survey, rules: RulesRecord) -> None:
    position = survey.position
    for column in short_range(rules.columns):
        run, face_down = position.face_up[column], position.face_down[column]
        if run:
            lead = highest_card(run)
            _note(survey, lead, _WAITING if face_down else _BASE)
            _note_each(survey, run ^ only(lead), _BUILT)
            survey.tallies[lowest_card(run) + _MARGIN] += _UNCOVERED
            survey.depths[lead + _MARGIN] = max(survey.depths[lead + _MARGIN], face_down)


@kernel
def _tally_talon(survey: Survey, rules: RulesRecord) -> None:
    position, reachable = survey.position, new_move_list()
    for slot in short_range(position.talon_seen):
        _note(survey, position.talon[slot], _LATER)
    list_reachable(position, rules, reachable)
    this_pass = -((position.waste_size - position.talon_size) // rules.draw) + (position.waste_size > 0)
    for index in short_range(reachable.count if rules.passes == UNLIMITED else this_pass):
        card = card_of(reachable.items[index])
        survey.tallies[card + _MARGIN] += _SOON - _LATER if card != NO_CARD else 0


@kernel
def make_survey(position: Position, rules: RulesRecord, survey: Survey) -> None:
    """Fill `survey` with a blanked copy of the position, where each card is, and the prospects."""
    copy_record(position, survey.position)
    _blank_unseen(survey.position, rules)
    survey.tallies[:], survey.depths[:] = 0, 0
    for card in range(DECK):
        home = ((position.up | position.down) >> card & 1) + (position.up_twice >> card & 1)
        survey.tallies[card + _MARGIN] = home * _HOME + (rules.decks - home) * _UNSEEN
    _tally_columns(survey, rules)
    _tally_talon(survey, rules)
    unseen = 0
    for card in range(DECK):
        unseen |= (survey.tallies[card + _MARGIN] & _HOME - _UNSEEN != 0) << card
    survey.unseen = unseen
    find_prospects(survey.position, rules, unseen, survey.prospects)
