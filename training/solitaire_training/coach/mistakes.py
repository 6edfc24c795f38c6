"""What counts as a mistake, and its kinds. They fit any game, so that a player's mistakes can be added up."""

from collections.abc import Sequence

from solitaire_env import Game, Move
from solitaire_env.game import PLACES, view_of
from solitaire_training.coach.lines import DRAW, FOUNDATIONS, RESERVE, after, is_free_look
from solitaire_training.evaluation.statistics import Estimate

LEAST_MISTAKE = 0.02
MISTAKE_KINDS = {
    "stock-unseen": "Moving a card before the stock had been seen",
    "draw-past-waste": "Drawing past a waste card that should be played",
    "draw-past-columns": "Drawing while the table had a better play",
    "take-back": "Taking a card back from a foundation",
    "king-pile": "Sending a card to a King pile too soon",
    "ace-pile": "Sending a card to an Ace pile too soon",
    "reserve": "Putting a King in the reserve, or taking one out, when another play was better",
    "gap": "Filling a gap too soon, or with the wrong card",
    "waste-card": "Playing a waste card too soon, or to the wrong place",
    "turn": "Turning a card too soon, in the wrong column, or by the wrong move",
    "empty-column": "Clearing out a column too soon, or onto the wrong card",
    "shift": "Shifting part of a run when another play was better",
}


def is_mistake(loss: Estimate) -> bool:
    return loss.value >= LEAST_MISTAKE and loss.low > 0


def kind_of_mistake(game: Game, played: Move, better: Sequence[Move]) -> str:
    """One of the sentences in MISTAKE_KINDS."""
    if is_free_look(game, better):
        key = "stock-unseen"
    elif played == DRAW:
        key = "draw-past-waste" if better and better[0].source == "w" else "draw-past-columns"
    else:
        key = _kind_of_card_move(game, played)
    return MISTAKE_KINDS[key]


def _kind_of_card_move(game: Game, move: Move) -> str:
    """The first kind that fits."""
    runs = view_of(game).face_up
    if move.source in FOUNDATIONS:
        return "take-back"
    if move.target in FOUNDATIONS:
        return "king-pile" if move.target == "down" else "ace-pile"
    if RESERVE in (move.source, move.target):
        return "reserve"
    if not runs[PLACES[str(move.target)]]:
        return "gap"
    if move.source == "w":
        return "waste-card"
    if after(game, [move]).face_down_cards < game.face_down_cards:  # in Moving Left, maybe in another column
        return "turn"
    return "empty-column" if runs[PLACES[str(move.source)]][0] == move.card else "shift"
