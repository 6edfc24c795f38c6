"""Small pictures from which the table is put together. Each is drawn once, large, and shrunk to smooth its edges."""

import functools

from PIL import Image, ImageDraw, ImageFont

from solitaire_env.rendering.shapes import SHAPES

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
