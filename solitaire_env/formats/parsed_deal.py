"""What a deal file says, in any form, and the checks that turn it into a game. Errors name the line."""

import itertools
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from solitaire_env.engine.records import MAX_CARDS, MAX_FACE_DOWN
from solitaire_env.errors import InputError
from solitaire_env.formats.files import JsonFormat
from solitaire_env.game.checks import brief
from solitaire_env.game.game import Game
from solitaire_env.game.notation import CARD_NAMES, CARDS, parse_card
from solitaire_env.game.rules import RANK_NAMES, Rules, get_rules

DEAL_FORMAT = JsonFormat("deal", 1)
UNKNOWN = "??"
FOUNDATIONS = ("up", "down")


class LineError(InputError):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"line {line}: {message}")


class Entry(NamedTuple):
    """A card's name or `UNKNOWN`, and where the file has it."""

    card: str
    line: int


class Setting(NamedTuple):
    value: Any
    line: int


@dataclass
class Pile:
    name: str
    line: int
    entries: list[Entry]
    face_down: int | None = None  # None where the file does not say

    @property
    def cards(self) -> list[str]:
        return [entry.card for entry in self.entries]


@dataclass
class ParsedDeal:
    face_down_remedy: str
    columns: list[Pile] = field(default_factory=list)
    piles: dict[str, Pile] = field(default_factory=dict)  # stock, waste, and the tops of up and down
    settings: dict[str, Setting] = field(default_factory=dict)  # variant, redeals and idle_redeals

    def entries(self, *names: str) -> list[Entry]:
        return [entry for name in names if name in self.piles for entry in self.piles[name].entries]

    @property
    def unknown(self) -> list[Entry]:
        piles = [*self.columns, *self.piles.values()]
        return [entry for pile in piles for entry in pile.entries if entry.card == UNKNOWN]

    @property
    def has_dealt_shape(self) -> bool:
        return all(len(pile.entries) == size for size, pile in enumerate(self.columns, 1))

    @property
    def redealt(self) -> bool:
        return "redeals" in self.settings and bool(self.settings["redeals"].value)

    @property
    def looks_new(self) -> bool:
        """Whether nothing in the file speaks of a game in progress."""
        marked = any(pile.face_down is not None for pile in self.columns)
        return not (marked or self.redealt or self.entries("waste", *FOUNDATIONS))


def read_entry(text: Any, line: int, place: str) -> Entry:
    try:
        return Entry(UNKNOWN if text == UNKNOWN else CARD_NAMES[parse_card(text)], line)
    except InputError as error:
        raise LineError(line, f"in {place}, {error}.") from None


def check_size(count: int, line: int, place: str) -> None:
    if count > MAX_CARDS:
        raise LineError(line, f"{place} has {count:,} entries, and no game has more than {MAX_CARDS} cards.")


def check_version(version: Any, line: int) -> None:
    if str(version) != str(DEAL_FORMAT.version):
        raise LineError(
            line,
            f"the format version is {brief(version)}, and this release reads version {DEAL_FORMAT.version}. "
            "Upgrade solitaire-env.",
        )


def game_of(parsed: ParsedDeal, variant: str | Rules | None) -> Game:
    """Each `??` becomes one of the cards that the file does not name."""
    rules = _rules_of(parsed, variant)
    _check_places(parsed, rules)
    missing = iter(_missing_cards(parsed, rules))
    face_down = _face_down_counts(parsed)
    _check_seen_cards_are_named(parsed)

    def filled(entries: list[Entry]) -> list[str]:
        return [next(missing) if entry.card == UNKNOWN else entry.card for entry in entries]

    layout = {
        "tableau": [filled(pile.entries) for pile in parsed.columns],
        "face_down": face_down,
        "stock": filled(parsed.entries("stock")),
        "waste": filled(parsed.entries("waste")),
        "foundations": {direction: filled(parsed.entries(direction)) for direction in FOUNDATIONS},
    }
    return Game.from_layout(rules, layout | _redeals(parsed, rules))


def _rules_of(parsed: ParsedDeal, variant: str | Rules | None) -> Rules:
    asked = None if variant is None else get_rules(variant)
    if "variant" not in parsed.settings:
        if asked is None:
            raise InputError("it does not name its variant. Add an option such as --variant klondike.")
        return asked
    name, line = parsed.settings["variant"]
    try:
        stated = get_rules(name)
    except InputError as error:
        raise LineError(line, str(error)) from None
    if asked not in (None, stated):
        raise LineError(line, f"the file is for {stated.name}, but --variant asks for another game. Change one.")
    return stated


def _check_places(parsed: ParsedDeal, rules: Rules) -> None:
    if len(parsed.columns) != rules.columns:
        line = parsed.columns[: rules.columns + 1][-1].line if parsed.columns else 1
        raise LineError(
            line,
            f"{rules.name} has {rules.columns} columns, but the file has {len(parsed.columns)}. "
            "Check the variant, and give empty columns too.",
        )
    if "stock" not in parsed.piles:
        raise LineError(parsed.columns[-1].line, "no stock follows the columns. Give it even if it is empty.")
    for direction, most in (("up", rules.decks), ("down", int(rules.two_way))):
        suits = Counter[str]()
        for card, line in parsed.entries(direction):
            if card == UNKNOWN or most == 0:
                reason = "its cards have been seen" if most else f"{rules.name} has no King-down foundations"
                raise LineError(line, f"{card} cannot be in {direction}: {reason}.")
            suits[card[1]] += 1
            if suits[card[1]] > most:
                raise LineError(line, f"{card} is one too many of its suit in {direction}. Name only each pile's top.")


