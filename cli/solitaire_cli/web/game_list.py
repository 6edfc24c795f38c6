"""The games in the folder, and what their mistakes add up to."""

from collections import defaultdict
from typing import Any, NamedTuple

from solitaire_cli.table.played import is_a_persons
from solitaire_cli.table.standing import Standing, standing_of
from solitaire_cli.web.folder import GameFolder
from solitaire_cli.web.views import title_of
from solitaire_env import GameRecord, InputError
from solitaire_training.coach import Review, weaknesses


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
