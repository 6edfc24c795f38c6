"""What a deal file says, in any form, and the game that it stands for. Errors name the line."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from solitaire_env.bisley import game as bisley_game
from solitaire_env.bisley.rules import BISLEY
from solitaire_env.engine.records import MAX_CARDS
from solitaire_env.errors import InputError
from solitaire_env.families import rules_of
from solitaire_env.formats.files import JsonFormat
from solitaire_env.game.game import Game, game_holding
from solitaire_env.game.layouts import FOUNDATIONS, UNKNOWN, Source, read_layout
from solitaire_env.game.notation import CARD_NAMES, parse_card
from solitaire_env.game.rules import AnyRules, Rules

DEAL_FORMAT = JsonFormat("deal", 1)
UNSEEN_CARD = r"\?\??|[xX][xX]?|##|\*\*?|__|\[\??\]|\u2591\u2591|\U0001f0a0"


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
    piles: dict[str, Pile] = field(default_factory=dict)  # by label. Of foundations, only the tops
    settings: dict[str, Setting] = field(default_factory=dict)  # variant, face_down, pass, redeals and idle_redeals

    def entries(self, *names: str) -> list[Entry]:
        return [entry for name in names if name in self.piles for entry in self.piles[name].entries]

    @property
    def unknown(self) -> list[Entry]:
        piles = [*self.columns, *self.piles.values()]
        return [entry for pile in piles for entry in pile.entries if entry.card == UNKNOWN]

    @property
    def has_dealt_shape(self) -> bool:
        return all(len(pile.entries) == size for size, pile in enumerate(self.columns, 1))


def read_entry(text: Any, line: int, place: str) -> Entry:
    if isinstance(text, str) and re.fullmatch(UNSEEN_CARD, text):
        return Entry(UNKNOWN, line)
    try:
        return Entry(CARD_NAMES[parse_card(text)], line)
    except InputError as error:
        raise LineError(line, f"in {place}, {error}.") from None


def check_size(count: int, line: int, place: str) -> None:
    if count > MAX_CARDS:
        raise LineError(line, f"{place} has {count:,} entries, and no game has more than {MAX_CARDS} cards.")


def check_version(version: Any, line: int) -> None:
    if version == str(DEAL_FORMAT.version):
        return
    if fault := DEAL_FORMAT.version_fault(version):
        raise LineError(line, f"it {fault}")


def game_of(parsed: ParsedDeal, rules: Rules) -> tuple[Game, dict[str, Any]]:
    """The game, in which each `??` has become one of the cards that the file does not name, and its layout as given."""
    if "stock" not in parsed.piles:
        line = parsed.columns[-1].line if parsed.columns else 1
        raise LineError(line, "no stock follows the columns. Give it even if it is empty.")
    _direct_foundations(parsed, rules)
    _count_redeals(parsed, rules)
    layout = _layout(parsed)
    positions = read_layout(rules, layout, _source_in(parsed))
    for card, line in parsed.entries("waste")[-1:]:
        if card == UNKNOWN:
            raise LineError(line, "?? cannot be on top of the waste, where a card is in plain sight. Name it.")
    return game_holding(rules, positions, None), layout


def bisley_game_of(parsed: ParsedDeal) -> bisley_game.BisleyGame:
    if all(entry.card.startswith("A") for entry in parsed.entries("foundations")):
        parsed.piles.pop("foundations", None)  # Aces need no direction
    _direct_foundations(parsed, BISLEY)
    cards = {name: pile.cards for name, pile in parsed.piles.items()}
    layout: dict[str, Any] = {"tableau": [column.cards for column in parsed.columns]}
    layout["foundations"] = {direction: cards.pop(direction, []) for direction in FOUNDATIONS}
    layout |= cards | {name: setting.value for name, setting in parsed.settings.items()}
    source = _source_in(parsed)._replace(allows_unknown=False)
    return bisley_game.game_holding(bisley_game.read_layout(layout, source), None)


def rules_in(parsed: ParsedDeal, asked: AnyRules | None) -> AnyRules:
    if "variant" not in parsed.settings:
        if asked is None:
            raise InputError("it does not name its variant. Add an option such as --variant klondike.")
        return asked
    name, line = parsed.settings["variant"]
    try:
        stated = rules_of(name)
    except InputError as error:
        raise LineError(line, str(error)) from None
    if asked not in (None, stated):
        raise LineError(line, f"the file is for {stated.name}, but --variant asks for another game. Change one.")
    return stated


def _direct_foundations(parsed: ParsedDeal, rules: AnyRules) -> None:
    """Read foundations that name no direction as built up. If the game also builds down, they are refused."""
    pile = parsed.piles.pop("foundations", None)
    if pile is None or not pile.entries:
        return
    card, line = pile.entries[0]
    if rules.two_way:
        raise LineError(
            line,
            f"{rules.name} builds foundations up from the Ace and down from the King, so {card} may top either. "
            "List the tops after up: and down:",
        )
    if "up" in parsed.piles:
        raise LineError(line, f"the foundations are also given on line {parsed.piles['up'].line}. Keep one of the two.")
    parsed.piles["up"] = Pile("up", pile.line, pile.entries)


def _count_redeals(parsed: ParsedDeal, rules: Rules) -> None:
    """Turn a pass into the redeals that came before it."""
    if "pass" not in parsed.settings:
        return
    (current, passes), line = parsed.settings.pop("pass")
    if passes not in (None, rules.passes) or current > (rules.passes or current):
        raise LineError(
            line,
            f"this pass does not fit {rules.name}, which allows {rules.passes or 'any number'}. Correct it, or "
            f"change the variant, as in {rules.name.partition(':')[0]}:passes={max(passes or 0, current)}.",
        )
    redeals = parsed.settings.setdefault("redeals", Setting(current - 1, line))
    if redeals.value != current - 1:
        raise LineError(line, f"pass {current} means redeals: {current - 1}, unlike line {redeals.line}. Keep one.")


def _layout(parsed: ParsedDeal) -> dict[str, Any]:
    """The file as a layout. It has mid-game keys only if the file does: without them it is checked as a new deal."""
    cards = {name: pile.cards for name, pile in parsed.piles.items()}
    mid_game = {
        "waste": cards.get("waste"),
        "reserve": cards.get("reserve"),
        "foundations": {direction: cards[direction] for direction in FOUNDATIONS if cards.get(direction)},
    }
    layout: dict[str, Any] = {"tableau": [pile.cards for pile in parsed.columns], "stock": cards["stock"]}
    layout |= {key: value for key, value in mid_game.items() if value}
    layout |= {key: value for key, (value, _) in parsed.settings.items() if key != "variant" and value != 0}
    marked = any(pile.face_down is not None for pile in parsed.columns)
    as_dealt = parsed.has_dealt_shape or layout.keys().isdisjoint({"waste", "reserve", "redeals"})
    if marked or "foundations" in layout or not as_dealt:
        layout.setdefault("face_down", [pile.face_down or 0 for pile in parsed.columns])
    return layout


def _source_in(parsed: ParsedDeal) -> Source:
    lines: dict[tuple[str, int | None], int] = {("tableau", None): 1}
    lines |= {(key, None): line for key, (_, line) in parsed.settings.items()}
    for pile in [*parsed.columns, *parsed.piles.values()]:
        lines[pile.name, None] = pile.line
        lines |= {(pile.name, index): entry.line for index, entry in enumerate(pile.entries)}
    return Source(lines, parsed.face_down_remedy, allows_unknown=True)
