"""Cards and sets of cards.

A card is `4 * rank + suit`, with Ace = 0 and suits in the order clubs, diamonds, hearts, spades.
A card set is an integer with one bit for each card, so one rank up is a shift by `SUITS` bits.
"""

from typing import TypeAlias

import numpy as np

from solitaire_env.engine.lowlevel.intrinsics import leading_zeros, trailing_zeros
from solitaire_env.engine.lowlevel.jit import kernel

CardSet: TypeAlias = int

SUITS = 4
RANKS = 13
DECK = SUITS * RANKS
NO_CARD = DECK  # an absent or unknown card: it fits nowhere and takes nothing

EVERY_CARD = (1 << DECK) - 1
ACES = 0b1111
KINGS = ACES << (DECK - SUITS)
CLUBS = EVERY_CARD // ACES
_RED_ACES = 0b0110
_BLACK_ACES = 0b1001
RED = CLUBS * _RED_ACES


def _opposites(card: int) -> CardSet:
    """The two cards of the same rank and the other colour."""
    is_red = RED & (1 << card)
    aces = _BLACK_ACES if is_red else _RED_ACES
    return aces << (card // SUITS * SUITS)


# By card. They are empty from NO_CARD up to 64, which is what `lowest_card` gives for no cards.
_PADDING = [0] * (64 + 1 - DECK)
_CHILDREN = np.array([_opposites(card) >> SUITS for card in range(DECK)] + _PADDING)
_PARENTS = np.array([(_opposites(card) << SUITS) & EVERY_CARD for card in range(DECK)] + _PADDING)


@kernel
def rank_of(card: int) -> int:
    return card >> 2


@kernel
def suit_of(card: int) -> int:
    return card & 3


@kernel
def only(card: int) -> CardSet:
    """The set of just this card, or just this column."""
    return 1 << card


@kernel
def whole_suit(suit: int) -> CardSet:
    return CLUBS << suit


@kernel
def lowest_card(cards: CardSet) -> int:
    return trailing_zeros(cards)


@kernel
def highest_card(cards: CardSet) -> int:
    return 63 - leading_zeros(cards)


@kernel
def top_of(run: CardSet) -> CardSet:
    """The uncovered card of a run, which is its lowest. Empty for an empty run."""
    return run & -run


@kernel
def lead_of(run: CardSet) -> CardSet:
    """The first face-up card of a run, which is its highest. Empty for an empty run."""
    return run & only(highest_card(run | 1))


@kernel
def without_lowest(cards: CardSet) -> CardSet:
    return cards & (cards - 1)


@kernel
def other_colour(cards: CardSet) -> CardSet:
    """Every card of the same rank as one of `cards` and of the opposite colour."""
    # Each rank is marked at its club's bit: spades lie 3 bits higher, diamonds 1 and hearts 2.
    black_ranks = (cards | (cards >> 3)) & CLUBS
    red_ranks = ((cards >> 1) | (cards >> 2)) & CLUBS
    return (black_ranks * _RED_ACES) | (red_ranks * _BLACK_ACES)


@kernel
def children_of(cards: CardSet) -> CardSet:
    """Every card that can be built on one of `cards` in a column."""
    return other_colour(cards) >> SUITS


@kernel
def parents_of(cards: CardSet) -> CardSet:
    """Every card on which one of `cards` can be built in a column."""
    return (other_colour(cards) << SUITS) & EVERY_CARD


@kernel
def children_of_top(run: CardSet) -> CardSet:
    """`children_of(top_of(run))`, from a table."""
    return int(_CHILDREN[lowest_card(run)])


@kernel
def parents_of_top(run: CardSet) -> CardSet:
    return int(_PARENTS[lowest_card(run)])
