"""Read the text form of a deal: its labels, its piles and its lines."""

import difflib
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from solitaire_env.errors import InputError, brief
from solitaire_env.formats.parsed_deal import (
    UNSEEN_CARD,
    Entry,
    LineError,
    ParsedDeal,
    Pile,
    Setting,
    check_size,
    check_version,
    read_entry,
)
from solitaire_env.game.layouts import FOUNDATIONS, UNKNOWN
from solitaire_env.game.rules import VARIANTS

# The labels that start the lines of the text form, and how to tell a title from a setting.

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


# Read the cards of one pile as people type them: named, unseen or counted.

BAR = "|"

_TIMES = r" ?[x*\u00d7] ?"
_COUNT = r"(\d{1,9})"
_HIDDEN = r"(?:cards?|unseen|unknown|hidden|covered|face[ -]?down|down|left|remaining)"
_COUNTED = (
    rf"(?:{UNSEEN_CARD})(?:{_TIMES}{_COUNT}| ?\({_COUNT}\))",  # ?? x21, ?? (21)
    rf"{_COUNT}(?:{_TIMES}| ?(?=\?))(?:{UNSEEN_CARD})",  # 21 x ??, 21 ??
    rf"[x\u00d7]{_COUNT}",
    rf"[(\[]{_COUNT}(?: {_HIDDEN})*[)\]]",
    rf"{_COUNT}(?: {_HIDDEN})+",
)
_TOKEN = re.compile(rf"(?:{'|'.join(_COUNTED)})(?![^ |+])(?: ?\+)?|\||[^ |]+", re.IGNORECASE)
_NO_CARD = re.compile(r"-{1,2}|[\u2013\u2014]|0|\(?(?:empty|none)\)?", re.IGNORECASE)
_FOUNDATION_TOP = re.compile(r"([CDHS])-(\w\w?)", re.IGNORECASE)  # PySolFC's H-5; H-0 is an empty one
_FACE_DOWN = re.compile(r"<(.+)>")


def read_pile(name: str, value: str, line: int) -> Pile:
    if name in ("stock", "waste") and value.isdecimal():  # a bare count of unseen cards
        value = f"({value})"
    tokens = _tokens(name, value, line)
    most_bars = 1 if is_column(name) else 0
    if tokens.count(BAR) > most_bars:
        raise LineError(line, f"{name} has a {BAR} too many. A column may have one, after its face-down cards.")
    cards = [token for token in tokens if token != BAR]
    pile = Pile(name, line, [_entry(token, line, name) for token in cards])
    if is_column(name):
        pile.face_down = _face_down(pile, cards, tokens.index(BAR) if BAR in tokens else None)
    return pile


def _tokens(name: str, value: str, line: int) -> list[str]:
    tokens: list[str] = []
    for match in _TOKEN.finditer(re.sub(r"[\s,;]+", " ", value)):
        count = next(filter(None, match.groups()), None)
        top = _FOUNDATION_TOP.fullmatch(match[0])
        if count:
            check_size(int(count), line, name)
            tokens += [UNKNOWN] * int(count)
        elif top and name in (*FOUNDATIONS, ANY_FOUNDATION):
            suit, rank = top.groups()
            if rank != "0":
                tokens.append(rank + suit)
        elif not _NO_CARD.fullmatch(match[0]):
            tokens.append(match[0])
        check_size(len(tokens), line, name)
    return tokens


def _entry(token: str, line: int, name: str) -> Entry:
    if re.fullmatch(r"\d{1,3}", token):
        raise LineError(
            line,
            f"{token} in {name} may be a count of cards, or a rank that lacks its suit. "
            f"Write ?? x{token} for unseen cards, and a card with no space in it, such as 7H.",
        )
    if re.fullmatch(r"[?#xX*]{3,20}", token):
        raise LineError(line, f"{token} in {name} may be one unseen card or several. Write ?? for each, with spaces.")
    return read_entry(_FACE_DOWN.sub(r"\1", token[:100]), line, name)


def _face_down(pile: Pile, cards: list[str], bar: int | None) -> int | None:
    """The cards before the bar, or else the leading ones that are unseen or in angle brackets."""
    marked = [bool(_FACE_DOWN.fullmatch(card)) for card in cards]
    hidden = [mark or card == UNKNOWN for mark, card in zip(marked, pile.cards, strict=True)]
    count = [*hidden, False].index(False) if bar is None else bar
    if True in marked[count:]:
        card = cards[marked.index(True, count)]
        raise LineError(pile.line, f"{card} in {pile.name} is marked face down, but lies among the face-up cards.")
    return count if count or bar is not None else None


# Read the text form: a line for each pile, such as `t3: ?? ?? 5C`. PySolFC's boards leave the columns unlabelled.

_PILES = ("stock", "waste", "reserve", *FOUNDATIONS)
_PASS = re.compile(r"(\d{1,9})(?:st|nd|rd|th)?(?: ?(?:of|/) ?(\d{1,9}))?")
_HASHES_AS_CARDS = re.compile(r"(?:#\s+)+(?:(?:10|[2-9ATJQK])\S\s*)+", re.IGNORECASE)
_MOST_LINES = 10_000
_REMARK = "If it is only a remark, put # before it."


