"""Find the games that a command names."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from solitaire_env import VARIANTS, Game, GameRecord, InputError
from solitaire_env.formats import GameFile, read_game_file
from solitaire_env.game import BISLEY_REFUSAL, get_rules, is_bisley, one_of


def file_named(target: str, variant: str | None, deal: int | None) -> GameFile | None:
    """Read VARIANT|FILE, for a command that does not play Bisley. None means that it is a variant."""
    path = path_named(target, variant, deal)
    if path is None:
        get_rules(target)  # which refuses Bisley
        return None
    return _read_unless_bisley(path, variant)


def _read_unless_bisley(path: Path, variant: str | None = None) -> GameFile:
    file = read_game_file(path, variant)
    if is_bisley(file.game.rules):
        raise InputError(f"{path}: {BISLEY_REFUSAL}")
    return file


def path_named(target: str, variant: str | None, deal: int | None) -> Path | None:
    """The path in VARIANT|FILE, once the options are seen to fit. None means that it is a variant."""
    name = target.partition(":")[0].strip().lower()
    if name in VARIANTS or is_bisley(name):
        if variant is not None:
            raise InputError(f"--variant is for a file, and {target} is a variant already. Leave it out.")
        return None
    path = Path(target)
    is_bare_word = path.name == target and not path.suffix
    if is_bare_word and not path.exists():  # a misspelt variant
        one_of("variant or file", name, [*VARIANTS, "bisley"])
    if deal is not None:
        raise InputError(f"--deal is for a variant, and {target} has its own cards. Leave it out.")
    return path


def game_to_advise(target: str, variant: str | None, deal: int | None) -> tuple[Game, tuple[int, ...]]:
    """A game, and the places of its forgotten cards."""
    file = file_named(target, variant, deal)
    if file is not None:
        return file.position(), file.forgotten
    if deal is None:
        raise InputError(f"Give a file, or a deal number: solitaire hint {target} --deal 17")
    return Game(target, deal), ()


class GameToReview(NamedTuple):
    record: GameRecord  # with a stand-in for each card that was never named
    is_fully_known: bool
    forgotten: tuple[int, ...] = ()  # the places of the drawn cards among those


def record_to_review(path: Path) -> GameToReview:
    """A game record or a followed game."""
    file = _read_unless_bisley(path)
    if file.record is None:
        raise InputError(f"{path} is a position, and has no moves to go over. Ask for advice: solitaire hint {path}")
    file.position()  # a card in plain sight with no name is refused
    is_fully_known = file.unknown_line is None
    return GameToReview(file.record, is_fully_known, () if is_fully_known else file.forgotten)


def records_to_review(sources: Sequence[Path]) -> dict[str, GameToReview]:
    """All are read before any is reviewed. A folder's other files are passed over, and named."""
    records = {}
    for source in sources:
        if not source.is_dir():
            records[str(source)] = record_to_review(source)
        for path in sorted(source.rglob("*.json")):
            try:
                records[str(path)] = record_to_review(path)
            except InputError as error:
                print(f"Left out: {error}", file=sys.stderr)
    if not records:
        raise InputError(f"{sources[0]} has no game record to review. `solitaire play` saves them, as NAME.json.")
    return records
