"""Bisley's deal files and game records, in the forms that the other games have."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from solitaire_env.bisley.game import BisleyGame, game_holding
from solitaire_env.bisley.layouts import read_layout
from solitaire_env.bisley.rules import BISLEY
from solitaire_env.errors import InputError
from solitaire_env.formats.files import read_limited
from solitaire_env.formats.parsed_deal import DEAL_FORMAT, ParsedDeal, direct_foundations, source_in
from solitaire_env.formats.reading import RECORD_STAMP, errors_naming, parse_deal, text_in
from solitaire_env.formats.records import RECORD_FORMAT, check_fields
from solitaire_env.formats.writing import json_by_pile, text_by_pile
from solitaire_env.game.checks import one_of
from solitaire_env.game.layouts import FOUNDATIONS
from solitaire_env.game.notation import Move
from solitaire_env.game.rules import is_bisley

_NAMES_BISLEY = re.compile(r"\b(?:variant|game)\W{1,9}bisley\b", re.IGNORECASE)


class BisleyRecord(NamedTuple):
    start: BisleyGame
    moves: Sequence[Move] = ()
    player: str | None = None  # None for a deal file, which is no one's game

    def end(self) -> BisleyGame:
        game = self.start.copy()
        for number, move in enumerate(self.moves, 1):
            try:
                game.play(move)
            except InputError as error:
                raise InputError(f"Move {number}: {error}") from None
        return game

    def save(self, path: Path) -> None:
        about = {"variant": BISLEY.name, "deal": self.start.deal, "player": self.player}
        RECORD_FORMAT.write(path, about | {"layout": self.start.layout(), "moves": list(map(str, self.moves))}, None)


def names_bisley(path: Path) -> bool:
    """Whether this is a file that gives Bisley as its variant. A pipe is left unread."""
    return path.is_file() and bool(_NAMES_BISLEY.search(text_in(read_limited(path, RECORD_FORMAT.most_bytes))))


def read_file(path: Path) -> BisleyRecord:
    """A game record, or a deal file as a record with no moves."""
    return parse_file(read_limited(path, RECORD_FORMAT.most_bytes), path)


def parse_file(content: bytes, path: Path) -> BisleyRecord:
    text = text_in(content)
    if RECORD_STAMP.search(text):
        stored = check_fields(RECORD_FORMAT.parse(text, path), path)
        with errors_naming(path):
            return _record_from(stored)
    with errors_naming(path):
        parsed = parse_deal(content)
        layout = _layout_in(parsed)
        return BisleyRecord(game_holding(read_layout(layout, source_in(parsed)._replace(allows_unknown=False)), None))


def _record_from(stored: Any) -> BisleyRecord:
    if not is_bisley(stored["variant"]):
        raise InputError(f"it is a game of {stored['variant']}. Leave out --variant.")
    start = BisleyGame.from_layout(stored["layout"])
    if stored.get("deal") is not None:
        if BisleyGame(stored["deal"]).key() != start.key():
            raise InputError(f"the layout is not that of deal {stored['deal']}. Remove the deal number to use it.")
        start = BisleyGame(stored["deal"])
    record = BisleyRecord(start, [Move.parse(move) for move in stored["moves"]], stored["player"])
    record.end()
    return record


def _layout_in(parsed: ParsedDeal) -> dict[str, Any]:
    if all(entry.card.startswith("A") for entry in parsed.entries("foundations")):
        parsed.piles.pop("foundations", None)  # Aces need no direction
    direct_foundations(parsed, BISLEY)
    cards = {name: pile.cards for name, pile in parsed.piles.items()}
    layout: dict[str, Any] = {"tableau": [column.cards for column in parsed.columns]}
    layout["foundations"] = {direction: cards.pop(direction, []) for direction in FOUNDATIONS}
    return layout | cards | {name: setting.value for name, setting in parsed.settings.items()}


def in_form(game: BisleyGame, form: str) -> str:
    """The content of a deal file."""
    layout = game.layout()
    if one_of("format for Bisley:", form, ("text", "json")) == "json":
        return json_by_pile(DEAL_FORMAT.stamped({"variant": BISLEY.name, **layout}), "tableau") + "\n"
    columns = {f"t{index}": cards for index, cards in enumerate(layout["tableau"], 1)}
    return text_by_pile(BISLEY.name, columns | layout["foundations"]) + "\n"
