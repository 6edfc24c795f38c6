"""Find the single game that a command names, and word the solver's answer about it."""

from collections.abc import Sequence
from pathlib import Path

from solitaire_agents import Solution
from solitaire_env import VARIANTS, Game, InputError, Move
from solitaire_env.formats import GameFile, read_game_file
from solitaire_env.game import one_of
from solitaire_training.coach import describe


def file_named(target: str, variant: str | None, deal: int | None) -> GameFile | None:
    """Read VARIANT|FILE. None means that it is a variant."""
    name = target.partition(":")[0].strip().lower()
    if name in VARIANTS:
        if variant is not None:
            raise InputError(f"--variant is for a file, and {target} is a variant already. Leave it out.")
        return None
    path = Path(target)
    if not (path.exists() or path.suffix or path.name != target):
        one_of("variant or file", name, VARIANTS)
    if deal is not None:
        raise InputError(f"--deal is for a variant, and {target} has its own cards. Leave it out.")
    return read_game_file(path, variant)


def game_to_advise(target: str, variant: str | None, deal: int | None) -> Game:
    file = file_named(target, variant, deal)
    if file is None and deal is None:
        raise InputError(f"Give a file, or a deal number: solitaire hint {target} --deal 17")
    return Game(target, deal or 0) if file is None else file.game


def answer(solution: Solution, moves: str, grouped: bool) -> str:
    """The verdict alone on the first line, then a sentence. Unless `grouped`, each move has a line, for scripts."""
    within = " within the useful moves" if moves == "useful" else ""
    count = len(solution.moves)
    reasons = {
        "winnable": f"With every card known, this wins in {count} move{'s' * (count != 1)}:"
        if count
        else "The game is already won.",
        "unwinnable": f"No way of playing wins{within}, even with every card known.",
        "unknown": f"The search stopped after {solution.nodes:,} positions. Raise --seconds, --nodes or --memory-mb.",
    }
    lines = _numbered(solution.moves) if grouped else map(str, solution.moves)
    return "\n".join([solution.verdict, reasons[solution.verdict], *lines])


def _numbered(moves: Sequence[Move]) -> list[str]:
    """A line for each card moved, with the draws that lead to it."""
    lines, first = [], 0
    for index, move in enumerate(moves):
        if move.card is not None:
            lines.append(f"{first + 1:>4}. {describe(moves[first : index + 1])}")
            first = index + 1
    return lines
