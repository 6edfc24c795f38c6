"""Find the single game that a command names, and word the solver's answer about it."""

import sys
from collections.abc import Sequence
from pathlib import Path

from solitaire_agents import Solution
from solitaire_env import VARIANTS, Game, GameRecord, InputError, Move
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


def game_to_advise(target: str, variant: str | None, deal: int | None) -> tuple[Game, tuple[int, ...]]:
    """A game, and the places of its forgotten cards."""
    file = file_named(target, variant, deal)
    if file is None and deal is None:
        raise InputError(f"Give a file, or a deal number: solitaire hint {target} --deal 17")
    return (Game(target, deal or 0), ()) if file is None else (file.position(), file.forgotten)


def record_to_review(path: Path) -> tuple[GameRecord, bool]:
    """A game record or a followed game, and whether all its cards are known."""
    file = read_game_file(path)
    if file.record is None:
        raise InputError(f"{path} is a position, and has no moves to go over. Ask for advice: solitaire hint {path}")
    file.position()
    if file.forgotten and file.unknown_line:
        raise InputError(
            f"{len(file.forgotten)} of the cards drawn in {path} have no name, and a review needs all that was seen. "
            f"Name them as they come round again (solitaire follow {path}), or ask for a hint."
        )
    return file.record, file.unknown_line is None


def records_to_review(sources: Sequence[Path]) -> dict[str, GameRecord]:
    """All are read before any is reviewed. A folder's other files are passed over, and named."""
    records = {}
    for source in sources:
        if not source.is_dir():
            records[str(source)] = record_to_review(source)[0]
        for path in sorted(source.rglob("*.json")):
            try:
                records[str(path)] = record_to_review(path)[0]
            except InputError as error:
                print(f"Left out: {error}", file=sys.stderr)
    if not records:
        raise InputError(f"{sources[0]} has no game record to review. `solitaire play` saves them, as NAME.json.")
    return records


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
