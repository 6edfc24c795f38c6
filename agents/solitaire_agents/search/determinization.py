"""Reshuffles of the unseen cards."""

from collections.abc import Iterator

import numpy as np

from solitaire_env.engine import Integers


def latin_reshuffles(unseen: Integers, count: int, chance: np.random.Generator) -> Iterator[Integers]:
    """Orders of the unseen cards, in Latin squares: each card comes as often in each place.

    A square at a time also keeps each compiled call short, as none hears Ctrl-C.
    """
    size = len(unseen)
    for done in range(0, count, max(size, 1)):
        shifts = chance.permutation(max(size, 1))[: count - done, np.newaxis] + chance.permutation(size)
        yield chance.permutation(unseen)[shifts % max(size, 1)]
