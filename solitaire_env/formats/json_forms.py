"""Read the two JSON forms: a layout, and Solvitaire's, which lonelybot also writes."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from solitaire_env.errors import InputError, brief, one_of
from solitaire_env.formats.files import MAX_DEPTH, json_fault
from solitaire_env.formats.parsed_deal import (
    DEAL_FORMAT,
    Entry,
    LineError,
    ParsedDeal,
    Pile,
    Setting,
    check_size,
    check_version,
    read_entry,
)
from solitaire_env.game.layouts import FOUNDATIONS, MID_GAME_KEYS
from solitaire_env.game.rules import RANK_NAMES

SOLVITAIRE_COLUMNS = "tableau piles"

_SETTINGS = ("variant", "redeals", "idle_redeals")
_LAYOUT_KEYS = ("tableau", "stock", "face_down", "waste", "foundations", "reserve", *_SETTINGS, "format", "version")
_SOLVITAIRE_KEYS = (SOLVITAIRE_COLUMNS, "stock", "waste", "foundations", "foundation", "variant")
# A string's closing quote is optional, so that a broken file is still scanned only once.
_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?|[\[\]{}\n]|[^\s"\[\]{},:]+')
_NUMBERED_RANK = re.compile(r"^1[123]?(?=\D$)")


class Node(NamedTuple):
    """A JSON value with its line. Lists and objects hold nodes."""

    value: Any
    line: int


class _Members(list[tuple[str, Any]]):
    """An object's members in order, so that a repeated key is not lost."""


def parse_json(text: str) -> Node:
    lines = iter(_token_lines(text))
    try:
        content = json.loads(text, object_pairs_hook=_Members, parse_int=lambda digits: int(digits[:40]))
    except json.JSONDecodeError as error:
        raise LineError(error.lineno, json_fault(error)) from None
    return _with_lines(content, lines)


def _token_lines(text: str) -> list[int]:
    """The line on which each key and value starts. Deep nesting is refused before anything recurses into it."""
    lines = []
    line = 1
    depth = 0
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token == "\n":
            line += 1
        elif token in ("[", "{"):
            depth += 1
        elif token in ("]", "}"):
            depth -= 1
        if depth > MAX_DEPTH:
            raise LineError(line, f"brackets are nested over {MAX_DEPTH} deep, as in no deal. Check the path.")
        if token not in ("\n", "]", "}"):
            lines.append(line)
    return lines


def _with_lines(value: Any, lines: Iterator[int]) -> Node:
    line = next(lines)
    if isinstance(value, _Members):
        members: dict[str, Node] = {}
        for key, member in value:
            key_line = next(lines)
            if key in members:
                raise LineError(key_line, f"{brief(key)} is already given on line {members[key].line}. Keep one.")
            members[key] = _with_lines(member, lines)
        return Node(members, line)
    return Node([_with_lines(item, lines) for item in value] if isinstance(value, list) else value, line)


def plain(node: Node) -> Any:
    if isinstance(node.value, dict):
        return {key: plain(member) for key, member in node.value.items()}
    return list(map(plain, node.value)) if isinstance(node.value, list) else node.value


def read_json(root: Node) -> ParsedDeal:
    if not isinstance(root.value, dict):
        raise LineError(root.line, 'a deal in JSON is an object: {"tableau": [...], "stock": [...]}.')
    parsed = _read_solvitaire(root) if SOLVITAIRE_COLUMNS in root.value else _read_layout(root)
    for key, node in root.value.items():
        if key in _SETTINGS and node.value is not None:
            parsed.settings[key] = Setting(plain(node), node.line)
    return parsed


def _members(node: Node, what: str, keys: Collection[str]) -> dict[str, Node]:
    if not isinstance(node.value, dict):
        raise LineError(node.line, f"{what} must be an object with keys among {', '.join(keys)}.")
    for key, member in node.value.items():
        try:
            one_of("key", key[:100], keys)
        except InputError as error:
            raise LineError(member.line, str(error)) from None
    return {key: member for key, member in node.value.items() if member.value is not None}


def _items(node: Node, what: str) -> list[Node]:
    if not isinstance(node.value, list):
        raise LineError(node.line, f"{what} must be a list, not {brief(plain(node))}.")
    check_size(len(node.value), node.line, what)
    return node.value


def _pile(node: Node, name: str) -> Pile:
    return Pile(name, node.line, [read_entry(plain(item), item.line, name) for item in _items(node, name)])


