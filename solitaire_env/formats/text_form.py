"""Read the text form: a line for each pile, such as `t3: ?? ?? 5C`. PySolFC's boards leave the columns unlabelled."""

import re
from collections.abc import Iterator

from solitaire_env.errors import InputError
from solitaire_env.formats.labels import (
    ANY_FOUNDATION,
    ORDINALS,
    RULES,
    TALON,
    Labelled,
    is_column,
    is_title,
    nearest_label,
    split_label,
    without_noise,
)
from solitaire_env.formats.parsed_deal import LineError, ParsedDeal, Pile, Setting, check_version
from solitaire_env.formats.typed_piles import BAR, read_pile
from solitaire_env.game.checks import brief
from solitaire_env.game.layouts import FOUNDATIONS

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
