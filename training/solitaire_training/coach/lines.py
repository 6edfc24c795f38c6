"""Step through a list of moves."""

from collections.abc import Iterable, Iterator

from solitaire_env import Game, Move


def positions(start: Game, moves: Iterable[Move | str]) -> Iterator[Game]:
    """A separate Game for the start, and for the position after each move."""
    game = start.copy()
    yield game.copy()
    for move in moves:
        game.play(move)
        yield game.copy()


def after(start: Game, moves: Iterable[Move]) -> Game:
    game = start.copy()
    for move in moves:
        game.play(move)
    return game
