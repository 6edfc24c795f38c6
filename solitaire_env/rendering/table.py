"""The table as a picture: stock and waste, the columns, a row of foundations for each suit, and any reserve."""

import functools
import math

from PIL import Image

from solitaire_env.game.notation import SUIT_NAMES
from solitaire_env.game.rules import Rules
from solitaire_env.game.view import View
from solitaire_env.rendering.cards import (
    CARD_HEIGHT,
    CARD_WIDTH,
    DIRECTION_COLOURS,
    INDEX_HEIGHT,
    caption,
    card_back,
    card_face,
    empty_foundation,
    empty_place,
    foundation_rim,
)

FELT = (27, 110, 72)
_SIDE_FELT = (19, 84, 56)
_FAINT = (132, 186, 156)
_HEIGHT = 480
_VIDEO_BLOCK = 16  # video codecs resize a frame whose sides are not multiples of this
_MARGIN = 16
_PITCH = CARD_WIDTH + 8
_CAPTIONS = 10
_TOP = 32
_BOTTOM = _HEIGHT - 12
_WASTE_TOP = _TOP + CARD_HEIGHT + 56
_FOUNDATION_PITCH = (_BOTTOM - _TOP - CARD_HEIGHT) // (len(SUIT_NAMES) - 1)
_FACE_DOWN_STEP = 10
_LEAST_FACE_DOWN_STEP = 4
_FACE_UP_STEP = INDEX_HEIGHT + 3


def draw_table(view: View) -> Image.Image:
    """An RGB picture, whose size depends on the rules alone."""
    table = _felt(view.rules).copy()
    _draw_stock(table, view)
    _draw_waste(table, view)
    for column in range(view.rules.columns):
        _draw_column(table, view, column)
    _draw_foundations(table, view)
    if view.rules.reserve:
        _draw_reserve(table, view)
    if not (view.stock or view.waste or view.reserve or any(view.face_up)):
        middle = (_column_left(view.rules, 0) + _column_left(view.rules, view.rules.columns - 1)) // 2
        write(table, caption("Won", DIRECTION_COLOURS["up"], 56), middle, _HEIGHT // 2 - 30)
    return table


def column_offsets(face_down: int, face_up: int) -> list[int]:
    """How far each card lies below the column's top. Face-down cards close up first, so that ranks stay legible."""
    room = _BOTTOM - _TOP - CARD_HEIGHT
    overlaps = max(face_up - 1, 1)
    up_step = min(_FACE_UP_STEP, (room - face_down * _LEAST_FACE_DOWN_STEP) // overlaps)
    down_step = min(_FACE_DOWN_STEP, (room - overlaps * up_step) // max(face_down, 1))
    hidden = [index * down_step for index in range(face_down)]
    return hidden + [face_down * down_step + index * up_step for index in range(face_up)]


def _side_width(piles: int) -> int:
    return 2 * _MARGIN + CARD_WIDTH + (piles - 1) * _PITCH


def _foundation_directions(rules: Rules) -> list[str]:
    return ["up", "down"] if rules.two_way else ["up"] * rules.decks


def _right_side_width(rules: Rules) -> int:
    piles = len(_foundation_directions(rules))
    return _side_width(piles + 1 if rules.reserve else piles)


def _width(rules: Rules) -> int:
    needed = _side_width(1) + _side_width(rules.columns) + _right_side_width(rules)
    return math.ceil(needed / _VIDEO_BLOCK) * _VIDEO_BLOCK


def _foundations_edge(rules: Rules) -> int:
    return _width(rules) - _right_side_width(rules)


def _column_left(rules: Rules, column: int) -> int:
    spare = _foundations_edge(rules) - _side_width(1) - _side_width(rules.columns)
    return _side_width(1) + _MARGIN + spare // 2 + column * _PITCH


def _foundation_left(rules: Rules, pile: int) -> int:
    return _foundations_edge(rules) + _MARGIN + pile * _PITCH


def lay(table: Image.Image, sprite: Image.Image, left: int, top: int) -> None:
    table.paste(sprite, (left, top), sprite)


def write(table: Image.Image, text: Image.Image, card_left: int, top: int) -> None:
    lay(table, text, card_left + (CARD_WIDTH - text.width) // 2, top)


@functools.lru_cache(maxsize=8)
def _felt(rules: Rules) -> Image.Image:
    table = Image.new("RGB", (_width(rules), _HEIGHT), _SIDE_FELT)
    table.paste(FELT, (_side_width(1), 0, _foundations_edge(rules), _HEIGHT))
    for column in range(rules.columns):
        write(table, caption(f"t{column + 1}", _FAINT), _column_left(rules, column), _CAPTIONS)
    for pile, direction in enumerate(_foundation_directions(rules)):
        text = caption("Ace up" if direction == "up" else "King down", DIRECTION_COLOURS[direction])
        write(table, text, _foundation_left(rules, pile), _CAPTIONS)
    return table


def _draw_stock(table: Image.Image, view: View) -> None:
    write(table, caption(f"stock {len(view.stock)}"), _MARGIN, _CAPTIONS)
    can_redeal = view.waste and view.redeals + 1 != view.rules.passes
    label = "redeal" if can_redeal else ""
    lay(table, card_back() if view.stock else empty_place(label), _MARGIN, _TOP)
    write(table, caption(view.pass_label, _FAINT), _MARGIN, _TOP + CARD_HEIGHT + 5)


def _draw_waste(table: Image.Image, view: View) -> None:
    write(table, caption(f"waste {len(view.waste)}"), _MARGIN, _WASTE_TOP - _TOP + _CAPTIONS)
    fan = [card_face(name) for name in view.waste[-view.rules.draw :]] or [empty_place()]
    for index, sprite in enumerate(fan):
        lay(table, sprite, _MARGIN, _WASTE_TOP + index * INDEX_HEIGHT)


def _draw_column(table: Image.Image, view: View, column: int) -> None:
    left = _column_left(view.rules, column)
    face_down = view.face_down[column]
    run = view.face_up[column]
    if not run:
        lay(table, empty_place(view.rules.fill), left, _TOP)
    sprites = [card_back()] * face_down + [card_face(name) for name in run]
    for sprite, offset in zip(sprites, column_offsets(face_down, len(run)), strict=True):
        lay(table, sprite, left, _TOP + offset)


def _draw_foundations(table: Image.Image, view: View) -> None:
    for row, suit in enumerate(SUIT_NAMES):
        for index, pile in enumerate(pile for pile in view.foundations if pile.suit == suit):
            place = _foundation_left(view.rules, index), _TOP + row * _FOUNDATION_PITCH
            lay(table, card_face(pile.top) if pile.top else empty_foundation(pile.direction, suit), *place)
            if view.rules.two_way:
                lay(table, foundation_rim(pile.direction), *place)


def _draw_reserve(table: Image.Image, view: View) -> None:
    left = _foundation_left(view.rules, len(_foundation_directions(view.rules)))
    write(table, caption(f"reserve {len(view.reserve)}/{view.rules.reserve}"), left, _CAPTIONS)
    fan = [card_face(name) for name in view.reserve] or [empty_place("K")]
    for index, sprite in enumerate(fan):
        lay(table, sprite, left, _TOP + index * _FACE_UP_STEP)
