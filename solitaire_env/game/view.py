"""What the player can see of a position, in card names. Boards, pictures and messages are made from it."""

import dataclasses
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from solitaire_env.game.layouts import UNKNOWN, write_layout
from solitaire_env.game.notation import SUIT_NAMES
from solitaire_env.game.rules import Rules


@dataclass(frozen=True)
class Foundation:
    direction: str  # "up" or "down"
    suit: str
    top: str | None


@dataclass(frozen=True)
class View:
    rules: Rules
    face_down: tuple[int, ...]
    face_up: tuple[tuple[str, ...], ...]  # each column's run, from its lead to its top
    waste: tuple[str, ...]  # bottom first
    stock: tuple[str | None, ...]  # first drawn first; None for a card not yet seen
    foundations: tuple[Foundation, ...]
    redeals: int
    reserve: tuple[str, ...]  # bottom first

    @property
    def pass_label(self) -> str:
        return f"pass {self.redeals + 1}" + (f" of {self.rules.passes}" if self.rules.passes else "")


def view_of_position(rules: Rules, position: np.void) -> View:
    layout = write_layout(rules, position)
    face_down = tuple(position["face_down"][: rules.columns].tolist())
    seen = position["talon_seen"] - position["waste_size"]
    foundations = []
    for direction, piles in (("up", rules.decks), ("down", int(rules.two_way))):
        for suit in SUIT_NAMES:
            tops = [top for top in layout.get("foundations", {}).get(direction, []) if top.endswith(suit)]
            foundations += [Foundation(direction, suit, top) for top in [*tops, None, None][:piles]]
    return View(
        rules=rules,
        face_down=face_down,
        face_up=tuple(tuple(cards[count:]) for cards, count in zip(layout["tableau"], face_down, strict=True)),
        waste=tuple(layout.get("waste", ())),
        stock=tuple(card if index < seen else None for index, card in enumerate(layout["stock"])),
        foundations=tuple(foundations),
        redeals=int(position["redeals"]),
        reserve=tuple(layout.get("reserve", ())),
    )


def with_forgotten(view: View, places: Collection[int]) -> View:
    """The view with some talon cards unknown. `places` count from the bottom of the waste and on through the stock."""
    waste = tuple(UNKNOWN if place in places else card for place, card in enumerate(view.waste))
    stock = tuple(None if place in places else card for place, card in enumerate(view.stock, len(view.waste)))
    return dataclasses.replace(view, waste=waste, stock=stock)
