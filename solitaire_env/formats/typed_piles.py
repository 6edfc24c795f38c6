"""Read the cards of one pile as people type them: named, unseen or counted."""

import re

from solitaire_env.formats.labels import ANY_FOUNDATION, is_column
from solitaire_env.formats.parsed_deal import UNSEEN_CARD, Entry, LineError, Pile, check_size, read_entry
from solitaire_env.game.layouts import FOUNDATIONS, UNKNOWN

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
