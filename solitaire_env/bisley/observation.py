"""Write a position of Bisley as an observation. `BisleyEnv` documents every value."""

from typing import NamedTuple

import numpy as np

from solitaire_env.bisley.rules import BISLEY, Position
from solitaire_env.engine.cardsets import DECK, SUITS
from solitaire_env.engine.records import Floats


class CardValues(NamedTuple):
    on_up: float = 0
    on_down: float = 0
    column: float = 0
    near_top: float = 0
    near_bottom: float = 0
    uncovered: float = 0
    goes_home: float = 0
    on_neighbour: float = 0
    covers_homeward: float = 0


OBSERVATION_SIZE = DECK * len(CardValues._fields)
_ON_UP = CardValues(on_up=1)
_ON_DOWN = CardValues(on_down=1)


def observe(position: Position) -> Floats:
    next_up = [position.next_up(suit) for suit in range(SUITS)]
    homeward = {*next_up, *(position.next_down(suit) for suit in range(SUITS))}
    rows = [_ON_UP if card < next_up[card % SUITS] else _ON_DOWN for card in range(DECK)]
    for number, column in enumerate(position.columns, 1):
        covers_homeward = False
        for under, card in enumerate(column):
            on_it = len(column) - 1 - under
            rows[card] = CardValues(
                column=number / BISLEY.columns,
                near_top=1 / (1 + on_it),
                near_bottom=1 / (1 + under),
                uncovered=on_it == 0,
                goes_home=card in homeward,
                on_neighbour=under > 0 and abs(card - column[under - 1]) == SUITS,
                covers_homeward=covers_homeward,
            )
            covers_homeward |= card in homeward
    return np.array(rows, np.float32).ravel()
