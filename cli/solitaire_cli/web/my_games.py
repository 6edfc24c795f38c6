"""The games of the folder: which are in progress, and what they add up to."""

import functools
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from solitaire_cli.table.played import is_a_persons, is_taken_over
from solitaire_cli.web.folder import GameFolder
from solitaire_cli.web.views import title_of
from solitaire_env import Game, GameRecord, InputError
from solitaire_training.coach import Review, Standing, standing_of, weaknesses


@dataclass(frozen=True)
class Entry:
    name: str
    saved: float  # seconds since 1970
    record: GameRecord

    @functools.cached_property
    def end(self) -> Game:
        return self.record.end()

    @functools.cached_property
    def standing(self) -> Standing:
        return standing_of(self.end)


def cards_of(record: GameRecord) -> str:
    """It is the same for all games of one deal."""
    return json.dumps([record.variant, record.layout], sort_keys=True)


class GameList:
    def __init__(self, folder: GameFolder) -> None:
        self._folder = folder
        self._read: dict[str, tuple[tuple[int, int], Entry | None]] = {}

    def entries(self) -> list[Entry]:
        """The latest comes first. Files that the table cannot open are passed over."""
        found = filter(None, map(self._entry, self._folder.names()))
        return sorted(found, key=lambda entry: -entry.saved)

    def in_progress(self) -> list[Entry]:
        """A person's last try at each deal, unless it is over. The latest comes first."""
        own = [entry for entry in self.entries() if is_a_persons(entry.record)]
        last_tries: dict[str, Entry] = {}
        for entry in sorted(own, key=lambda entry: not entry.record.moves):
            last_tries.setdefault(cards_of(entry.record), entry)
        open_tries = [entry for entry in last_tries.values() if not entry.standing.is_over]
        return sorted(open_tries, key=lambda entry: -entry.saved)

    def comes_from(self, entry: Entry, name: str) -> bool:
        """Whether it is that game, or goes back to it through continuations and restarts."""
        records = {each.name: each.record for each in self.entries()}
        return name in _ancestry(entry.name, records)

    def as_json(self) -> dict[str, Any]:
        entries = self.entries()
        counted = _counted_results(entries)
        listed = [entry for entry in entries if _is_listed(entry.record)]
        reviews = {entry.name: self._folder.review(entry.record) for entry in listed}
        own_names = [entry.name for entry in listed if _has_own_mistakes(entry.record)]
        own_reviews = {name: review for name in own_names if (review := reviews[name])}
        return {
            "folder": str(self._folder.path),
            "games": [_row(entry, reviews[entry.name], entry.name in counted) for entry in listed],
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
            return Entry(name, saved, self._folder.record(name))
        except InputError:
            return None


def _is_listed(record: GameRecord) -> bool:
    """A numbered deal or a continuation is left out until a move is made in it."""
    is_only_copy = record.deal is None and record.copied_from is None
    return is_only_copy or len(record.moves) > record.copied_moves


def _has_own_mistakes(record: GameRecord) -> bool:
    """An older file of a game that was taken over does not say which moves were the agent's."""
    return is_a_persons(record) and (record.copied_from is not None or not is_taken_over(record))


def _ancestry(name: str, records: Mapping[str, GameRecord]) -> Iterator[str]:
    """This name, and then each that it came from. The last may be missing from the folder."""
    for _ in range(len(records) + 1):  # renamed files could form a circle
        yield name
        source = records[name].copied_from if name in records else None
        if source is None:
            return
        name = source


def _counted_results(entries: Sequence[Entry]) -> set[str]:
    """A game and its continuations have one result: the first that a person reached with no agent's moves."""
    continuations = {entry.name: entry.record for entry in entries if entry.record.copied_moves}
    results: dict[str, str] = {}
    for entry in sorted(entries, key=lambda entry: (entry.name in continuations, entry.saved)):
        record = entry.record
        if is_a_persons(record) and not is_taken_over(record) and _is_listed(record) and entry.standing.is_over:
            *_, first_game = _ancestry(entry.name, continuations)
            results.setdefault(first_game, entry.name)
    return set(results.values())


def _row(entry: Entry, review: Review | None, is_counted: bool) -> dict[str, Any]:
    record = entry.record
    return {
        "name": entry.name,
        "saved": entry.saved,
        "title": title_of(record),
        "player": record.player,
        "isOwn": is_a_persons(record),
        "hasOwnMistakes": _has_own_mistakes(record),
        "moves": len(record.moves),
        "copied": record.copied_moves,
        "copiedFrom": record.copied_from,
        "home": entry.end.foundation_cards,
        "result": entry.standing.ending,
        "isCounted": is_counted,
        "lost": _points_by_kind(review) if review else None,
    }


def _points_by_kind(review: Review) -> dict[str, float]:
    points: defaultdict[str, float] = defaultdict(float)
    for move in review.mistakes:
        points[str(move.kind)] += 100 * move.loss.value
    return points
