"""What is served: the folder of games, which is the only place that is read or written, and what is on offer."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from solitaire_agents import AGENTS, load
from solitaire_cli.table.opening import file_named
from solitaire_cli.table.played import (
    PlayedTable,
    is_a_persons,
    is_saved_in_place,
    new_record,
    record_to_play,
    usual_name,
)
from solitaire_cli.table.save_file import SaveFile, names_like
from solitaire_cli.table.standing import Standing, standing_of
from solitaire_cli.web.views import title_of
from solitaire_env import VARIANTS, GameRecord, InputError
from solitaire_env.formats import JsonFormat, check_writable
from solitaire_env.game import brief
from solitaire_training.coach import MOST_REVIEWED_MOVES, Review, weaknesses

MOST_MOVES = MOST_REVIEWED_MOVES
_MOST_BYTES = 200_000  # a move takes at most 16
_MOST_OPEN = 64
_LONGEST_NAME = 240
_REVIEWS = ".reviews"
_STORED_REVIEW = JsonFormat("review of a served game", 1, most_bytes=50 * 10**6)
_USUAL_FOLDER = Path("games")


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
        return GameRecord.load(self.path / name)

    def table(self, name: str) -> PlayedTable:
        """It is read anew if another program has changed the file."""
        table = self._open.pop(name, None)
        if table is None or not (self.holds(name) and table.file.is_current):
            table = PlayedTable(self.record(name), SaveFile(self.path / name, replaces=True))
        self._keep_open(table)
        return table

    def add(self, record: GameRecord) -> str:
        """Save a new game under a free name, and return that."""
        if len(record.moves) > MOST_MOVES:
            raise InputError(f"The table takes a game of at most {MOST_MOVES:,} moves.")
        table = PlayedTable(record, SaveFile(self._free_path(usual_name(record))))
        table.save()
        self._keep_open(table)
        return table.file.path.name

    def save(self, table: PlayedTable) -> None:
        """If it fails, the game goes back to what its file holds."""
        del self._open[table.file.path.name]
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
        game = json.dumps([record.variant, record.layout, record.moves], sort_keys=True)
        path = self.path / _REVIEWS / f"{hashlib.sha256(game.encode()).hexdigest()[:32]}.review"
        return None if path.is_symlink() or path.parent.is_symlink() else path

    def _free_path(self, name: str) -> Path:
        return next(path for path in names_like(self.path / name) if not os.path.lexists(path))

    def _keep_open(self, table: PlayedTable) -> None:
        self._open[table.file.path.name] = table
        if len(self._open) > _MOST_OPEN:
            del self._open[next(iter(self._open))]


class Entry(NamedTuple):
    name: str
    saved: float  # seconds since 1970
    record: GameRecord
    standing: Standing
    home: int  # cards on the foundations


class GameList:
    def __init__(self, folder: GameFolder) -> None:
        self._folder = folder
        self._read: dict[str, tuple[tuple[int, int], Entry | None]] = {}

    def entries(self) -> list[Entry]:
        """The latest comes first. Files that are not game records are passed over."""
        found = filter(None, map(self._entry, self._folder.names()))
        return sorted(found, key=lambda entry: -entry.saved)

    def unfinished(self) -> list[Entry]:
        """A person's games that are not over. To review a game is to give it up."""
        own = [entry for entry in self.entries() if is_a_persons(entry.record)]
        return [entry for entry in own if not (entry.standing.is_over or self._folder.has_review(entry.record))]

    def as_json(self) -> dict[str, Any]:
        """A numbered deal on which no move was made is left out."""
        entries = [entry for entry in self.entries() if entry.record.moves or entry.record.deal is None]
        reviews = {entry.name: self._folder.review(entry.record) for entry in entries}
        own_names = [entry.name for entry in entries if is_a_persons(entry.record)]
        own_reviews = {name: review for name in own_names if (review := reviews[name])}
        return {
            "folder": str(self._folder.path),
            "games": [_row(entry, reviews[entry.name]) for entry in entries],
            "kinds": [weakness._asdict() for weakness in weaknesses(own_reviews)],
        }

    def _entry(self, name: str) -> Entry | None:
        """A file is read again only when it has changed."""
        try:
            status = (self._folder.path / name).stat()
        except FileNotFoundError:
            return None
        version = (status.st_mtime_ns, status.st_size)
        if name not in self._read or self._read[name][0] != version:
            self._read[name] = (version, self._read_entry(name, status.st_mtime))
        return self._read[name][1]

    def _read_entry(self, name: str, saved: float) -> Entry | None:
        try:
            record = self._folder.record(name)
        except InputError:
            return None
        end = record.end()
        return Entry(name, saved, record, standing_of(end), end.foundation_cards)


def _row(entry: Entry, review: Review | None) -> dict[str, Any]:
    if entry.standing is Standing.WON:
        result = "won"
    elif entry.standing.is_over or (review and review.ending == "lost"):
        result = "lost"
    else:
        result = "unfinished"
    return {
        "name": entry.name,
        "saved": entry.saved,
        "title": title_of(entry.record),
        "player": entry.record.player,
        "isOwn": is_a_persons(entry.record),
        "moves": len(entry.record.moves),
        "home": entry.home,
        "result": result,
        "lost": _points_by_kind(review) if review else None,
    }


def _points_by_kind(review: Review) -> dict[str, float]:
    points: defaultdict[str, float] = defaultdict(float)
    for move in review.mistakes:
        points[str(move.kind)] += 100 * move.loss.value
    return points


@dataclass(frozen=True)
class Site:
    """A page can only pick among the `agents`: it never names a path or a module to load."""

    folder: GameFolder
    games: GameList
    first_game: str | None
    variants: list[str]
    agents: dict[str, str]  # by label, the name to load


def open_site(
    target: str | None, variant: str | None, deal: int | None, folder_path: Path | None, agents: Sequence[str]
) -> Site:
    if target is None and (deal is not None or variant is not None):
        raise InputError("--deal needs a variant, and --variant a file, as in: solitaire serve gilbert --deal 17")
    file = None if target is None else file_named(target, variant, deal)
    own_file = file.path.resolve() if file and is_saved_in_place(file) else None
    if folder_path is None:
        folder_path = own_file.parent if own_file else _USUAL_FOLDER
    folder = GameFolder(folder_path)

    record = None
    if target is not None:
        record = record_to_play(file) if file else new_record(target, deal)
    variants = list(VARIANTS)
    if record and record.variant not in variants:
        variants.insert(0, record.variant)
    labels = {_label_of(agent, variants): agent for agent in agents}

    if own_file and own_file.parent == folder.path.resolve() and folder.holds(own_file.name):
        first_game: str | None = own_file.name
    else:
        first_game = folder.add(record) if record else None
    return Site(folder, GameList(folder), first_game, variants, labels | {name: name for name in AGENTS})


def _label_of(agent: str, variants: Sequence[str]) -> str:
    """An agent that plays none of the variants is refused."""
    errors = []
    for variant in variants:
        try:
            return load(agent, variant).label
        except InputError as error:
            errors.append(error)
    raise errors[0]
