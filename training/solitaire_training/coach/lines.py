"""Step through a list of moves."""

from collections.abc import Iterable, Iterator

from solitaire_env import Game, Move
from solitaire_env.engine import PackedMove
from solitaire_env.game import packed_moves, positions_of

DRAW = Move()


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


def unseen_in_stock(game: Game) -> int:
    position = positions_of(game)[0]
    return int(position["talon_size"]) - int(position["talon_seen"])


def unseen_count(game: Game) -> int:
    return game.face_down_cards + unseen_in_stock(game)


def waste_size(game: Game) -> int:
    return int(positions_of(game)[0]["waste_size"])


def is_looking_free(game: Game) -> bool:
    """Whether the stock has unseen cards, and drawing through it comes back to this very position."""
    return game.rules.passes is None and unseen_in_stock(game) > 0 and waste_size(game) % game.rules.draw == 0


def choices(game: Game, moves: str) -> list[PackedMove]:
    """Where the stock is known and free to turn, a draw is no choice in itself: the cards that it reaches are."""
    return packed_moves(game, moves, "direct" if game.rules.passes is None and not unseen_in_stock(game) else "draw")
