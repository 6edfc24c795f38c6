"""The labels that start the lines of the text form, and how to tell a title from a setting."""

import difflib
import re
import unicodedata
from typing import NamedTuple

from solitaire_env.game.rules import VARIANTS

COLUMN = "column"
ANY_FOUNDATION = "foundations"
TALON = "talon"
RULES = ("passes", "draw", "decks", "columns", "fill", "two_way", "slide")
ORDINALS = ("first", "second", "third", "fourth", "fifth")

_VARIANT = "|".join([*VARIANTS, "bisley"])
_FOUNDATION = r"(?:foundations?|founds?|home)"
_NUMBER = r"(?: ?\d(?= ?[:=]))?"
_BARE_COLUMN = r"\d\d?(?![:.]\d+\b)(?: ?(?=:)|[.)])"  # not a time or a date
# Of two spellings that start alike, the longer comes first.
_SPELLINGS = {
    COLUMN: rf"(?:t|c|col\.?|column|pile|stack|row|tableau(?: pile| column)?)[ _-]?\d\d?|{_BARE_COLUMN}",
    "stock": r"stock(?: ?pile)?|draw pile|deck|hand",
    TALON: r"talon",
    "waste": r"(?:waste|discards?)(?: ?pile)?|w",
    "reserve": r"reserve(?: ?pile)?|r",
    "up": rf"{_FOUNDATION} \(?up\)?|up(?: {_FOUNDATION})?",
    "down": rf"{_FOUNDATION} \(?down\)?|down(?: {_FOUNDATION})?",
    ANY_FOUNDATION: rf"(?:{_FOUNDATION}(?: piles?)?|f){_NUMBER}",
    "pass": r"pass|round",
    "redeals": r"redeals",
    "idle_redeals": r"idle[ _-]redeals",
    "variant": rf"variant|game(?=[\s,;:=]*(?:{_VARIANT})(?::\S+)?$)",
    "version": r"version",
    **{rule: rule for rule in RULES},
}
_GROUPS = "|".join(f"(?P<{label}>{spelling})" for label, spelling in _SPELLINGS.items())
_LINE = re.compile(rf"(?:{_GROUPS})(?:(?<=[.)])|(?!\w))[\s,;]*([:=]?)(.*)", re.IGNORECASE)
_BULLET = re.compile(r"^[-*>\u2022] +(?=\w[^:]*:)")
_COMMENT = re.compile(r"^#.*|(?<=\s)#(?!#).*")
# Spreadsheets add the quotes; word processors and web pages add the characters of no width.
_NOISE = dict.fromkeys(map(ord, "\"'\u2018\u2019\u201c\u201d\u200b\u200e\u200f\u2060\ufeff\x1a"))
_PADDING = " \t,;"

_TERM = re.compile(
    r"\b(?:pass(?:es)?|re-?deal\w*|rounds?|(?:re)?cycles?|draws?|decks?|stock|waste|talon|foundations?|variant|rules?)\b"
)
_AMOUNT = rf"(?:\d{{1,3}}(?:st|nd|rd|th)?|{'|'.join(ORDINALS)}|last|final|one|two|three|once|twice|no|unlimited)"
_TERM_WITH_AMOUNT = re.compile(rf"{_TERM.pattern}\W+(?:\w+\W+)?{_AMOUNT}\b|\b{_AMOUNT}\W+(?:card )?{_TERM.pattern}")
_VALUE = re.compile(rf"{_AMOUNT}(?: ?(?:of|/) ?\d+)?|yes|true|false|{_VARIANT}")
_CARD = re.compile(r"(?:10|[2-9atjqk])[cdhs\u2660-\u2667\u2764]\W*|\?+")
_LONGEST_TITLE = 1000  # no more of a line is searched


class Labelled(NamedTuple):
    label: str  # one of the usual spellings, such as "stock" or "t3"
    value: str
    has_colon: bool


def is_column(label: str) -> bool:
    return label[1:].isdecimal()


def without_noise(raw: str) -> tuple[str, str]:
    """A line's content, and its comment."""
    line = re.sub(" +", " ", unicodedata.normalize("NFKC", raw).translate(_NOISE)).strip()
    comment = _COMMENT.search(line)
    end = comment.start() if comment else len(line)
    return _BULLET.sub("", line[:end].strip(_PADDING)), line[end:]


def split_label(line: str) -> Labelled | None:
    match = _LINE.fullmatch(line)
    if match is None:
        return None
    label = next(label for label in _SPELLINGS if match[label] is not None)
    if label == COLUMN:
        label = "t" + str(int(re.sub(r"\D", "", match[COLUMN])))
    *_, colon, value = match.groups()
    return Labelled(label, value.strip(_PADDING), bool(colon))


def nearest_label(line: str) -> str | None:
    start = re.sub(r"[\d:=].*", "", line[:30].lower()).strip()
    return next(iter(difflib.get_close_matches(start, [*_SPELLINGS], 1, cutoff=0.75)), None)


def is_title(line: str) -> bool:
    """Whether a line above the deal is mere prose. One that may say something about the game is not."""
    text = line[:_LONGEST_TITLE].lower()
    name, colon, value = (part.strip(_PADDING + "[]()") for part in text.replace("=", ":").partition(":"))
    if _TERM_WITH_AMOUNT.search(text) or _only_cards(value if colon else name):
        return False
    if labelled := split_label(text):
        is_prose = re.search(r"[a-z]{3}", labelled.value) and not re.search(r"\b(empty|none)\b|\?\?", labelled.value)
        return bool(is_prose) and not labelled.has_colon and labelled.label != "variant"
    if colon:
        names_setting = _TERM.search(name) or nearest_label(name)
        gives_value = _VALUE.fullmatch(value) and name[-1:].isalpha()
        return not (names_setting or gives_value)
    return not (nearest_label(text) and re.fullmatch(r"\D+\d\d?", text))


def _only_cards(text: str) -> bool:
    words = re.findall(r"[^\s,;<>|]+", text)
    return bool(words) and all(map(_CARD.fullmatch, words))
