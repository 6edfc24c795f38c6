"""Whether a game is over, judged on the cards that have been seen."""

from enum import Enum

from solitaire_env import Game, Rules
from solitaire_env.game import ANY_CARD, RANK_NAMES, a_rank, is_bisley
from solitaire_training.coach import choices, counted, way_on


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


# Sentences that the terminal and the browser both use.

STANDING_WORDS = {
    Standing.NO_MOVES: "Out of moves: no card can be played.",
    Standing.NO_PROGRESS: "Out of useful moves: cards can be shifted about, but it leads nowhere.",
    Standing.NO_USEFUL_MOVES: "No plain move is left, but taking a card back from a foundation or a shift may help.",
}


def rules_in_words(rules: Rules) -> str:
    """A sentence to a line."""
    fill = "any card" if rules.fill == ANY_CARD else a_rank(RANK_NAMES.index(rules.fill))
    directions = "up from the Ace and down from the King" if rules.two_way else "up from the Ace"
    passes = "as many passes as you like" if rules.passes is None else f"pass {rules.passes} is the last"
    sentences = [
        f"Columns go down in alternating colours, and an empty one takes {fill}.",
        f"Foundations go {directions}, in suit.",
        f"A draw turns {counted(rules.draw, 'card')}; {passes}.",
    ]
    if rules.reserve:
        sentences.append(f"The reserve holds {counted(rules.reserve, 'King')}, and only the last one in may leave.")
    if rules.slide:
        sentences.append("When a column is emptied, the face-up cards of the next one on its right slide into it.")
    return "\n".join(sentences)
