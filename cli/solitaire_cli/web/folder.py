"""The folder of games, which is the only place that the server reads or writes."""

import contextlib
import hashlib
import json
import os
from pathlib import Path

from solitaire_cli.table.played import PlayedTable, saved_table, usual_name
from solitaire_cli.table.save_file import names_like
from solitaire_env import GameRecord, InputError
from solitaire_env.formats import JsonFormat, check_writable, save_as_new
from solitaire_env.game import BISLEY_REFUSAL, brief, is_bisley
from solitaire_training.coach import MOST_REVIEWED_MOVES, Review

MOST_MOVES = MOST_REVIEWED_MOVES
_MOST_BYTES = 200_000  # a move takes at most 16
_MOST_OPEN = 64
_LONGEST_NAME = 240
_REVIEWS = ".reviews"
_STORED_REVIEW = JsonFormat("review of a served game", 1, most_bytes=50 * 10**6)


class NoSuchGameError(InputError):
    pass


class GameFolder:
    """A game is known by its file's name. Games stay open, so that what was taken back can be redone."""

    def __init__(self, path: Path) -> None:
        check_writable(path / "game.json")
        self.path = path
        self._open: dict[str, PlayedTable] = {}

    def holds(self, name: str) -> bool:
        """A link is not followed, as it could lead out of the folder."""
        is_plain_name = Path(name).name == name and not name.startswith(".") and name.isprintable()
        if not (is_plain_name and name.endswith(".json") and len(name.encode()) <= _LONGEST_NAME):
            return False
        return (self.path / name).is_file() and not (self.path / name).is_symlink()

    def names(self) -> list[str]:
        return sorted(path.name for path in self.path.glob("*.json") if self.holds(path.name))

    def record(self, name: str) -> GameRecord:
        if not self.holds(name):
            raise NoSuchGameError(f"There is no game called {brief(name)} in {self.path}.")
        if (self.path / name).stat().st_size > _MOST_BYTES:
            raise InputError(f"{name} is too large for a game of at most {MOST_MOVES:,} moves.")
        record = GameRecord.load(self.path / name)
        if is_bisley(record.variant):
            raise InputError(f"{name}: {BISLEY_REFUSAL}")
        return record

    def table(self, name: str) -> PlayedTable:
        """It is read anew if another program has changed the file."""
        table = self._open.pop(name, None)
        if table is None or not (self.holds(name) and table.file.is_current):
            table = saved_table(self.record(name), self.path / name)
        self._keep_open(table)
        return table

    def add(self, record: GameRecord) -> str:
        """Save a game under a free name, and return that. To ask twice gives the same file."""
        if len(record.moves) > MOST_MOVES:
            raise InputError(f"The table takes a game of at most {MOST_MOVES:,} moves.")
        paths = names_like(self.path / usual_name(record))
        while os.path.lexists(path := next(paths)):
            with contextlib.suppress(InputError):
                if self.record(path.name) == record:
                    return path.name
        return save_as_new(record.save, names_like(path)).name

    def save(self, table: PlayedTable) -> None:
        """If it fails, the game goes back to what its file holds. A continuation leaves its old name behind."""
        self._open = {name: other for name, other in self._open.items() if other is not table}
        table.save()
        self._keep_open(table)

    def review(self, record: GameRecord) -> Review | None:
        """The stored review of just these moves. One that cannot be read is made again."""
        path = self._review_path(record)
        if path is None or not path.is_file():
            return None
        try:
            return Review.from_json(_STORED_REVIEW.read(path)["review"])
        except (ValueError, KeyError, TypeError):
            return None

    def has_review(self, record: GameRecord) -> bool:
        path = self._review_path(record)
        return path is not None and path.is_file()

    def keep_review(self, record: GameRecord, review: Review) -> None:
        path = self._review_path(record)
        if path is not None:
            _STORED_REVIEW.write(path, {"review": review.as_json()}, indent=None)

    def _review_path(self, record: GameRecord) -> Path | None:
        """It does not end in .json, so that `solitaire review FOLDER` passes it by."""
        copied = [record.copied_moves] if record.copied_moves else []
        game = json.dumps([record.variant, record.layout, record.moves, *copied], sort_keys=True)
        path = self.path / _REVIEWS / f"{hashlib.sha256(game.encode()).hexdigest()[:32]}.review"
        return None if path.is_symlink() or path.parent.is_symlink() else path

    def _keep_open(self, table: PlayedTable) -> None:
        self._open[table.file.path.name] = table
        if len(self._open) > _MOST_OPEN:
            del self._open[next(iter(self._open))]
