"""The rules that tell one variant from another."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol

import numpy as np

from solitaire_env.engine.records import MAX_RESERVE
from solitaire_env.errors import InputError, brief, one_of, whole_number

RANK_NAMES = "A23456789TJQK"
ANY_CARD = "any"
BISLEY_REFUSAL = "Bisley is not offered here. It has the env Bisley-v0, and play, solve, deal and compare."
_LIMITS = {"decks": (1, 2), "columns": (2, 10), "draw": (1, 10), "passes": (1, 100), "reserve": (0, MAX_RESERVE)}
_MAIN_VARIANTS = ("gargantua", "gilbert", "klondike")  # other rules are named as changes to one of these


class AnyRules(Protocol):
    """What layouts, files and results need of a game's rules. `Rules` has it, and so do Bisley's."""

    @property
    def name(self) -> str: ...
    @property
    def cards(self) -> int: ...
    @property
    def decks(self) -> int: ...
    @property
    def columns(self) -> int: ...
    @property
    def two_way(self) -> bool: ...
    @property
    def reserve(self) -> int: ...
    @property
    def step_limit(self) -> int: ...
    def __hash__(self) -> int: ...


class Pruning(NamedTuple):
    """Which of the solver's arguments hold under some rules. docs/proofs.md gives each, and what replaces it."""

    alike_columns: bool  # those with no face-down card are interchangeable, so any settled card can go up at once
    deadlock_check: bool
    easier_games: bool


@dataclass(frozen=True, kw_only=True)
class Rules:
    """One variant of the game. The defaults are Klondike's.

    Attributes:
        decks: 1 or 2.
        columns: 2 to 10, dealt 1, 2, 3, ... cards.
        draw: cards turned by a draw, 1 to 10.
        passes: passes through the stock, 1 to 100, or None for no limit.
        fill: the rank that an empty column takes ("A", "2" ... "T", "J", "Q", "K"), or "any".
        two_way: whether each suit also has a foundation built from the King down.
        reserve: the Kings that a reserve pile can hold, 0 to 8.
        slide: whether a column that a move empties is refilled with the face-up cards of the next on the right.
    """

    decks: int = 1
    columns: int = 7
    draw: int = 3
    passes: int | None = None
    fill: str = "K"
    two_way: bool = False
    reserve: int = 0
    slide: bool = False

    def __post_init__(self) -> None:
        for field, (least, most) in _LIMITS.items():
            if field == "passes" and self.passes is None:
                continue
            object.__setattr__(self, field, whole_number(field, getattr(self, field), least, most))
        fill = str(self.fill) if isinstance(self.fill, str | np.integer) else brief(self.fill)
        fill = fill.upper().replace("10", "T").replace(ANY_CARD.upper(), ANY_CARD)
        object.__setattr__(self, "fill", one_of("fill rank", fill, [*RANK_NAMES, ANY_CARD]))
        for field in ("two_way", "slide"):
            if not isinstance(getattr(self, field), bool):
                raise InputError(f"{field} must be True or False, not {brief(getattr(self, field))}")
        if self.two_way and self.decks != 1:
            raise InputError("Two-way foundations share a suit's 13 cards between two piles, so they need decks=1.")
        if self.stock_size < 0:
            raise InputError(
                f"{self.columns} columns take {self.cards - self.stock_size} cards, and one deck has 52. "
                "Use at most 9 columns, or decks=2."
            )

    @property
    def cards(self) -> int:
        """The number of cards in the game."""
        return 52 * self.decks

    @property
    def stock_size(self) -> int:
        """The number of cards in the stock after the deal."""
        return self.cards - self.columns * (self.columns + 1) // 2

    @property
    def step_limit(self) -> int:
        """Moves after which an episode is cut off. Cycling a stock card by card takes more of them."""
        if self.draw == 1 and (self.passes is None or self.passes > 5):
            return 2000 if self.decks == 1 else 5000
        return 1000 if self.decks == 1 or self.passes is not None else 2000

    @property
    def pruning(self) -> Pruning:
        """Which of the solver's arguments hold: `alike_columns`, `deadlock_check` and `easier_games`."""
        return Pruning(
            alike_columns=not self.slide,
            deadlock_check=not self.slide,
            easier_games=self.decks == 1 and not self.slide and not self.reserve,
        )

    @property
    def name(self) -> str:
        """A variant's name, with any changes, such as "gargantua:passes=3". It is accepted as a variant."""
        for name, rules in VARIANTS.items():
            if rules == self:
                return name
        base = min(_MAIN_VARIANTS, key=lambda name: len(self._changes_from(VARIANTS[name])))
        return f"{base}:{','.join(self._changes_from(VARIANTS[base]))}"

    def _changes_from(self, base: "Rules") -> list[str]:
        words = {"None": "unlimited", "True": "yes", "False": "no"}
        return [
            f"{field}={words.get(str(value), value)}"
            for field, value in dataclasses.asdict(self).items()
            if value != getattr(base, field)
        ]


VARIANTS: Mapping[str, Rules] = MappingProxyType(
    {
        "gargantua": Rules(decks=2, columns=9, draw=1, passes=2),
        "gilbert": Rules(fill="7", two_way=True),
        "klondike": Rules(),
        "klondike-draw1": Rules(draw=1),
        "double-klondike": Rules(decks=2, columns=9, draw=1),
        "pantagruel": Rules(decks=2, columns=9, draw=1, passes=1, fill=ANY_CARD),
        "harp": Rules(decks=2, columns=10, draw=1, passes=1, fill=ANY_CARD),
        "steps": Rules(decks=2, columns=7, draw=1, passes=2, fill=ANY_CARD),
        "batsford": Rules(decks=2, columns=10, draw=1, passes=1, reserve=3),
        "moving-left": Rules(decks=2, columns=10, draw=1, passes=1, slide=True),
    }
)


def is_bisley(variant: Any) -> bool:
    """Whether a variant is the one game that has an engine of its own, in `solitaire_env.bisley`."""
    name = getattr(variant, "name", variant)
    return isinstance(name, str) and name.strip().lower() == "bisley"


def get_rules(variant: str | AnyRules) -> Rules:
    """The rules of a variant given as a `Rules`, a name, or a name with changes: "gargantua:passes=3,fill=any"."""
    if isinstance(variant, Rules):
        return variant
    if is_bisley(variant):
        raise InputError(BISLEY_REFUSAL)
    if not isinstance(variant, str):
        raise InputError(f"A variant is a name such as 'gargantua' or a Rules record, not {brief(variant)}")
    name, _, changes = variant.partition(":")
    if is_bisley(name):
        raise InputError("Bisley's rules cannot be changed. Give just bisley.")
    base = VARIANTS[one_of("variant", name.strip().lower(), [*VARIANTS, "bisley"])]
    if not changes:
        return base
    return dataclasses.replace(base, **dict(map(_parse_change, changes.split(","))))


def variant_name(variant: str) -> str:
    """The usual spelling of any game's name."""
    return "bisley" if is_bisley(variant) else get_rules(variant).name


def _parse_change(change: str) -> tuple[str, Any]:
    field, equals, text = (part.strip().lower() for part in change.partition("="))
    if not equals:
        raise InputError(f"Write a change of rule as name=value, such as passes=3, not {change!r}")
    one_of("rule", field, [field.name for field in dataclasses.fields(Rules)])
    if field == "fill":
        return field, text
    words = {"unlimited": None, "none": None, "yes": True, "true": True, "no": False, "false": False}
    return field, int(text) if text.isdecimal() and len(text) < 20 else words.get(text, text)
