"""Whether a game is over, judged on the cards that have been seen."""

from enum import Enum

from solitaire_env import Game
from solitaire_env.game import is_bisley
from solitaire_training.coach import choices, way_on


class Standing(Enum):
    PLAYING = "playing"
    WON = "won"
    NO_MOVES = "no moves"  # no card can be played
    NO_PROGRESS = "no progress"  # cards can move, but it is proved that no line wins or shows a new card
    NO_USEFUL_MOVES = "no useful moves"  # only a take-back or a shift is left, and it may help

    @property
    def is_over(self) -> bool:
        return self in (Standing.WON, Standing.NO_MOVES, Standing.NO_PROGRESS)


def standing_of(game: Game) -> Standing:
    """At a glance. Only for Bisley does it say NO_PROGRESS, which otherwise takes a search."""
    if game.won:
        return Standing.WON
    if is_bisley(game.rules):
        return Standing.PLAYING if game.useful_moves() else Standing.NO_PROGRESS
    if choices(game, "useful"):
        return Standing.PLAYING
    return Standing.NO_USEFUL_MOVES if choices(game, "all") else Standing.NO_MOVES


def searched_standing(game: Game) -> Standing:
    standing = standing_of(game)
    if standing is Standing.NO_USEFUL_MOVES and way_on(game).verdict == "lost":
        return Standing.NO_PROGRESS
    return standing
