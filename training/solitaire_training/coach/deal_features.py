"""Things that can be counted in a fresh deal."""

from solitaire_env import Game
from solitaire_env.game import RANK_NAMES


def features_of(game: Game) -> dict[str, int]:
    """Counts by their labels. Those marked "hidden" count cards that the player cannot see at the start."""
    layout = game.layout()
    columns = layout["tableau"]
    stock = layout["stock"]
    fill = game.rules.fill

    def cards_on_top_of(ranks: str) -> int:
        return sum(len(cards) - 1 - index for cards in columns for index, card in enumerate(cards) if card[0] in ranks)

    features = {
        "Plays available at the start": sum(move.card is not None for move in game.useful_moves()),
        "Aces face up": sum(cards[-1][0] == "A" for cards in columns),
        "Cards under face-up Kings": sum(len(cards) - 1 for cards in columns if cards[-1][0] == "K"),
        "Aces in the stock (hidden)": sum(card[0] == "A" for card in stock),
        "Kings in the stock (hidden)": sum(card[0] == "K" for card in stock),
        "Cards on top of Aces and Twos (hidden)": cards_on_top_of("A2"),
        "Cards on top of Sixes to Eights (hidden)": cards_on_top_of("678"),
        "Cards on top of Queens and Kings (hidden)": cards_on_top_of("QK"),
        "Cards above a lower one of their suit (hidden)": sum(map(_cards_above_a_lower_one, columns)),
    }
    if fill not in ("K", "any"):
        features["Gap fillers in the stock (hidden)"] = sum(card[0] == fill for card in stock)
    return features


def _cards_above_a_lower_one(column: list[str]) -> int:
    count = 0
    for index, card in enumerate(column):
        same_suit_below = [other for other in column[:index] if other[1] == card[1]]
        count += any(_rank(other) < _rank(card) for other in same_suit_below)
    return count


def _rank(card: str) -> int:
    return RANK_NAMES.index(card[0])
