"""The names of cards, places and moves."""

import functools
import re
from dataclasses import dataclass
from typing import Any

from solitaire_env.engine.records import (
    CARD_MASK,
    DRAW,
    DRAWS_SHIFT,
    MAX_COLUMNS,
    PLACE_MASK,
    SOURCE_SHIFT,
    TARGET_SHIFT,
    PackedMove,
)
from solitaire_env.errors import InputError, brief
from solitaire_env.game.rules import RANK_NAMES

SUIT_NAMES = "CDHS"
CARD_NAMES = tuple(rank + suit for rank in RANK_NAMES for suit in SUIT_NAMES)
CARDS = {name: card for card, name in enumerate(CARD_NAMES)}
PLACE_NAMES = (*(f"t{column + 1}" for column in range(MAX_COLUMNS)), "w", "up", "down", "r")
PLACES = {name: place for place, name in enumerate(PLACE_NAMES)}
_PLACES_IN_ANY_GAME = {*PLACES, "t11", "t12", "t13"}  # Bisley has more columns than a packed move can name

# Suit symbols, black or white, become letters; the selectors that make them emoji are dropped.
_SUIT_SYMBOLS = str.maketrans("♣♦♥♠♧♢♡♤❤", "CDHSCDHSH", "\ufe0e\ufe0f")
_MOVE = re.compile(r"([^:\s]+)\s*:\s*(\w+)\s*-\s*(\w+)")


def parse_card(text: Any) -> int:
    if isinstance(text, str):
        name = text.strip().translate(_SUIT_SYMBOLS).upper().replace("10", "T")
        if name in CARDS:
            return CARDS[name]
    raise InputError(f"{brief(text)} is not a card: write a rank of {RANK_NAMES} and a suit of CDHS, such as 7H")


def names_in(cards: int) -> list[str]:
    """The names in a card set, highest first, which is a run's order from its lead to its top."""
    return [CARD_NAMES[card] for card in reversed(range(len(CARD_NAMES))) if (int(cards) >> card) & 1]


@dataclass(frozen=True)
class Move:
    """A move. `str(move)` is its notation: "draw", or a card and two places, such as "7H:t2-t5".

    Attributes:
        card: the card that moves, with any that lie on it. None for a draw, as are the places.
        source: "w", "t1" ... "t13", "up", "down", or "r" for the reserve.
        target: likewise.
    """

    card: str | None = None
    source: str | None = None
    target: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Move":
        """Read the notation, in either letter case."""
        if isinstance(text, str) and text.strip().lower() == "draw":
            return cls()
        match = _MOVE.fullmatch(text.strip()) if isinstance(text, str) else None
        if match is None:
            raise _not_a_move(text)
        card, source, target = match.groups()
        for place in (source, target):
            if place.lower() not in _PLACES_IN_ANY_GAME:
                raise InputError(f"{place!r} is not a place: use w, t1 to t13, up, down or r")
        return cls(CARD_NAMES[parse_card(card)], source.lower(), target.lower())

    def __str__(self) -> str:
        return "draw" if self.card is None else f"{self.card}:{self.source}-{self.target}"

    def __repr__(self) -> str:
        return f"Move.parse({str(self)!r})"


def _not_a_move(value: Any) -> InputError:
    return InputError(f"{brief(value)} is not a move: write 'draw' or card:from-to, such as 7H:t2-t5")


def pack_move(move: Move | str) -> PackedMove:
    try:
        return _pack_text(str(move))
    except RecursionError:
        raise _not_a_move(move) from None


@functools.lru_cache(maxsize=16384)
def _pack_text(text: str) -> PackedMove:
    move = Move.parse(text)
    if move.card is None or move.source is None or move.target is None:
        return DRAW
    if move.source not in PLACES or move.target not in PLACES:
        raise InputError(f"{move} names a column that this game does not have.")
    return CARDS[move.card] | (PLACES[move.source] << SOURCE_SHIFT) | (PLACES[move.target] << TARGET_SHIFT)


@functools.cache
def unpack_move(packed: PackedMove) -> Move:
    """The move itself, without any draws that come first."""
    if packed == DRAW:
        return Move()
    source = (packed >> SOURCE_SHIFT) & PLACE_MASK
    target = (packed >> TARGET_SHIFT) & PLACE_MASK
    return Move(CARD_NAMES[packed & CARD_MASK], PLACE_NAMES[source], PLACE_NAMES[target])


def plain_moves(packed: PackedMove) -> list[Move]:
    """The draws that come first, then the move."""
    return [Move()] * (packed >> DRAWS_SHIFT) + [unpack_move(packed)]
