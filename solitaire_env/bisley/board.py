"""Bisley's table as text and as a picture, each made from a layout."""

import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING

from solitaire_env.game.layouts import FOUNDATIONS, Layout
from solitaire_env.game.notation import SUIT_NAMES
from solitaire_env.rendering.modes import NO_CARD, coloured_card, plain_card

if TYPE_CHECKING:
    from PIL.Image import Image

_SIZE = (960, 576)
_MARGIN = 16
_PITCH = 72
_CAPTION_HEIGHT = 22
_FOUNDATIONS_TOP = 32
_COLUMNS_TOP = 156
_FIRST_PLACES = {"up": 0, "down": 9}  # the foundations lie over these columns and the next three


def text_board(layout: Layout) -> str:
    return _board(layout, plain_card)


def coloured_board(layout: Layout, encoding: str = "utf-8") -> str:
    """In rich's markup, or plain if the encoding may lack the suits' symbols."""
    return _board(layout, coloured_card if encoding.startswith("utf") else plain_card)


def _board(layout: Layout, show: Callable[[str], str]) -> str:
    lines = []
    for direction in FOUNDATIONS:
        lines.append(f"{direction:<6}" + " ".join(show(top or NO_CARD) for top in _tops(layout, direction)))
    lines += ["", " ".join(f" t{index + 1:<2}" for index in range(len(layout["tableau"])))]
    for row in itertools.zip_longest(*(column or [NO_CARD] for column in layout["tableau"])):
        lines.append(" ".join(show(name) if name else "    " for name in row))
    return "\n".join(line.rstrip() for line in lines)


def _tops(layout: Layout, direction: str) -> list[str | None]:
    by_suit = {top[1]: top for top in layout["foundations"][direction]}
    return [by_suit.get(suit) for suit in SUIT_NAMES]


def picture_of(layout: Layout) -> "Image":
    from PIL import Image  # most envs never render

    from solitaire_env.rendering import table

    picture = Image.new("RGB", _SIZE, table.FELT)
    for direction, first in _FIRST_PLACES.items():
        for place, (suit, top) in enumerate(zip(SUIT_NAMES, _tops(layout, direction), strict=True), first):
            left = _MARGIN + place * _PITCH
            sprite = table.card_face(top) if top else table.empty_foundation(direction, suit)
            table.lay(picture, sprite, left, _FOUNDATIONS_TOP)
            table.lay(picture, table.foundation_rim(direction), left, _FOUNDATIONS_TOP)
    room = picture.height - _COLUMNS_TOP - table.CARD_HEIGHT - _MARGIN
    for index, column in enumerate(layout["tableau"]):
        left = _MARGIN + index * _PITCH
        table.write(picture, table.caption(f"t{index + 1}"), left, _COLUMNS_TOP - _CAPTION_HEIGHT)
        overlap = min(table.INDEX_HEIGHT + 3, room // max(len(column) - 1, 1))
        for depth, name in enumerate(column):
            table.lay(picture, table.card_face(name), left, _COLUMNS_TOP + depth * overlap)
    return picture
