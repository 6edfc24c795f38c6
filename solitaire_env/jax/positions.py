"""Turn the compiled engine's positions into rows of cards and back, on the host."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_env.engine.cardsets import DECK
from solitaire_env.engine.records import DOWN, MAX_CARDS, MAX_FACE_DOWN, POSITION, UP, Records
from solitaire_env.game.rules import Rules
from solitaire_env.jax.cards import cards_of
from solitaire_env.jax.rules import TALON, Game

_COUNTERS = ("waste_size", "redeals", "idle_redeals", "moves_played")
_BITS = np.arange(DECK)


def games_from(rules: Rules, positions: Records) -> Game:
    """A `Game` of NumPy arrays, with a leading axis over the positions."""
    shape = len(positions), rules.cards
    fields: dict[str, Any] = {name: positions[name].astype(np.int32) for name in _COUNTERS}
    fields["place"] = np.zeros(shape, np.int8)
    fields["index"] = np.zeros(shape, np.int8)
    fields["seen"] = np.zeros(shape, bool)
    copies_met = np.zeros((len(positions), DECK), np.int64)

    def put(games: NDArray[Any], cards: NDArray[Any], place: int, index: int, seen: Any) -> None:
        rows = cards + DECK * copies_met[games, cards]
        fields["place"][games, rows] = place
        fields["index"][games, rows] = index
        fields["seen"][games, rows] = seen
        copies_met[games, cards] += 1

    # The order is that in which twins take their rows.
    piles = [(UP, 0, positions["up"]), (UP, 1, positions["up_twice"]), (DOWN, 0, positions["down"])]
    piles += [(column, 0, positions["face_up"][:, column]) for column in range(rules.columns)]
    for place, index, card_sets in piles:
        games, cards = np.nonzero((card_sets[:, None] >> _BITS) & 1)
        put(games, cards, place, index, seen=True)
    for index in range(MAX_CARDS):
        games = np.flatnonzero(index < positions["talon_size"])
        put(games, positions["talon"][games, index], TALON, index, index < positions["talon_seen"][games])
    for column in range(rules.columns):
        for index in range(MAX_FACE_DOWN):
            games = np.flatnonzero(index < positions["face_down"][:, column])
            put(games, positions["hidden"][games, column, index], column, index, seen=False)
    return Game(**fields)


def positions_from(rules: Rules, game: Game) -> Records:
    """The positions of a `Game` with one leading axis."""
    place = np.asarray(game.place)
    index = np.asarray(game.index)
    seen = np.asarray(game.seen)
    cards = cards_of(rules)
    bits = np.int64(1) << cards.astype(np.int64)
    positions = np.zeros(len(place), POSITION)
    for name in _COUNTERS:
        positions[name] = getattr(game, name)

    positions["up"] = ((place == UP) & (index == 0)) @ bits
    positions["up_twice"] = ((place == UP) & (index == 1)) @ bits
    positions["down"] = (place == DOWN) @ bits
    for column in range(rules.columns):
        positions["face_up"][:, column] = ((place == column) & seen) @ bits
        face_down = (place == column) & ~seen
        games, rows = np.nonzero(face_down)
        positions["hidden"][games, column, index[games, rows]] = cards[rows]
        positions["face_down"][:, column] = face_down.sum(1)
    positions["face_down_total"] = positions["face_down"].sum(1)

    in_talon = place == TALON
    games, rows = np.nonzero(in_talon)
    positions["talon"][games, index[games, rows]] = cards[rows]
    positions["talon_size"] = in_talon.sum(1)
    positions["talon_seen"] = (in_talon & seen).sum(1)
    return positions
