"""SplitMix64 (Steele, Lea and Flood, 2014) and an unbiased shuffle, the same on every machine."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solitaire_env.engine.lowlevel.intrinsics import stack_allocator
from solitaire_env.engine.lowlevel.jit import kernel

GENERATOR = np.dtype([("random_state", np.uint64)])
Generator: TypeAlias = Any
new_generator = stack_allocator(GENERATOR)

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)
_HALF_WORD = np.uint64(32)
_LOW_HALF = np.uint64(2**32 - 1)


@kernel
def scramble(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(30))) * _FIRST_MULTIPLIER
    word = (word ^ (word >> np.uint64(27))) * _SECOND_MULTIPLIER
    return word ^ (word >> np.uint64(31))


@kernel
def mix_in(digest: np.uint64, value: int | np.uint64) -> np.uint64:
    return scramble((digest ^ np.uint64(value)) + _INCREMENT)


@kernel
def next_word(generator: Generator) -> np.uint64:
    generator.random_state += _INCREMENT
    return scramble(generator.random_state)


@kernel
def random_below(generator: Generator, bound: int) -> int:
    """A uniform integer below `bound` < 2**32, by Lemire's multiply-and-reject method."""
    limit = np.uint64(bound)
    while True:
        product = (next_word(generator) >> _HALF_WORD) * limit
        fraction = product & _LOW_HALF
        if fraction >= limit or fraction >= (np.uint64(1) << _HALF_WORD) % limit:
            return np.int64(product >> _HALF_WORD)  # type: ignore[return-value]


@kernel
def shuffle(generator: Generator, cards: NDArray[np.int8], count: int) -> None:
    for last in range(count - 1, 0, -1):
        other = random_below(generator, last + 1)
        cards[last], cards[other] = cards[other], cards[last]
