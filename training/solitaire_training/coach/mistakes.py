"""What counts as a mistake, and its kinds. They fit any game, so that a player's mistakes can be added up."""

from collections.abc import Sequence

from solitaire_agents.maxims.traits import traits_of
from solitaire_env import Game, Move
from solitaire_training.coach.lines import DRAW, is_free_look
from solitaire_training.evaluation.statistics import Estimate

LEAST_MISTAKE = 0.02
MISTAKE_KINDS = {
    "stock-unseen": "Moving a card before the stock had been seen",
    "draw-past-waste": "Drawing past a waste card that should be played",
    "draw-past-columns": "Drawing while the columns had a better play",
    "take-back": "Taking a card back from a foundation",
    "king-pile": "Sending a card to a King pile too soon",
    "ace-pile": "Sending a card to an Ace pile too soon",
    "gap": "Filling a gap too soon, or with the wrong card",
    "waste-card": "Playing a waste card too soon, or to the wrong place",
    "turn": "Turning a card too soon, or in the wrong column",
    "empty-column": "Emptying a column to no purpose",
    "shift": "Shifting a run to a worse place",
}
# A card's move is of the first kind whose trait it has.
_KINDS_BY_TRAIT = {
    "from_foundation": "take-back",
    "to_down": "king-pile",
    "to_up": "ace-pile",
    "to_gap": "gap",
    "from_waste": "waste-card",
    "turns_card": "turn",
    "empties_column": "empty-column",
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
        traits = traits_of(game, played)
        key = next((kind for trait, kind in _KINDS_BY_TRAIT.items() if traits[trait]), "shift")
    return MISTAKE_KINDS[key]


def key_of_kind(kind: str | None) -> str | None:
    return next((key for key, sentence in MISTAKE_KINDS.items() if sentence == kind), None)
