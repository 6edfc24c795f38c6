"""Bisley's rules. A card is `4 * rank + suit`, as in the other games, so its neighbours in suit are 4 away."""

import functools
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solitaire_env.engine.cardsets import CLUBS, DECK, RANKS, SUITS, CardSet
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


# A position's pattern: all that no reversible move can change. The useful mask and the solver rest on it.
#
# The cards at the top of a column that each lie on their neighbour in suit are *loose*, and the card under them is the
# column's *lead*. A *shift* moves a loose card onto its other neighbour, and can be undone. Any other move is a
# *release*. docs/proofs.md shows why positions of one pattern offer the same releases.

Release: TypeAlias = Play

_HIGHER = STEP_TO[ONTO_HIGHER]
_LOWER = STEP_TO[ONTO_LOWER]
_SUIT_MASKS = [CLUBS << suit for suit in range(SUITS)]


class _Suit(NamedTuple):
    """One suit's part of a pattern. Its releases depend on nothing else."""

    leads: CardSet
    loose: CardSet
    outside: CardSet

    def releases(self) -> Iterator[Release]:
        """Those to a foundation come first."""
        cards = [card for card in range(DECK) if _has(self.outside, card)]
        ends = [(cards[0], UP, _HIGHER), (cards[-1], DOWN, _LOWER)] if cards else []
        for card, target, side in ends:
            if _has(self.loose, card) or (_has(self.leads, card) and self._can_clear(card, side)):
                yield Release(card, target)
        for card, (target, side) in itertools.product(cards, STEP_TO.items()):
            if _has(self.leads, card) and self._can_build(card, side):
                yield Release(card, target)

    def shifts_for(self, release: Release, column_of: Mapping[int, int]) -> Iterator[Play]:
        if _has(self.loose, release.card):  # it is next for a foundation, so it is uncovered
            return
        for side in (_HIGHER, _LOWER):
            neighbour = release.card + side
            builds_on_a_lead = STEP_TO.get(release.target) == side and _has(self.leads, neighbour)
            yield from self._clearing(neighbour if builds_on_a_lead else release.card, side, column_of)

    def _past_loose(self, card: int, side: int) -> int:
        """The first card on this side that is not loose."""
        card += side
        while _has(self.loose, card):
            card += side
        return card

    def _can_clear(self, lead: int, side: int) -> bool:
        """Whether the loose cards next to a lead, on one side, can all lie on the lead at their other end."""
        far = self._past_loose(lead, side)
        return far == lead + side or (_has(self.leads, far) and self._can_clear(far, side))

    def _can_build(self, lead: int, side: int) -> bool:
        """Whether a lead and its neighbour on this side can both be uncovered."""
        neighbour = lead + side
        if _has(self.leads, neighbour):
            return self._can_clear(neighbour, side) and self._can_clear(lead, -side)
        return _has(self.loose, neighbour) and self._can_clear(lead, side) and self._can_clear(lead, -side)

    def _clearing(self, lead: int, side: int, column_of: Mapping[int, int]) -> Iterator[Play]:
        """The shifts behind `_can_clear`. The far lead is cleared first."""
        far = self._past_loose(lead, side)
        to_move = [card for card in range(far - side, lead, -side) if column_of[card] != column_of[far]]
        if to_move:
            yield from self._clearing(far, side, column_of)
            yield from (Play(card, ONTO_HIGHER if side == _HIGHER else ONTO_LOWER) for card in to_move)


@functools.lru_cache(maxsize=2**16)
def _releases_in(leads: CardSet, loose: CardSet, outside: CardSet) -> tuple[Release, ...]:
    return tuple(_Suit(leads, loose, outside).releases())


class Pattern(NamedTuple):
    leads: CardSet
    loose: CardSet
    outside: CardSet  # the cards that are not home
    beneath: Mapping[int, int]  # at the start, the card under each. It still holds for all but loose cards.

    @classmethod
    def of(cls, position: Position) -> "Pattern":
        columns = [column for column in position.columns if column]
        outside = sum(1 << card for column in columns for card in column)
        beneath = {card: under for column in columns for under, card in itertools.pairwise(column)}
        pattern = cls(leads=0, loose=0, outside=outside, beneath=beneath)
        for column in columns:
            pattern = pattern._uncovering(column[-1])
        return pattern

    @property
    def key(self) -> tuple[CardSet, ...]:
        return self.leads, self.loose, self.outside

    def releases(self) -> list[Release]:
        """Suit by suit. Building a column's last card on another is left out, as no win needs it."""
        return [
            release
            for suit in _SUIT_MASKS
            for release in _releases_in(self.leads & suit, self.loose & suit, self.outside & suit)
            if release.goes_home or release.card in self.beneath
        ]

    def after(self, release: Release) -> "Pattern":
        card = 1 << release.card
        if release.goes_home:
            pattern = Pattern(self.leads & ~card, self.loose & ~card, self.outside & ~card, self.beneath)
        else:
            pattern = Pattern(self.leads & ~card, self.loose | card, self.outside, self.beneath)
        if self.leads & card and release.card in self.beneath:
            return pattern._uncovering(self.beneath[release.card])
        return pattern

    def shifts_for(self, release: Release, position: Position) -> Iterator[Play]:
        """The shifts that make a release legal in a position of this pattern."""
        column_of = {card: index for index, column in enumerate(position.columns) for card in column}
        return _Suit(*self.key).shifts_for(release, column_of)

    def _uncovering(self, card: int) -> "Pattern":
        """The pattern once this card is the top of its column."""
        loose = self.loose
        while self.beneath.get(card) in (card + _HIGHER, card + _LOWER):
            loose |= 1 << card
            card = self.beneath[card]
        return Pattern(self.leads | (1 << card), loose, self.outside, self.beneath)


def _has(cards: CardSet, card: int) -> bool:
    return bool((cards >> card) & 1)


def useful_plays(position: Position) -> list[Play]:
    """The pattern's releases that are legal now, and in each suit the next shift towards its first release.

    A shift keeps the pattern, and so that release. Shifts therefore come to an end, and there is no cycle.
    """
    pattern = Pattern.of(position)
    releases = pattern.releases()
    plays = [play for play in position.legal_plays() if play in releases]
    for _, (first, *_) in itertools.groupby(releases, lambda release: release.card % SUITS):
        if first not in plays:
            plays.append(next(pattern.shifts_for(first, position)))
    return plays
