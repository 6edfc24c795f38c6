"""Read and write the files that hold a game: deals, records and followed games."""

import contextlib
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from solitaire_env.errors import InputError, one_of
from solitaire_env.families import AnyGame, StoredGame, rules_of
from solitaire_env.formats.files import decode_text, read_limited
from solitaire_env.formats.followed import FOLLOWED_FORMAT, FollowedGame
from solitaire_env.formats.json_forms import SOLVITAIRE_COLUMNS, Node, parse_json, read_json
from solitaire_env.formats.parsed_deal import DEAL_FORMAT, ParsedDeal, bisley_game_of, game_of, rules_in
from solitaire_env.formats.records import RECORD_FORMAT, GameRecord, record_from_json
from solitaire_env.formats.text_form import BAR, check_only_titles, has_columns, read_text
from solitaire_env.game.game import Game, view_of
from solitaire_env.game.rules import AnyRules, Rules

# Open a deal file or a game record, whatever its form and encoding.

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


# Write a position in any of the three forms.


def in_form(game: AnyGame, form: str) -> str:
    """The content of a deal file. It names every card."""
    writers = {"text": _text, "json": _layout, "solvitaire": _solvitaire}
    return writers[one_of("format", form, writers)](game) + "\n"


def _is_new(layout: Mapping[str, Any]) -> bool:
    return layout.keys() == {"tableau", "stock"}


def _text(game: AnyGame) -> str:
    layout = game.layout()
    lines: dict[str, list[Any]] = {"version": [DEAL_FORMAT.version], "variant": [game.rules.name]}
    face_down = view_of(game).face_down if isinstance(game, Game) and not _is_new(layout) else None
    for index, cards in enumerate(layout["tableau"]):
        marked = [*cards[: face_down[index]], BAR, *cards[face_down[index] :]] if face_down else cards
        lines[f"t{index + 1}"] = marked
    lines |= {name: layout[name] for name in ("stock", "waste", "reserve") if name in layout}
    lines |= layout.get("foundations", {})
    lines |= {name: [layout[name]] for name in ("redeals", "idle_redeals") if name in layout}
    return "\n".join(" ".join([f"{label}:", *map(str, values)]) for label, values in lines.items())


def _layout(game: AnyGame) -> str:
    return _json_by_pile(DEAL_FORMAT.stamped({"variant": game.rules.name, **game.layout()}), "tableau")


def _solvitaire(game: AnyGame) -> str:
    """Solvitaire refuses keys that it does not know, so this form has no variant and no version."""
    layout = game.layout()
    if not _is_new(layout):
        raise InputError("Solvitaire's form is written only for a new deal of a game with a stock. Use text or json.")
    columns = [[card[0] + card[1].lower() for card in cards[:-1]] + cards[-1:] for cards in layout["tableau"]]
    content = {SOLVITAIRE_COLUMNS: columns, "stock": layout["stock"][::-1]}
    return _json_by_pile(content, SOLVITAIRE_COLUMNS).replace('"T', '"10')


def _json_by_pile(content: Mapping[str, Any], columns_key: str) -> str:
    """A line for each pile, so that the file is easy to edit and a line number means something."""
    values = {key: json.dumps(value) for key, value in content.items()}
    values[columns_key] = "[\n" + ",\n".join(f"    {json.dumps(cards)}" for cards in content[columns_key]) + "\n  ]"
    return "{\n" + ",\n".join(f'  "{key}": {value}' for key, value in values.items()) + "\n}"