def _named_cards(parsed: ParsedDeal) -> list[tuple[int, str, str]]:
    """The line, place and name of every card that the file accounts for, in the file's order."""
    named = []
    for pile in [*parsed.columns, *parsed.piles.values()]:
        for card, line in pile.entries:
            if pile.name in FOUNDATIONS:
                order = RANK_NAMES if pile.name == "up" else RANK_NAMES[::-1]
                named += [(line, pile.name, rank + card[1]) for rank in order[: order.index(card[0]) + 1]]
            elif card != UNKNOWN:
                named.append((line, pile.name, card))
    return sorted(named, key=lambda each: each[0])


def _missing_cards(parsed: ParsedDeal, rules: Rules) -> list[str]:
    named, unknown = _named_cards(parsed), parsed.unknown
    missing = list((Counter(dict.fromkeys(CARD_NAMES, rules.decks)) - Counter(card for *_, card in named)).elements())
    lacks = f"{' '.join(missing[:12])}{' ...' * (len(missing) > 12)} {'is' if len(missing) == 1 else 'are'} missing."
    places: dict[str, list[str]] = {}
    for line, place, card in named:
        if len(earlier := places.setdefault(card, [])) == rules.decks:
            also = f" {lacks}" if missing and not unknown else ""
            raise LineError(line, f"{card} in {place} is one too many: it is already in {' and '.join(earlier)}.{also}")
        earlier.append(f"{place} (line {line})")
    if parsed.looks_new:
        _check_dealt_sizes(parsed, rules, f" {lacks}" if missing and not unknown else "")
    if len(unknown) != len(missing):
        if not unknown:
            raise LineError(parsed.piles["stock"].line, f"{lacks} Add each where it lies, or ?? if it is unseen.")
        raise LineError(
            unknown[-1].line,
            f"the file has ?? {len(unknown)} times, but leaves {len(missing)} cards unnamed. "
            "Count the stock and the face-down cards again, and check the waste and the foundations.",
        )
    return missing


def _check_dealt_sizes(parsed: ParsedDeal, rules: Rules, lacks: str) -> None:
    for size, pile in [*enumerate(parsed.columns, 1), (rules.stock_size, parsed.piles["stock"])]:
        if len(pile.entries) != size:
            remedy = lacks or f" For a position in mid-game, {parsed.face_down_remedy}."
            count = f"{len(pile.entries)} card{'s' * (len(pile.entries) != 1)}"
            raise LineError(pile.line, f"{pile.name} has {count}, and a new deal has {size} there.{remedy}")


def _face_down_counts(parsed: ParsedDeal) -> list[int]:
    unmarked = all(pile.face_down is None for pile in parsed.columns)
    if unmarked and parsed.has_dealt_shape and not parsed.entries(*FOUNDATIONS):
        for index, pile in enumerate(parsed.columns):
            pile.face_down = index
    for pile in parsed.columns:
        _check_column(pile, parsed.face_down_remedy)
    return [pile.face_down or 0 for pile in parsed.columns]


def _check_column(pile: Pile, remedy: str) -> None:
    face_down = pile.face_down or 0
    if face_down and face_down >= len(pile.entries):
        raise LineError(pile.line, f"{pile.name} has no face-up card. A column's last card is face up: name it.")
    if face_down > MAX_FACE_DOWN:
        raise LineError(pile.line, f"{pile.name} has {face_down} cards face down, and the limit is {MAX_FACE_DOWN}.")
    run = pile.entries[face_down:]
    for card, line in run:
        if card == UNKNOWN:
            raise LineError(line, f"?? lies face up in {pile.name}. Name it, or {remedy}.")
    for (parent, _), (child, line) in itertools.pairwise(run):
        if CARDS[parent] // 4 != CARDS[child] // 4 + 1 or (parent[1] in "DH") == (child[1] in "DH"):
            raise LineError(line, f"{child} cannot lie face up on {parent} in {pile.name}. Check both, or {remedy}.")


def _check_seen_cards_are_named(parsed: ParsedDeal) -> None:
    for place in ("waste", "stock") if parsed.redealt else ("waste",):
        for card, line in parsed.entries(place):
            if card == UNKNOWN:
                raise LineError(line, f"?? cannot be in the {place}, whose cards have all been drawn. Name the card.")


def _redeals(parsed: ParsedDeal, rules: Rules) -> dict[str, int]:
    counts, most = {}, 10**9 if rules.passes is None else rules.passes - 1
    for name in ("redeals", "idle_redeals"):
        count, line = parsed.settings.get(name, Setting(0, 1))
        if type(count) is not int or not 0 <= count <= most:
            raise LineError(line, f"{name} must be a whole number from 0 to {most:,}, not {brief(count)}.")
        counts[name] = most = count
    return counts
