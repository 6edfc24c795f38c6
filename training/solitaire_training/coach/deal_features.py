"""Things that can be counted in a fresh deal."""

from solitaire_env import Game
from solitaire_env.game import RANK_NAMES


def features_of(game: Game) -> dict[str, int]:
    """Those marked "hidden" count cards that the player cannot see at the start."""
    layout, fill = game.layout(), game.rules.fill
    columns, stock = layout["tableau"], layout["stock"]

    def cover(ranks: str) -> int:
        return sum(len(cards) - 1 - index for cards in columns for index, card in enumerate(cards) if card[0] in ranks)

    features = {
        "Plays available at the start": sum(move.card is not None for move in game.useful_moves()),
        "Aces face up": sum(cards[-1][0] == "A" for cards in columns),
        "Cards under face-up Kings": sum(len(cards) - 1 for cards in columns if cards[-1][0] == "K"),
        "Aces in the stock (hidden)": sum(card[0] == "A" for card in stock),
        "Kings in the stock (hidden)": sum(card[0] == "K" for card in stock),
        "Cards on top of Aces and Twos (hidden)": cover("A2"),
        "Cards on top of Sixes to Eights (hidden)": cover("678"),
        "Cards on top of Queens and Kings (hidden)": cover("QK"),
        "Cards above a lower one of their suit (hidden)": sum(
            any(lower[1] == card[1] and _rank(lower) < _rank(card) for lower in cards[:index])
            for cards in columns
            for index, card in enumerate(cards)
        ),
    }
    if fill not in ("K", "any"):
        features["Gap fillers in the stock (hidden)"] = sum(card[0] == fill for card in stock)
    return features


def _rank(card: str) -> int:
    return RANK_NAMES.index(card[0])
