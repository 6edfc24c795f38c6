"""The longer things that the terminal says."""

import itertools
from collections.abc import Mapping, Sequence

from solitaire_env import Game, Move, Rules
from solitaire_env.game import ANY_CARD, RANK_NAMES, View, a_rank
from solitaire_training.coach import Hint, choices, describe

_OPTION_KEYS = "abcegijklmnoptvxyz"  # the letters that mean nothing else


def lettered(lines: Sequence[Sequence[Move]]) -> dict[str, Sequence[Move]]:
    return dict(zip(_OPTION_KEYS, lines, strict=False))


def hint_wordings(hints: Mapping[str, Hint]) -> list[str]:
    """From the fullest to the briefest."""

    def worded(reasons: int, parts: int) -> str:
        rows = [
            f"{key}) {hint.outcome}  {describe(hint.moves, parts)}" + f"\n   {hint.reason}" * (rank < reasons)
            for rank, (key, hint) in enumerate(hints.items())
        ]
        return "\n".join([*rows, "The chances are the planner's. A letter plays that line."])

    return [worded(len(hints), 12), worded(1, 6), worded(1, 2), worded(0, 1)]


def talon_in_words(view: View) -> str:
    def row(cards: Sequence[str | None]) -> str:
        parts = []
        for is_unseen, same in itertools.groupby(cards, lambda card: card in (None, "??")):
            names = list(map(str, same))
            parts.append(f"?? x{len(names)}" if is_unseen else " ".join(names))
        return " ".join(parts) or "empty"

    draws = [view.stock[start : start + view.rules.draw] for start in range(0, len(view.stock), view.rules.draw)]
    stock = " | ".join(map(row, draws)) if view.rules.draw > 1 and any(view.stock) else row(view.stock)
    return f"Waste, bottom first: {row(view.waste)}\nStock, next first: {stock}"


def state_of_play(game: Game, moves: int, has_forgotten_cards: bool) -> str:
    if game.won:
        return f"You won, in {moves} move{'s' * (moves != 1)}!"
    if has_forgotten_cards:
        return ""
    if not choices(game, "all"):
        return "Out of moves: no card can be played. Undo, or quit."
    if not choices(game, "useful"):
        return "Out of useful moves: cards can only be shifted about or taken back from a foundation. Undo, or quit."
    return ""


def rules_in_words(rules: Rules) -> str:
    fill = "any card" if rules.fill == ANY_CARD else a_rank(RANK_NAMES.index(rules.fill))
    return (
        f"Columns go down in alternating colours, and an empty one takes {fill}.\n"
        f"Foundations go up from the Ace{' and down from the King' * rules.two_way}, in suit."
    )
