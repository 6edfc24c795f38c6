"""Facts about cards. Each function works on whole arrays.

A card is `4 * rank + suit`, with Ace = 0 and the suits in the order clubs, diamonds, hearts, spades.
"""

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike
from numpy.typing import NDArray

from solitaire_env.engine.cardsets import DECK, NO_CARD, SUITS
from solitaire_env.game.rules import ANY_CARD, RANK_NAMES, Rules

DIAMONDS = 1
HEARTS = 2


def cards_of(rules: Rules) -> NDArray[np.int8]:
    """[N] The card in each row: one deck in order, and then its twins."""
    return np.tile(np.arange(DECK, dtype=np.int8), rules.decks)


def rank_of(card: ArrayLike) -> Array:
    return jnp.right_shift(card, 2)


def suit_of(card: ArrayLike) -> Array:
    return jnp.bitwise_and(card, SUITS - 1)


def is_red(card: ArrayLike) -> Array:
    return (suit_of(card) == DIAMONDS) | (suit_of(card) == HEARTS)


def builds_on(card: ArrayLike, parent: ArrayLike) -> Array:
    """Whether `card` may lie on `parent` in a column. NO_CARD fits nowhere and takes nothing."""
    one_lower = rank_of(card) + 1 == rank_of(parent)
    return one_lower & (is_red(card) != is_red(parent)) & jnp.less(parent, NO_CARD)


def may_fill(rules: Rules, card: ArrayLike) -> Array:
    """Whether an empty column takes the card."""
    if rules.fill == ANY_CARD:
        return jnp.less(card, NO_CARD)
    return rank_of(card) == RANK_NAMES.index(rules.fill)


def look_up(values: Array | NDArray[np.signedinteger], index: ArrayLike) -> Array:
    """`values[index]` in a short table, and 0 past its end. Unlike a gather, it fuses into vector code."""
    found = jnp.zeros(jnp.shape(index), values.dtype)
    for position, value in enumerate(values):
        found = jnp.where(jnp.equal(index, position), value, found)
    return found