def _read_layout(root: Node) -> ParsedDeal:
    kind = root.value.get("format")
    if kind is not None and kind.value != DEAL_FORMAT.stamped({})["format"]:
        raise LineError(kind.line, f"its format is {brief(plain(kind))}, not a deal or a game record. Check the path.")
    if "version" in root.value:
        check_version(plain(root.value["version"]), root.value["version"].line)
    members = _members(root, "A deal", _LAYOUT_KEYS)
    if "tableau" not in members:
        raise LineError(root.line, 'there is no "tableau". Give it as a list of columns, each from bottom to top.')
    parsed = ParsedDeal(face_down_remedy='give "face_down", a count for each column')
    parsed.columns = [_pile(node, f"t{index}") for index, node in enumerate(_items(members["tableau"], "tableau"), 1)]
    tops = _members(members["foundations"], "foundations", FOUNDATIONS) if "foundations" in members else {}
    piles = {name: members[name] for name in ("stock", "waste", "reserve") if name in members}
    parsed.piles = {name: _pile(node, name) for name, node in (piles | tops).items()}
    if "face_down" in members:
        counts = members["face_down"]
        parsed.settings["face_down"] = Setting(list(map(plain, _items(counts, "face_down"))), counts.line)
    elif not members.keys().isdisjoint(MID_GAME_KEYS):  # as `Game.from_layout` reads it
        for pile in parsed.columns:
            pile.face_down = max(len(pile.entries) - 1, 0)
    return parsed


def _read_solvitaire(root: Node) -> ParsedDeal:
    members = _members(root, "A deal", _SOLVITAIRE_KEYS)
    nothing = Node([], root.line)
    parsed = ParsedDeal(
        face_down_remedy="write the suits of face-down cards in lower case, and the others in upper case"
    )
    columns = [_as_list(node) for node in _items(root.value[SOLVITAIRE_COLUMNS], SOLVITAIRE_COLUMNS)]
    parsed.columns = [_solvitaire_pile(node, f"t{index}") for index, node in enumerate(columns, 1)]
    for name in ("stock", "waste"):
        parsed.piles[name] = _solvitaire_pile(_as_list(members.get(name, nothing)), name)
    parsed.piles["stock"].entries.reverse()
    if "foundation" in members and "foundations" in members:
        raise LineError(members["foundation"].line, 'both "foundation" and "foundations" are given. Keep one.')
    parsed.piles["up"] = _tops(members.get("foundations") or members.get("foundation") or nothing)
    _mark_by_case(parsed, [[card.value.strip()[-1].islower() for card in column.value] for column in columns])
    return parsed


def _as_list(node: Node) -> Node:
    """A pile as a list of cards. Solvitaire writes an empty one as "", or as [""]."""
    is_empty = plain(node) in ("", [""])
    return Node([], node.line) if is_empty else node


def _solvitaire_pile(node: Node, name: str) -> Pile:
    cards = [_with_lettered_rank(card) for card in _items(node, name)]
    return _pile(Node(cards, node.line), name)


def _with_lettered_rank(card: Node) -> Node:
    """Solvitaire also takes the ranks 1, 11, 12 and 13."""
    if not isinstance(card.value, str):
        return card
    return Node(_NUMBERED_RANK.sub(lambda rank: RANK_NAMES[int(rank[0]) - 1], card.value), card.line)


def _tops(node: Node) -> Pile:
    """The foundations' top cards. The file gives all their cards, in one list or in a list for each pile."""
    cards: list[Node] = []
    for item in map(_as_list, _items(_as_list(node), "foundations")):
        cards += item.value if isinstance(item.value, list) else [item]
    entries = _solvitaire_pile(Node(cards, node.line), "the foundations").entries
    tops: list[Entry] = []
    for entry in sorted(entries, key=lambda each: RANK_NAMES.find(each.card[0])):
        if entry.card[0] not in "A?":
            under = RANK_NAMES[RANK_NAMES.index(entry.card[0]) - 1] + entry.card[1]
            covered = next((top for top in tops if top.card == under), None)
            if covered is None:
                fault = f"{entry.card} has no {under} under it. List every card of a foundation, from its Ace up."
                raise LineError(entry.line, fault)
            tops.remove(covered)
        tops.append(entry)
    return Pile("up", node.line, tops)


def _mark_by_case(parsed: ParsedDeal, lower_case: list[list[bool]]) -> None:
    if len({lower for column in lower_case for lower in column}) < 2 and parsed.has_dealt_shape:
        return  # one case throughout says nothing of which cards are face down
    for pile, column in zip(parsed.columns, lower_case, strict=True):
        pile.face_down = column.index(False) if False in column else len(column)
        if True in column[pile.face_down :]:
            card, line = pile.entries[column.index(True, pile.face_down)]
            raise LineError(line, f"{card} in {pile.name} has a lower-case suit, so it is face down on a face-up card.")