def has_columns(text: str) -> bool:
    """Whether the text is in this form, though a title in it may start as JSON does."""
    labels = _labels(text)
    return "t2" in labels or TALON in labels


def check_only_titles(text: str) -> None:
    """Refuse any line above a deal in JSON that may be meant as a setting."""
    for number, line, _ in _lines(text):
        if not is_title(line):
            raise LineError(number, f"{brief(line, 30)} looks like a setting, but is outside the JSON. {_REMARK}")


def read_text(text: str) -> ParsedDeal:
    parsed = ParsedDeal(face_down_remedy=f"put {BAR} between a column's face-down and face-up cards")
    lines: dict[str, int] = {}
    for number, labelled in _labelled_lines(text):
        label = "stock" if labelled.label == TALON else labelled.label
        if label in lines and label != ANY_FOUNDATION:
            note = " A talon is read as the stock; the drawn cards go after waste:" if label == "stock" else ""
            raise LineError(number, f"{label} is already given on line {lines[label]}. Keep one of the two.{note}")
        lines[label] = number
        _add(parsed, labelled._replace(label=label), number)
    if not parsed.columns:
        raise InputError("it holds no deal. Write a line for each column, such as `t2: 6C JH`, and one for the stock.")
    parsed.columns.sort(key=lambda pile: int(pile.name[1:]))
    for index, pile in enumerate(parsed.columns, 1):
        if pile.name != f"t{index}":
            raise LineError(pile.line, f"{pile.name} is here in place of t{index}. Give every column, even if empty.")
    return parsed


def _lines(text: str) -> Iterator[tuple[int, str, str]]:
    """The number, content and comment of each line that has content."""
    for number, raw in enumerate(text.rstrip().split("\n"), 1):
        if number > _MOST_LINES:
            raise InputError(f"it has over {_MOST_LINES:,} lines, as no deal does. Check the path.")
        line, comment = without_noise(raw)
        if line:
            yield number, line, comment


def _labels(text: str) -> set[str]:
    labels = set()
    for _, line, _ in _lines(text):
        labelled = split_label(line)
        if labelled and not is_title(line):
            labels.add(labelled.label)
    return labels


def _labelled_lines(text: str) -> Iterator[tuple[int, Labelled]]:
    """Titles are passed over. Where no column has a label, each line of bare cards is the next column."""
    is_board = not any(map(is_column, _labels(text)))
    columns = 0
    begun = False
    for number, line, comment in _lines(text):
        labelled = split_label(line)
        if not begun and is_title(line):
            continue
        if labelled is None and is_board and re.match(r"[:<?|-]|(10|\w)\S(?!\w)", line):
            columns += 1
            labelled = Labelled(f"t{columns}", line.removeprefix(":"), has_colon=False)
        if labelled is None:
            near = nearest_label(line)
            guess = f" Did you mean {near!r}?" if near else ""
            raise LineError(
                number,
                f"{brief(line, 30)} starts with no known label.{guess} Keep each pile or setting on one line, after "
                f"one of t1: t2: ... stock: waste: up: down: reserve: pass: redeals: variant: {_REMARK}",
            )
        if not labelled.value and _HASHES_AS_CARDS.fullmatch(comment):
            raise LineError(number, "# may start a comment or be an unseen card. Write ?? for the card, or - for none.")
        begun = True
        yield number, labelled


def _add(parsed: ParsedDeal, labelled: Labelled, line: int) -> None:
    label, value, _ = labelled
    if is_column(label):
        parsed.columns.append(read_pile(label, value, line))
    elif label in _PILES:
        parsed.piles[label] = read_pile(label, value, line)
    elif label == ANY_FOUNDATION:
        parsed.piles.setdefault(label, Pile(label, line, [])).entries += read_pile(label, value, line).entries
    elif label == "version":
        check_version(_number(value), line)
    elif label == "pass":
        parsed.settings[label] = Setting(_pass(value, line), line)
    elif label in RULES:
        other = " For the pass that the game is in, write pass: 2." if label == "passes" else ""
        raise LineError(
            line,
            f"{label} is a rule, and rules belong to the variant, as in `variant: klondike:draw=1,passes=3`.{other} "
            f"{_REMARK}",
        )
    else:
        parsed.settings[label] = Setting(_number(value), line)


def _number(value: str) -> int | str:
    return int(value) if value.isdecimal() and len(value) < 12 else value


def _pass(value: str, line: int) -> tuple[int, int | None]:
    """The pass that the game is in, and the number of passes if the line gives it."""
    word, space, rest = value.lower().partition(" ")
    if word in ORDINALS:
        word = str(ORDINALS.index(word) + 1)
    match = _PASS.fullmatch(word + space + rest)
    if match is None or not int(match[1]):
        raise LineError(line, f"{brief(value, 30)} is no pass. They count from 1: write pass: 2, or pass: 2 of 2.")
    return int(match[1]), int(match[2]) if match[2] else None
