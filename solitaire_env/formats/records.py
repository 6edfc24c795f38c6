"""Game records: the cards at the start, the moves, and who made them."""

import dataclasses
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from solitaire_env.errors import InputError, brief
from solitaire_env.families import AnyGame, StoredGame, laid_out, new_game
from solitaire_env.formats.files import JsonFormat
from solitaire_env.formats.outputs import real_path
from solitaire_env.game.notation import Move

MAX_RECORD_MOVES = 10**6
_LONGEST_PLAYER = 10_000
RECORD_FORMAT = JsonFormat("game record", 1, most_bytes=20 * 10**6)  # a move takes at most 16 bytes
_FIELD_TYPES = {"variant": str, "player": str, "layout": dict, "moves": list}


@dataclass(frozen=True)
class GameRecord:
    """A game that can be saved and replayed. It need not be finished.

    Attributes:
        variant: the variant's name.
        layout: the starting position, as `Game.from_layout` takes it.
        moves: the moves, in notation.
        player: who played.
        deal: the deal number, or None if the game began from a layout.
        copied_from: for a continuation or a restart, the name of the file that has the game it came from.
        copied_moves: how many of the first moves were made in that game, and count there.
    """

    variant: str
    layout: dict[str, Any]
    moves: tuple[str, ...]
    player: str
    deal: int | None = None
    copied_from: str | None = None
    copied_moves: int = 0

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "GameRecord":
        """Read a record and replay it. A ValueError says what is wrong with the file."""
        return record_from_json(RECORD_FORMAT.read(Path(path)), Path(path))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the record as JSON, replacing any file at that path. One that `load` would refuse is not written."""
        if len(self.moves) > MAX_RECORD_MOVES or len(str(self.player)) > _LONGEST_PLAYER:
            raise InputError(
                f"A record holds at most {MAX_RECORD_MOVES:,} moves, and {_LONGEST_PLAYER:,} characters of its "
                "player's name. Record the game from a later position, or shorten the name."
            )
        game = self.end()
        content: dict[str, Any] = {"variant": game.rules.name, "deal": game.deal, "player": str(self.player)}
        content |= stored_origin(vars(self), len(self.moves))
        content |= {"layout": self.layout, "moves": _in_notation(self.moves)}
        RECORD_FORMAT.write(Path(path), content, indent=None)

    def start(self) -> StoredGame:
        """The game before the first move: a `Game`, or for Bisley one with its methods for playing."""
        game = laid_out(self.variant, self.layout)
        if self.deal is None:
            return game
        dealt: StoredGame = new_game(self.variant, self.deal)
        if dealt.layout() != game.layout():
            raise InputError(f"The layout is not that of deal {self.deal}. Remove the deal number to use the layout.")
        return dealt

    def end(self) -> StoredGame:
        """The game after the last move."""
        game = self.start()
        for number, move in enumerate(self.moves, 1):
            try:
                game.play(move)
            except InputError as error:
                raise InputError(f"Move {number}: {error}") from None
        return game


def record_of(start: AnyGame, moves: Iterable[Move | str], player: str) -> GameRecord:
    """A record of these moves from `start`. It keeps the deal number only if `start` is that deal, untouched."""
    layout = start.layout()
    as_dealt = start.deal is not None and new_game(start.rules, start.deal).layout() == layout
    return GameRecord(start.rules.name, layout, tuple(map(str, moves)), player, start.deal if as_dealt else None)


def record_from_json(content: Mapping[str, Any], path: Path) -> GameRecord:
    for field, kind in _FIELD_TYPES.items():
        if not isinstance(content.get(field), kind):
            raise InputError(f"{path} is damaged: its {field} is {brief(content.get(field))}. Restore or remake it.")
    moves = tuple(content["moves"])
    record = GameRecord(content["variant"], content["layout"], moves, content["player"], content.get("deal"))
    try:
        record.end()
    except InputError as error:
        raise InputError(f"{path} does not replay. {error}") from None
    record = dataclasses.replace(record, moves=_in_notation(moves), **origin_in(content))
    try:
        check_origin(record.copied_from, record.copied_moves, len(record.moves))
    except InputError as error:
        raise InputError(f"{path} is damaged. {error}") from None
    return record


def origin_in(content: Mapping[str, Any]) -> dict[str, Any]:
    return {field: content[field] for field in ("copied_from", "copied_moves") if field in content}


def stored_origin(fields: Mapping[str, Any], moves: int) -> dict[str, Any]:
    check_origin(fields["copied_from"], fields["copied_moves"], moves)
    return origin_in(fields) if fields["copied_from"] is not None else {}


def check_origin(name: Any, copied_moves: Any, moves: int) -> None:
    if name is not None and not (isinstance(name, str) and name and Path(name).name == name):
        raise InputError(f"copied_from must be a file's name with no folder, not {brief(name)}. Correct or remove it.")
    most = 0 if name is None else moves
    if type(copied_moves) is not int or not 0 <= copied_moves <= most:
        raise InputError(
            f"copied_moves must count moves of this record, and needs copied_from. It is {brief(copied_moves)}. "
            "Correct or remove it."
        )


def _in_notation(moves: Iterable[Any]) -> tuple[str, ...]:
    return tuple(str(Move.parse(str(move))) for move in moves)


def safe_name(text: str) -> str:
    """Text as part of a file name on any system."""
    return re.sub(r"[^A-Za-z0-9]+", "-", text)[-60:].strip("-").lower() or "unnamed"


def _claim(path: Path) -> bool:
    """Create an empty file unless one is there. Of several processes that ask for a path, only one gets it."""
    real_path(path).parent.mkdir(parents=True, exist_ok=True)
    try:
        real_path(path).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def save_as_new(save: Callable[[Path], None], paths: Iterable[Path]) -> Path:
    """Save under the first of `paths` that is free."""
    path = next(filter(_claim, paths))
    try:
        save(path)
    except BaseException:
        real_path(path).unlink()
        raise
    return path
