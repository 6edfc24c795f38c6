"""Whether the loose cards of a one-deck game can be shared between columns and foundations so that a move is legal.

A card is *pinned* until it leaves the talon, or the lead of its column, and *loose* from then on. It is *stuck*
until it has had a chance to go home. docs/proofs.md shows that every real move passes these tests.
"""

from typing import Any

import numpy as np

from solitaire_env.engine import (
    CLUBS,
    DECK,
    EVERY_CARD,
    SUITS,
    CardSet,
    RulesRecord,
    children_of,
    lead_of,
    only,
    parents_of,
    top_of,
    uniform_record,
)
from solitaire_env.engine.lowlevel import count_ones, kernel, stack_allocator

SITUATION = uniform_record(
    np.int64,
    "pinned",
    "stuck",  # the pinned cards too
    "spare",  # talon cards that are no longer pinned, which may also stay in the talon
    "leads",  # the pinned cards that are face up in a column
    "gaps",  # columns with no pinned card
)
new_situation = stack_allocator(SITUATION)

_CHOICE = uniform_record(
    np.int64,
    "outside",  # cards that are not home
    "built",  # loose cards in the columns
    "available",  # cards at home or in the talon that may still be brought to a column
    "options",  # those of them that are yet to be tried here
)
_new_choices = stack_allocator(np.dtype([("items", _CHOICE, DECK + 1)]))
_DIAMONDS = CLUBS << 1
_ONE_OF_EACH_KIND = CLUBS | _DIAMONDS
_ALL_PLACED = -1
_MOST_TRIES = 2000  # after which the move is allowed, which can only make the game easier


@kernel
def with_higher(cards: CardSet) -> CardSet:
    """The cards, and all above them in their suits."""
    for ranks in (1, 2, 4, 8):
        cards |= (cards << (ranks * SUITS)) & EVERY_CARD
    return cards


@kernel
def with_lower(cards: CardSet) -> CardSet:
    for ranks in (1, 2, 4, 8):
        cards |= cards >> (ranks * SUITS)
    return cards


@kernel
def _kept_outside(cards: CardSet, rules: RulesRecord) -> CardSet:
    """The cards that cannot be home while these are not."""
    return with_higher(cards) & (with_lower(cards) if rules.two_way else EVERY_CARD)


@kernel
def _same_kind(cards: CardSet) -> CardSet:
    """For each card, the other one of its rank and colour."""
    clubs_and_spades = ((cards & CLUBS) << 3) | ((cards >> 3) & CLUBS)
    diamonds_and_hearts = ((cards & _DIAMONDS) << 1) | ((cards >> 1) & _DIAMONDS)
    return clubs_and_spades | diamonds_and_hearts


@kernel
def _unplaced(built: CardSet, parents: CardSet) -> CardSet:
    """As many cards of each kind as find no parent to lie on."""
    have_one_parent = children_of(parents)
    have_two_parents = children_of(parents & _same_kind(parents))
    one_of_each_pair = built & _same_kind(built) & _ONE_OF_EACH_KIND
    return (built & ~have_one_parent) | (one_of_each_pair & ~have_two_parents)


@kernel
def _parents_to_try(situation: Any, rules: RulesRecord, leads: CardSet, placed: CardSet, choice: Any) -> CardSet:
    """The cards of which one has to come back from home, or `_ALL_PLACED`."""
    unplaced = _unplaced(choice.built | placed, choice.built | leads)
    needing_parent = unplaced & ~rules.fill  # the others may take a gap
    if needing_parent & ~children_of(choice.available):
        return 0
    if needing_parent:
        return int(parents_of(lead_of(needing_parent)) & choice.available)
    if count_ones(unplaced) <= situation.gaps:
        return _ALL_PLACED
    return int(parents_of(unplaced) & choice.available)


@kernel
def _can_arrange(situation: Any, rules: RulesRecord, leads: CardSet, placed: CardSet, stay_home: CardSet) -> bool:
    """Start with all that can be at home, and bring back parents, depth first, until every card has a place."""
    choices = _new_choices().items
    depth = 0
    choice = choices[0]
    choice.outside = _kept_outside(situation.stuck, rules)
    choice.built = choice.outside & ~situation.pinned & ~situation.spare
    choice.available = EVERY_CARD & ~situation.pinned & ~choice.built & ~stay_home
    choice.options = _parents_to_try(situation, rules, leads, placed, choice) if not choice.outside & stay_home else 0
    for _ in range(_MOST_TRIES):
        if choices[depth].options == _ALL_PLACED:
            break
        while not choices[depth].options:
            if depth == 0:
                return False
            depth -= 1
        choice = choices[depth]
        following = choices[depth + 1]
        card = top_of(choice.options)
        choice.options ^= card
        following.outside = _kept_outside(choice.outside | card, rules)
        following.built = choice.built | card | (following.outside & ~situation.pinned & ~situation.spare)
        if not following.built & ~(choice.built | choice.available):
            following.available = choice.available & ~following.built
            following.options = _parents_to_try(situation, rules, leads, placed, following)
            depth += 1
        choice.available &= ~card
    return True


@kernel
def can_go_home(situation: Any, rules: RulesRecord, card: int) -> bool:
    """Whether, in some arrangement, a stuck card is uncovered and a foundation accepts it."""
    moved = only(card)
    pinned = situation.pinned
    lower = with_lower(moved) ^ moved
    higher = with_higher(moved) ^ moved
    leads = situation.leads & ~moved
    placed = moved & ~pinned & ~situation.spare
    situation.pinned |= moved  # so that nothing lies on it
    can = not lower & situation.stuck and _can_arrange(situation, rules, leads, placed, lower)
    if not can and rules.two_way:
        can = not higher & situation.stuck and _can_arrange(situation, rules, leads, placed, higher)
    situation.pinned = pinned
    return bool(can)


@kernel
def can_be_built(situation: Any, rules: RulesRecord, card: int) -> bool:
    """Whether, in some arrangement, a lead or the waste's top card has a place in another column."""
    return _can_arrange(situation, rules, situation.leads, only(card), 0)
