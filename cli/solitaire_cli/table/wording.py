"""Sentences that the terminal and the browser both use."""

from solitaire_env import Rules
from solitaire_env.game import ANY_CARD, RANK_NAMES, a_rank
from solitaire_training.coach import Standing, counted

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
        f"You win when all {rules.cards} cards are on the foundations.",
        f"Columns go down in alternating colours, and an empty one takes {fill}.",
        f"Foundations go {directions}, in suit.",
        f"A draw turns {counted(rules.draw, 'card')}; {passes}.",
    ]
    if rules.reserve:
        sentences.append(f"The reserve holds {counted(rules.reserve, 'King')}, and only the last one in may leave.")
    if rules.slide:
        sentences.append("When a column is emptied, the face-up cards of the next one on its right slide into it.")
    return "\n".join(sentences)
