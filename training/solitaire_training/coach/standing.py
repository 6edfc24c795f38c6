"""Whether a game is won, lost or open. The table, the review and the list of games all ask here."""

from enum import Enum

from solitaire_env import Game
from solitaire_env.game import is_bisley
from solitaire_training.coach.judges import LOST, way_on
from solitaire_training.coach.lines import choices

WON, UNFINISHED = "won", "unfinished"


class Standing(Enum):
    PLAYING = "playing"
    WON = "won"
    NO_MOVES = "no moves"  # no card can be played
    NO_PROGRESS = "no progress"  # cards can move, but it is proved that no line wins or shows a new card
    NO_USEFUL_MOVES = "no useful moves"  # only a take-back or a shift is left, and it may help

    @property
    def ending(self) -> str:
        if self is Standing.WON:
            return WON
        return LOST if self in (Standing.NO_MOVES, Standing.NO_PROGRESS) else UNFINISHED

    @property
    def is_over(self) -> bool:
        return self.ending != UNFINISHED


def standing_of(game: Game) -> Standing:
    """Judged on the cards that have been seen. It searches only where no useful move is left."""
    if game.won:
        return Standing.WON
    if is_bisley(game.rules):
        return Standing.PLAYING if game.useful_moves() else Standing.NO_PROGRESS
    if choices(game, "useful"):
        return Standing.PLAYING
    if not choices(game, "all"):
        return Standing.NO_MOVES
    return Standing.NO_PROGRESS if way_on(game).verdict == LOST else Standing.NO_USEFUL_MOVES
