"""Turn a layout of Bisley into a position, and back."""

import contextlib
from collections.abc import Mapping
from typing import Any

from solitaire_env.bisley.rules import BISLEY, Position
from solitaire_env.engine.cardsets import RANKS, SUITS
from solitaire_env.errors import InputError
from solitaire_env.game.checks import brief, one_of
from solitaire_env.game.layouts import PLAIN_DATA, Layout, Source, read_cards
from solitaire_env.game.notation import CARD_NAMES, parse_card
from solitaire_env.game.rules import is_bisley

_KEYS = ("tableau", "foundations", "stock", "waste", "face_down", "variant", "format", "version")


def read_layout(layout: Layout, source: Source = PLAIN_DATA) -> Position:
    """The Aces are on their foundations, whether or not the layout says so."""
    _check_keys(layout, source)
    piles = read_cards(BISLEY, {**layout, "foundations": _with_aces(layout.get("foundations") or {})}, source)
    position = Position([piles[f"t{index + 1}"] for index in range(BISLEY.columns)], [1] * SUITS, [0] * SUITS)
    for top in piles["up"]:
        rank, suit = divmod(top, SUITS)
        position.up[suit] = rank + 1
    for top in piles["down"]:
        rank, suit = divmod(top, SUITS)
        position.down[suit] = RANKS - rank
    return position


def write_layout(position: Position) -> dict[str, Any]:
    up = [position.next_up(suit) - SUITS for suit in range(SUITS)]
    down = [position.next_down(suit) + SUITS for suit in range(SUITS) if position.down[suit]]
    return {
        "tableau": [_names(column) for column in position.columns],
        "foundations": {"up": _names(up), "down": _names(down)},
    }


def _names(cards: list[int]) -> list[str]:
    return [CARD_NAMES[card] for card in cards]


def _check_keys(layout: Any, source: Source) -> None:
    if not isinstance(layout, Mapping) or "tableau" not in layout:
        raise InputError(f"A layout of Bisley is a dict with a 'tableau' of 13 columns, not {brief(layout)}")
    for key in layout:
        one_of("layout key", key, _KEYS)
    if not is_bisley(layout.get("variant", BISLEY)):
        raise source.error(f"The layout is for {brief(layout['variant'])}, not bisley.", "variant")
    for key in ("stock", "waste", "face_down"):
        value = layout.get(key) or []
        if not isinstance(value, list | tuple) or any(value):
            raise source.error(f"Bisley has no {key.replace('_down', '-down cards')}. Leave that out.", key)


def _with_aces(foundations: Any) -> Any:
    """Whatever is malformed is left for `read_cards` to explain."""
    with contextlib.suppress(InputError, AttributeError, TypeError):
        tops = list(foundations.get("up", []))
        suits = {parse_card(top) % SUITS for top in tops}
        return {**foundations, "up": tops + [CARD_NAMES[ace] for ace in range(SUITS) if ace not in suits]}
    return foundations
