"""A position as a player knows it: without its unseen cards, and without the drawn cards that were forgotten.

The engine's player forgets nothing. So where cards are forgotten, the coach weighs several games, each with those
cards filled in anew.
"""

import functools
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from solitaire_env import Game, InputError, Move
from solitaire_env.game import View, positions_of, view_of, whole_number
from solitaire_training.coach.lines import after, hides_nothing, unseen_count, unseen_in_stock, waste_size

FORGOTTEN_NOTE = (
    "Past the end of a line, the chance is that of a player who knows the forgotten cards, so it flatters you."
)
_SHUFFLES = 4
_ROTATIONS = 3  # of each shuffle, so that no place holds one card throughout by chance


@dataclass(frozen=True)
class InformationSet:
    """Games that the player cannot tell apart. None keeps the true places of the cards that the player does not know.

    There is one game, unless cards are forgotten.
    """

    games: Sequence[Game]

    @classmethod
    def of(cls, game: Game, forgotten: Collection[int] = (), seed: int = 0) -> "InformationSet":
        """`forgotten` counts from 0 at the bottom of the waste, and on through the stock in the order of drawing."""
        if not len(forgotten):
            return cls([game.resample()])
        games = list(_filled_in(game, forgotten, seed))
        can_be_deduced = len(forgotten) == 1 and unseen_count(game) == 0
        return cls(games[:1] if can_be_deduced else games)

    @property
    def game(self) -> Game:
        """One of the games, for all that they have in common."""
        return self.games[0]

    @property
    def has_forgotten_cards(self) -> bool:
        return len(self.games) > 1

    @property
    def key(self) -> tuple[int, ...]:
        return tuple(game.key() for game in self.games)

    @functools.cached_property
    def view(self) -> View:
        return view_of(self.game)

    @property
    def unseen_places(self) -> Hashable:
        return tuple(positions_of(self.game)["face_down"][0].tolist()), unseen_in_stock(self.game)

    def after(self, moves: Sequence[Move]) -> "InformationSet":
        return InformationSet([after(game, moves) for game in self.games])

    def shows_a_card(self, line: Sequence[Move]) -> bool:
        """Whether the line ends by showing a card that the player cannot name: an unseen one, or a forgotten one."""
        ends = self.after(line)
        if self.has_forgotten_cards and len({view_of(end).waste[-1:] for end in ends.games}) > 1:
            return True
        is_known = hides_nothing(self.game) and not self.has_forgotten_cards
        return not is_known and unseen_count(ends.game) < unseen_count(self.game)

    @functools.cached_property
    def unseen_cards(self) -> Counter[str]:
        """The cards that have yet to turn up. It is empty where forgotten cards leave that open."""
        if self.has_forgotten_cards:
            return Counter()
        layout = self.game.layout()
        view = self.view
        cards = Counter(card for card, seen in zip(layout["stock"], view.stock, strict=True) if seen is None)
        for column, face_down in zip(layout["tableau"], view.face_down, strict=True):
            cards.update(column[:face_down])
        return cards

    def until_a_forgotten_card(self, line: Sequence[Move]) -> list[Move]:
        """The line, as far as the move that turns a card, or brings a forgotten one to the top of the waste."""
        games = [game.copy() for game in self.games]
        for made, move in enumerate(line, 1):
            for game in games:
                game.play(move)
            waste_tops = {view_of(game).waste[-1:] for game in games}
            turned_a_card = games[0].face_down_cards < self.game.face_down_cards
            if len(waste_tops) > 1 or turned_a_card:
                return list(line[:made])
        return list(line)


def forgotten_along(games: Sequence[Game], moves: Sequence[Move], forgotten: Collection[int]) -> list[list[int]]:
    """For each position of a game, the places of the cards that are `forgotten` in the last, once they are drawn."""
    places = sorted(_checked_places(games[-1], forgotten))
    backwards = [places]
    for game, move in zip(reversed(games[:-1]), reversed(moves), strict=True):
        if move.source == "w":
            played_from = waste_size(game) - 1
            places = [place + 1 if place >= played_from else place for place in places]
        seen = _talon_size(game) - unseen_in_stock(game) if places else 0
        places = [place for place in places if place < seen]
        backwards.append([place for place in places if place != waste_size(game) - 1])  # the top is in plain sight
    return backwards[::-1]


def _talon_size(game: Game) -> int:
    return waste_size(game) + len(view_of(game).stock)


def _checked_places(game: Game, forgotten: Collection[int]) -> set[int]:
    places = {whole_number("A forgotten card's place", place, 0, _talon_size(game) - 1) for place in forgotten}
    if waste_size(game) - 1 in places:
        raise InputError("The waste's top card is in plain sight. Leave it out of the forgotten ones.")
    return places


def _filled_in(game: Game, forgotten: Collection[int], seed: int) -> Iterator[Game]:
    """Games in which the forgotten cards and the unseen ones are shuffled together."""
    layout = game.layout()
    view = view_of(game)
    talon = [*view.waste, *layout["stock"]]
    never_drawn = range(len(talon) - unseen_in_stock(game), len(talon))
    unknown = [(talon, place) for place in sorted(_checked_places(game, forgotten).union(never_drawn))]
    for column, face_down in zip(layout["tableau"], view.face_down, strict=True):
        unknown += [(column, depth) for depth in range(face_down)]

    cards = sorted(pile[index] for pile, index in unknown)
    rng = np.random.default_rng(seed)
    for _ in range(_SHUFFLES):
        shuffled = rng.permutation(cards)
        for shift in range(_ROTATIONS):
            for (pile, index), card in zip(unknown, np.roll(shuffled, -shift).tolist(), strict=True):
                pile[index] = card
            piles = {"waste": talon[: len(view.waste)], "stock": talon[len(view.waste) :], "face_down": view.face_down}
            yield Game.from_layout(game.rules, layout | piles)
