"""The table as a picture."""

import functools
import math

from PIL import Image, ImageDraw, ImageFont

from solitaire_env.game.notation import SUIT_NAMES
from solitaire_env.game.rules import Rules
from solitaire_env.game.view import View
from solitaire_env.rendering.shapes import SHAPES

# Small pictures from which the table is put together. Each is drawn once, large, and shrunk to smooth its edges.

Colour = tuple[int, int, int] | tuple[int, int, int, int]
Box = tuple[float, float, float, float]

CARD_WIDTH, CARD_HEIGHT = 64, 88
INDEX_HEIGHT = 22  # the strip at a card's top that names it

CHALK = (206, 232, 216)
DIRECTION_COLOURS = {"up": (250, 208, 96), "down": (134, 206, 255)}
_PAPER = (253, 251, 245)
_EDGE = (62, 78, 70)
_GOLD = (208, 158, 48)
_RED = (198, 30, 48)
_BLACK = (24, 26, 36)
_NAVY = (34, 66, 134)
_LATTICE = (92, 130, 200)
_WHOLE_CARD = (0, 0, CARD_WIDTH, CARD_HEIGHT)
_MIDDLE = CARD_WIDTH / 2
_SCALE = 4


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)  # built into Pillow


class _Sketch:
    """A transparent picture, measured in final pixels. Paint replaces what is under it, transparency included."""

    def __init__(self, width: int = CARD_WIDTH, height: int = CARD_HEIGHT) -> None:
        self._image = Image.new("RGBA", (width * _SCALE, height * _SCALE))
        self._draw = ImageDraw.Draw(self._image)

    def plate(self, box: Box, radius: float, fill: Colour, edge: Colour | None = None, width: float = 1) -> None:
        left, top, right, bottom = (round(value * _SCALE) for value in box)
        self._draw.rounded_rectangle(
            (left, top, right - 1, bottom - 1), radius * _SCALE, fill, edge, int(width * _SCALE)
        )

    def shape(self, name: str, x: float, y: float, size: float, colour: Colour) -> None:
        """Draw one of `SHAPES`, centred on (x, y)."""
        for polygon in SHAPES[name]:
            points = [
                ((x + (across - 0.5) * size) * _SCALE, (y + (down - 0.5) * size) * _SCALE) for across, down in polygon
            ]
            self._draw.polygon(points, colour)

    def text(self, text: str, x: float, baseline: float, size: int, colour: Colour, anchor: str = "ms") -> None:
        # The built-in font has no bold face, so an outline thickens it.
        place = (x * _SCALE, baseline * _SCALE)
        font = _font(size * _SCALE)
        self._draw.text(place, text, colour, font, anchor, stroke_width=size // 9)

    def finished(self) -> Image.Image:
        return self._image.reduce(_SCALE)


def _rank_label(rank: str) -> str:
    return rank.replace("T", "10")


@functools.cache
def card_face(name: str) -> Image.Image:
    rank = name[0]
    suit = name[1]
    ink = _RED if suit in "DH" else _BLACK
    sketch = _Sketch()
    sketch.plate(_WHOLE_CARD, 6, _PAPER, _EDGE)
    sketch.text(_rank_label(rank), 5, 18, 20, ink, "ls")
    sketch.shape(suit, CARD_WIDTH - 13, 11.5, 16, ink)
    if rank in "JQK":
        sketch.plate((6, INDEX_HEIGHT + 4, CARD_WIDTH - 6, CARD_HEIGHT - 6), 3, (250, 239, 208), _GOLD)
        sketch.shape(rank, _MIDDLE, 41.5, 24, _GOLD)
        sketch.shape(suit, _MIDDLE, 67.5, 22, ink)
    else:
        sketch.shape(suit, _MIDDLE, 54, 46 if rank == "A" else 36, ink)
    return sketch.finished()


@functools.cache
def card_back() -> Image.Image:
    sketch = _Sketch()
    sketch.plate(_WHOLE_CARD, 6, _PAPER, _EDGE)
    sketch.plate((2, 2, CARD_WIDTH - 2, CARD_HEIGHT - 2), 4, _NAVY)
    for y in range(16, CARD_HEIGHT - 8, 8):
        for x in range(12, CARD_WIDTH - 8, 8):
            sketch.shape("D", x, y, 8, _LATTICE)
    sketch.plate((20, 32, 44, 56), 12, _NAVY, _GOLD)
    sketch.shape("S", _MIDDLE, 43.5, 14, _GOLD)
    return sketch.finished()


def _empty_place(colour: tuple[int, int, int]) -> _Sketch:
    sketch = _Sketch()
    sketch.plate(_WHOLE_CARD, 6, (0, 20, 10, 45), (*colour, 110), 1.5)
    return sketch


@functools.cache
def empty_place(label: str = "") -> Image.Image:
    """An outline, with the rank or the word that says what happens there."""
    sketch = _empty_place(CHALK)
    size = 32 if len(label) == 1 else 16
    sketch.text(_rank_label(label), _MIDDLE, CARD_HEIGHT / 2 + size * 0.35, size, (*CHALK, 150))
    return sketch.finished()


@functools.cache
def empty_foundation(direction: str, suit: str) -> Image.Image:
    colour = DIRECTION_COLOURS[direction]
    sketch = _empty_place(colour)
    sketch.text("A" if direction == "up" else "K", _MIDDLE, 38, 28, (*colour, 190))
    sketch.shape(suit, _MIDDLE, 62, 26, (*colour, 190))
    return sketch.finished()


@functools.cache
def foundation_rim(direction: str) -> Image.Image:
    """Laid over a foundation, it tells the direction whatever card lies there."""
    colour = DIRECTION_COLOURS[direction]
    sketch = _Sketch()
    sketch.plate(_WHOLE_CARD, 6, (0, 0, 0, 0), colour, 2.5)
    sketch.plate((CARD_WIDTH - 19, CARD_HEIGHT - 19, CARD_WIDTH, CARD_HEIGHT), 6, colour)
    sketch.shape(direction, CARD_WIDTH - 9.5, CARD_HEIGHT - 9.5, 12, _BLACK)
    return sketch.finished()


@functools.lru_cache(maxsize=512)
def caption(text: str, colour: Colour = CHALK, size: int = 13) -> Image.Image:
    """A line of text, centred in its picture."""
    width = size * (len(text) + 1)
    sketch = _Sketch(width, size * 3 // 2)
    sketch.text(text, width / 2, size, size, colour)
    return sketch.finished()


# The table as a picture: stock and waste, the columns, a row of foundations for each suit, and any reserve.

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
