"""Whether a game is over, judged on the cards that have been seen."""

from enum import Enum

from solitaire_env import Game
from solitaire_env.game import plain_moves
from solitaire_training.coach import after, choices, unseen_count

_MOST_POSITIONS = 200  # it is asked after every move, so it must be quick


class Standing(Enum):
    PLAYING = "playing"
    WON = "won"
    NO_MOVES = "no moves"  # no card can be played
    NO_PROGRESS = "no progress"  # cards can move, but it is proved that none will turn and that there is no win
    NO_USEFUL_MOVES = "no useful moves"  # only a take-back or a shift is left, and it may help

    @property
    def is_over(self) -> bool:
        return self in (Standing.WON, Standing.NO_MOVES, Standing.NO_PROGRESS)


def standing_of(game: Game) -> Standing:
    if game.won:
        return Standing.WON
    if choices(game, "useful"):
        return Standing.PLAYING
    if not choices(game, "all"):
        return Standing.NO_MOVES
    return Standing.NO_USEFUL_MOVES if _may_make_progress(game) else Standing.NO_PROGRESS


def _may_make_progress(game: Game) -> bool:
    """False only once every position in reach has been tried, and none wins or shows a new card."""
    unseen = unseen_count(game)
    visited = {game.key()}
    waiting = [game]
    while waiting:
        position = waiting.pop()
        for packed in choices(position, "all"):
            reached = after(position, plain_moves(packed))
            if reached.won or unseen_count(reached) < unseen or len(visited) > _MOST_POSITIONS:
                return True
            if reached.key() not in visited:
                visited.add(reached.key())
                waiting.append(reached)
    return False
