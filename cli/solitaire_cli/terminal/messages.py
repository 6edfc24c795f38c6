"""The longer things that the terminal says."""

import itertools
from collections.abc import Mapping, Sequence

from solitaire_agents import Solution
from solitaire_cli.table.standing import Standing, searched_standing
from solitaire_cli.table.wording import STANDING_WORDS
from solitaire_env import Game, Move
from solitaire_env.game import View
from solitaire_training.coach import Advice, Hint, counted, describe, line_in_words

_OPTION_KEYS = "abcegijklmnoptvxyz"  # the letters that mean nothing else


def lettered(lines: Sequence[Sequence[Move]]) -> dict[str, Sequence[Move]]:
    return dict(zip(_OPTION_KEYS, lines, strict=False))


def hint_wordings(game: Game, hints: Mapping[str, Hint], remarks: Sequence[str] = ()) -> list[str]:
    """From the fullest to the briefest. Lines are cut only for a screen that cannot hold them whole."""

    def worded(reasons: int, parts: int | None) -> str:
        rows = []
        for rank, (key, hint) in enumerate(hints.items()):
            line = line_in_words(game, hint.moves) if parts is None else describe(hint.moves, parts)
            rows.append(f"{key}) {hint.outcome}  {line}")
            if rank < reasons:
                rows.append(f"   {hint.reason}")
        return "\n".join([*rows, *remarks, "The chances are the planner's. A letter plays that line."])

    return [worded(len(hints), None), worded(1, None), worded(0, None), worded(1, 6), worded(1, 2), worded(0, 1)]


def cost_in_words(advice: Advice, move: Move) -> str:
    points = 100 * advice.cost_of(move)
    return f"{move} gives up {points:.1f} points." if points >= 0.05 else f"{move} is as good as any move."


def talon_in_words(view: View) -> str:
    draw = view.rules.draw
    if draw > 1 and any(view.stock):
        stock = " | ".join(_row(view.stock[start : start + draw]) for start in range(0, len(view.stock), draw))
    else:
        stock = _row(view.stock)
    return f"Waste, bottom first: {_row(view.waste)}\nStock, next first: {stock}"


def _row(cards: Sequence[str | None]) -> str:
    parts = []
    for is_unseen, same in itertools.groupby(cards, lambda card: card in (None, "??")):
        names = list(map(str, same))
        parts.append(f"?? x{len(names)}" if is_unseen else " ".join(names))
    return " ".join(parts) or "empty"


def state_of_play(game: Game, moves: int, has_forgotten_cards: bool) -> str:
    if game.won:
        return f"You won, in {counted(moves, 'move')}!"
    if has_forgotten_cards:
        return ""
    standing = searched_standing(game)
    if standing is Standing.PLAYING:
        return ""
    remedy = "Undo, or quit." if standing.is_over else "Ask for a hint."
    return f"{STANDING_WORDS[standing]} {remedy}"


def solver_answer(solution: Solution, moves: str, grouped: bool) -> str:
    """The verdict alone on the first line, then a sentence. Unless `grouped`, each move has a line, for scripts."""
    lines = _numbered(solution.moves) if grouped else map(str, solution.moves)
    return "\n".join([solution.verdict, _verdict_in_words(solution, moves), *lines])


def _verdict_in_words(solution: Solution, moves: str) -> str:
    if solution.verdict == "unknown":
        return f"The search stopped after {solution.nodes:,} positions. Raise --seconds, --nodes or --memory-mb."
    if solution.verdict == "unwinnable":
        within = " within the useful moves" if moves == "useful" else ""
        return f"No way of playing wins{within}, even with every card known."
    if not solution.moves:
        return "The game is already won."
    return f"With every card known, this wins in {counted(len(solution.moves), 'move')}:"


def _numbered(moves: Sequence[Move]) -> list[str]:
    """A line for each card moved, with the draws that lead to it."""
    lines = []
    first = 0
    for index, move in enumerate(moves):
        if move.card is not None:
            lines.append(f"{first + 1:>4}. {describe(moves[first : index + 1])}")
            first = index + 1
    return lines
