"""Cards of the waste or the redealt stock that the player has forgotten.

The engine's player forgets nothing. So the coach weighs several games, each with those cards filled in anew.
"""

from collections.abc import Collection, Sequence

import numpy as np

from solitaire_env import Game, InputError, Move
from solitaire_env.game import view_of, whole_number
from solitaire_training.coach.lines import unseen_in_stock

POSSIBLE_GAMES = 12
_ROTATIONS = 3  # of each shuffle, so that no place holds one card throughout by chance


def possible_games(game: Game, forgotten: Collection[int], seed: int) -> list[Game]:
    """`forgotten` counts from 0 at the bottom of the waste, and on through the stock in the order of drawing."""
    if not len(forgotten):
        return [game]
    layout, view = game.layout(), view_of(game)
    talon = [*view.waste, *layout["stock"]]
    slots = {whole_number("A forgotten card's place", slot, 0, len(talon) - 1) for slot in forgotten}
    if len(view.waste) - 1 in slots:
        raise InputError("The waste's top card is in plain sight. Leave it out of the forgotten ones.")
    spots = [(talon, slot) for slot in sorted(slots.union(range(len(talon) - unseen_in_stock(game), len(talon))))]
    spots += [
        (cards, depth) for cards, count in zip(layout["tableau"], view.face_down, strict=True) for depth in range(count)
    ]
    pool, chance, games = sorted(cards[index] for cards, index in spots), np.random.default_rng(seed), []
    for turn in range(POSSIBLE_GAMES):
        if turn % _ROTATIONS == 0:
            shuffled = chance.permutation(pool).tolist()
        shift = turn % _ROTATIONS % len(pool)
        for (cards, index), card in zip(spots, shuffled[shift:] + shuffled[:shift], strict=True):
            cards[index] = card
        piles = {"waste": talon[: len(view.waste)], "stock": talon[len(view.waste) :], "face_down": view.face_down}
        games.append(Game.from_layout(game.rules, layout | piles))
    return games


def until_a_forgotten_card(games: Sequence[Game], line: Sequence[Move]) -> list[Move]:
    """The line, as far as the move that brings a forgotten card to the top of the waste."""
    copies = [game.copy() for game in games]
    for made, move in enumerate(line, 1):
        for game in copies:
            game.play(move)
        if len({view_of(game).waste[-1:] for game in copies}) > 1:
            return list(line[:made])
    return list(line)
