"""Bisley's rules. A card is `4 * rank + suit`, as in the other games, so its neighbours in suit are 4 away."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_env.engine.cardsets import DECK, RANKS, SUITS
from solitaire_env.engine.dealing import new_generator, shuffle
from solitaire_env.engine.lowlevel.jit import entry

DEALT_SIZES = (3,) * 4 + (4,) * 9

# Where a card can go: to a foundation, or onto its neighbour in suit.
UP, DOWN, ONTO_HIGHER, ONTO_LOWER = TARGETS = range(4)
STEP_TO = {ONTO_HIGHER: SUITS, ONTO_LOWER: -SUITS}


@dataclass(frozen=True)
class BisleyRules:
    """What the code for layouts, files and results asks of any game's rules."""

    name: str = "bisley"
    cards: int = DECK
    decks: int = 1
    columns: int = len(DEALT_SIZES)
    two_way: bool = True
    reserve: int = 0
    step_limit: int = 1000


BISLEY = BisleyRules()


class Play(NamedTuple):
    card: int
    target: int  # one of TARGETS

    @property
    def goes_home(self) -> bool:
        return self.target in (UP, DOWN)


@dataclass
class Position:
    columns: list[list[int]]  # each from its bottom card
    up: list[int]  # the height of each suit's Ace pile
    down: list[int]  # and of its King pile

    def copy(self) -> "Position":
        return Position([list(column) for column in self.columns], list(self.up), list(self.down))

    def next_up(self, suit: int) -> int:
        return self.up[suit] * SUITS + suit

    def next_down(self, suit: int) -> int:
        return (RANKS - 1 - self.down[suit]) * SUITS + suit

    def tops(self) -> dict[int, int]:
        """Each uncovered card, with its column."""
        return {column[-1]: index for index, column in enumerate(self.columns) if column}

    def legal_plays(self) -> Iterator[Play]:
        tops = self.tops()
        for card in tops:
            if card == self.next_up(card % SUITS):
                yield Play(card, UP)
            if card == self.next_down(card % SUITS):
                yield Play(card, DOWN)
            for target, step in STEP_TO.items():
                if card + step in tops:
                    yield Play(card, target)

    def make(self, play: Play) -> None:
        """Make a play that is known to be legal."""
        tops = self.tops()
        self.columns[tops[play.card]].pop()
        if play.target == UP:
            self.up[play.card % SUITS] += 1
        elif play.target == DOWN:
            self.down[play.card % SUITS] += 1
        else:
            self.columns[tops[play.card + STEP_TO[play.target]]].append(play.card)


def dealt(number: int) -> Position:
    """The Aces go up. The other cards are shuffled as in every game, and fill each column from its bottom."""
    pack = np.arange(SUITS, DECK, dtype=np.int8)
    _shuffle(pack, number)
    columns = np.split(pack, np.cumsum(DEALT_SIZES)[:-1])
    return Position([column.tolist() for column in columns], up=[1] * SUITS, down=[0] * SUITS)


@entry
def _shuffle(pack: NDArray[np.int8], number: int) -> None:
    generator = new_generator()
    generator.random_state = number
    shuffle(generator, pack, len(pack))
