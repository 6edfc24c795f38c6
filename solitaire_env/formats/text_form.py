"""Read the text form: a line for each pile, such as `t3: ?? ?? 5C`."""

import difflib
import re
import unicodedata

from solitaire_env.errors import InputError
from solitaire_env.formats.parsed_deal import (
    LineError,
    ParsedDeal,
    Pile,
    Setting,
    check_size,
    check_version,
    read_entry,
)
from solitaire_env.game.checks import brief
from solitaire_env.game.layouts import FOUNDATIONS, UNKNOWN

BAR = "|"

_PILES = ("stock", "waste", *FOUNDATIONS)
_LABELS = ("variant", *_PILES, "redeals", "idle_redeals", "version")
_LINE = re.compile(rf"(t ?\d\d?|w|{'|'.join(_LABELS)})(?!\w)[\s,;]*([:=]?)(.*)", re.IGNORECASE)
_COMMENT = re.compile(r"^#.*|(?<=\s)#(?!#).*")
_TOKEN = re.compile(r"\?\? ?[x*\u00d7] ?(\d{1,3})(?!\w)|\||[^\s,;|]+", re.IGNORECASE)
_NO_CARD = ("-", "--", "\u2013", "\u2014", "empty", "none")
# Spreadsheets add the quotes; word processors and web pages add the characters of no width.
_NOISE = dict.fromkeys(map(ord, "\"'\u2018\u2019\u201c\u201d\u200b\u200e\u200f\u2060\ufeff\x1a"))
_PADDING = " \t,;"


def has_columns(text: str) -> bool:
    return re.search(r"^[^\w\n]{0,20}t ?\d", text, re.IGNORECASE | re.MULTILINE) is not None


def read_text(text: str) -> ParsedDeal:
    parsed = ParsedDeal(face_down_remedy=f"put {BAR} between a column's face-down and face-up cards")
    lines: dict[str, int] = {}
    for number, raw in enumerate(text.split("\n"), 1):
        line = _COMMENT.sub("", unicodedata.normalize("NFKC", raw).translate(_NOISE).strip()).strip(_PADDING)
        if not line or (not lines and _is_title(line)):
            continue
        label, value = _split(line, number)
        if label in lines:
            raise LineError(number, f"{label} is already given on line {lines[label]}. Keep one of the two.")
        lines[label] = number
        _add(parsed, label, value, number)
    if not parsed.columns:
        raise InputError("it holds no deal. Write a line for each column, such as `t2: 6C JH`, and one for the stock.")
    parsed.columns.sort(key=lambda pile: int(pile.name[1:]))
    for index, pile in enumerate(parsed.columns, 1):
        if pile.name != f"t{index}":
            raise LineError(pile.line, f"{pile.name} is here in place of t{index}. Give every column, even if empty.")
    return parsed


def _is_title(line: str) -> bool:
    """Any text above the first label, unless it may be a mistyped label, which must not be passed over."""
    if match := _LINE.fullmatch(line):
        label, colon, value = match.groups()
        is_prose = re.search(r"[a-z]{3}", value, re.IGNORECASE) is not None and value.strip(_PADDING) not in _NO_CARD
        return not colon and is_prose and label.lower() != "variant"
    return ":" not in line or _nearest_label(line) is None


def _nearest_label(line: str) -> str | None:
    return next(iter(difflib.get_close_matches(line.partition(":")[0][:30].lower(), _LABELS, 1, cutoff=0.75)), None)


def _split(line: str, number: int) -> tuple[str, str]:
    match = _LINE.fullmatch(line)
    if match is None:
        guess = f" Did you mean {near!r}?" if (near := _nearest_label(line)) else ""
        raise LineError(
            number,
            f"{brief(line, 30)} starts with no known label.{guess} Keep each pile on one line, "
            "after one of t1: t2: ... stock: waste: up: down: redeals: variant:",
        )
    label = match[1].lower()
    label = f"t{int(label[1:])}" if label.startswith("t") else {"w": "waste"}.get(label, label)
    return label, match[3].strip(_PADDING)


def _add(parsed: ParsedDeal, label: str, value: str, line: int) -> None:
    if label == "version":
        check_version(value, line)
    elif label in _PILES:
        parsed.piles[label] = _pile(label, value, line)
    elif label in _LABELS:
        parsed.settings[label] = Setting(int(value) if value.isdecimal() and len(value) < 12 else value, line)
    else:
        parsed.columns.append(_pile(label, value, line))


def _pile(name: str, value: str, line: int) -> Pile:
    tokens: list[str] = []
    for match in _TOKEN.finditer(value):
        if match[0].lower() not in _NO_CARD:
            tokens += [UNKNOWN] * int(match[1]) if match[1] else [match[0]]
        check_size(len(tokens), line, name)
    if tokens.count(BAR) > (name not in _PILES):
        raise LineError(line, f"{name} has a {BAR} too many. A column may have one, after its face-down cards.")
    pile = Pile(name, line, [read_entry(token, line, name) for token in tokens if token != BAR])
    if BAR in tokens:
        pile.face_down = tokens.index(BAR)
    elif tokens[:1] == [UNKNOWN]:
        pile.face_down = next((index for index, token in enumerate(tokens) if token != UNKNOWN), len(tokens))
    return pile
