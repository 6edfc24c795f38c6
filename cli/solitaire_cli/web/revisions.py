"""Names for a game's positions, by which a page that has fallen behind is noticed."""

import hashlib
from collections.abc import Sequence

from solitaire_cli.table.played import PlayedTable
from solitaire_env import Game, InputError, Move
from solitaire_training.coach import after


class StaleError(InputError):
    def __init__(self) -> None:
        super().__init__("This game has moved on in another tab or in the terminal.")


def revision_of(moves: Sequence[Move]) -> str:
    """A name for the position after these moves. A page sends it back, to say which position it means."""
    digest = hashlib.sha256(" ".join(map(str, moves)).encode()).hexdigest()
    return f"{len(moves)}-{digest[:12]}"


def position_at(table: PlayedTable, revision: str) -> Game:
    """The game's present position, or an earlier one."""
    count = revision.partition("-")[0][:10]
    moves = table.moves[: int(count)] if count.isdecimal() else []
    if revision_of(moves) != revision:
        raise StaleError
    return after(table.start, moves)
