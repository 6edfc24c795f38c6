"""Open a deal file or a game record, whatever its form and encoding."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from solitaire_env.errors import InputError
from solitaire_env.families import StoredGame, rules_of
from solitaire_env.formats.files import decode_text, read_limited
from solitaire_env.formats.followed import FOLLOWED_FORMAT, FollowedGame
from solitaire_env.formats.json_forms import Node, parse_json, read_json
from solitaire_env.formats.parsed_deal import DEAL_FORMAT, ParsedDeal, bisley_game_of, game_of, rules_in
from solitaire_env.formats.records import RECORD_FORMAT, GameRecord, record_from_json
from solitaire_env.formats.text_form import check_only_titles, has_columns, read_text
from solitaire_env.game.rules import AnyRules, Rules

_JSON_START = re.compile(r"^[^\S\n]*[\[{]", re.MULTILINE)
_RECORD_STAMP = re.compile(rf'"format"\s*:\s*"{RECORD_FORMAT.stamped({})["format"]}"')
_FOLLOWED_STAMP = re.compile(rf'"format"\s*:\s*"{FOLLOWED_FORMAT.stamped({})["format"]}"')
_CODE_FENCE = re.compile(r"^```.*", re.MULTILINE)


class GameFile(NamedTuple):
    """A position from a file.

    Attributes:
        path: the file.
        game: the position; for a record, the last one. Any `??` holds a stand-in.
        unknown_line: the first line with a `??`, if any.
        record: the record, if the file is one or a followed game.
        followed: the game with its `??`, if the file is a followed game, or a deal of a game with unseen cards.
    """

    path: Path
    game: StoredGame
    unknown_line: int | None = None
    record: GameRecord | None = None
    followed: FollowedGame | None = None

    @property
    def forgotten(self) -> tuple[int, ...]:
        """The places of `??` among the drawn cards, from the bottom of the waste and on through the stock."""
        return self.followed.forgotten if self.followed else ()

    def position(self) -> StoredGame:
        """The game. It is refused if a card in plain sight has no name."""
        if self.followed and self.followed.question:
            raise InputError(f"The last card that turned up has no name yet. Give it: solitaire follow {self.path}")
        return self.game

    def fully_known(self, purpose: str) -> StoredGame:
        if self.unknown_line is not None:
            raise InputError(
                f"{self.path}, line {self.unknown_line}: ?? hides a card, and {purpose} needs every card. "
                f"Name them all, or ask for advice: solitaire hint {self.path}"
            )
        return self.game


def read_game_file(path: Path, variant: str | AnyRules | None = None) -> GameFile:
    """Read a deal, a record or a followed game. `variant` is for a file that names none."""
    rules = None if variant is None else rules_of(variant)
    return parse_game_file(read_limited(path, RECORD_FORMAT.most_bytes), path, rules)


def parse_game_file(content: bytes, path: Path, rules: AnyRules | None) -> GameFile:
    text = _text_in(content)
    if _RECORD_STAMP.search(text):
        record = record_from_json(RECORD_FORMAT.parse(text, path), path)
        return _of_variant(GameFile(path, record.end(), record=record), rules)
    if _FOLLOWED_STAMP.search(text):
        followed = FollowedGame.from_json(FOLLOWED_FORMAT.parse(text, path), path)
        unknown_line = None if followed.is_fully_known else 1
        return _of_variant(GameFile(path, followed.game, unknown_line, followed.record, followed), rules)
    with _errors_naming(path):
        parsed = _parse_deal(content)
        rules = rules_in(parsed, rules)
        if not isinstance(rules, Rules):
            return GameFile(path, bisley_game_of(parsed))
        game, layout = game_of(parsed, rules)
        unknown_line = min((entry.line for entry in parsed.unknown), default=None)
        return GameFile(path, game, unknown_line, followed=FollowedGame(game.rules, layout))


def _text_in(content: bytes) -> str:
    return _CODE_FENCE.sub("", decode_text(content))


def _parse_deal(content: bytes) -> ParsedDeal:
    if len(content) > DEAL_FORMAT.most_bytes:
        raise InputError(f"it is over {DEAL_FORMAT.most_bytes / 10**6:g} MB, the limit for a deal. Check the path.")
    text = _text_in(content)
    root = _json_in(text)
    return read_text(text) if root is None else read_json(root)


@contextlib.contextmanager
def _errors_naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        separator = "," if str(error).startswith("line") else ":"
        raise InputError(f"{path}{separator} {error}") from None


def _of_variant(file: GameFile, rules: AnyRules | None) -> GameFile:
    if rules not in (None, file.game.rules):
        raise InputError(f"{file.path} is a game of {file.game.rules.name}. Leave out --variant.")
    return file


def _json_in(text: str) -> Node | None:
    start = _JSON_START.search(text)
    if start is None or has_columns(text):
        return None
    check_only_titles(text[: start.start()])
    title_lines = text.count("\n", 0, start.start())
    return parse_json("\n" * title_lines + text[start.start() :])
