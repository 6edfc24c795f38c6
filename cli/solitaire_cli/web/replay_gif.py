"""A game as a small animated GIF."""

import numpy as np
from PIL import GifImagePlugin, Image

from solitaire_env import GameRecord
from solitaire_env.game import view_of
from solitaire_env.rendering import picture_of
from solitaire_training.coach import positions

_FIRST_MS = 1200
_DRAW_MS = 120
_MOVE_MS = 220
_LAST_MS = 3000
_COLOURS = 63
_UNCHANGED = _COLOURS  # the palette index that lets the frame before show through
_PALETTE_SAMPLES = 6
_KEEP_FRAME = 1  # GIF's disposal method


def animation(record: GameRecord) -> bytes:
    """A frame for each position. Frames are encoded one by one, as `Image.save` would hold them all in memory."""
    palette = _palette(record)
    pauses = [_FIRST_MS, *(_DRAW_MS if move == "draw" else _MOVE_MS for move in record.moves)]
    pauses[-1] = _LAST_MS
    chunks: list[bytes] = []
    shown = None
    for game, pause in zip(positions(record.start(), record.moves), pauses, strict=True):
        frame = picture_of(view_of(game)).quantize(palette=palette, dither=Image.Dither.NONE)
        if shown is None:
            frame.putpalette([*(frame.getpalette() or [])[: 3 * _COLOURS], 0, 0, 0])
            chunks += GifImagePlugin.getheader(frame, info={"loop": 0, "optimize": False})[0]
            patch, corner = frame, (0, 0)
        else:
            patch, corner = _difference(shown, frame)
        chunks += GifImagePlugin.getdata(patch, corner, duration=pause, transparency=_UNCHANGED, disposal=_KEEP_FRAME)
        shown = frame
    return b"".join([*chunks, b";"])


def _palette(record: GameRecord) -> Image.Image:
    """One palette for the whole game, taken from a few positions that include the last."""
    last = len(record.moves)
    sampled = {last * sample // _PALETTE_SAMPLES for sample in range(_PALETTE_SAMPLES + 1)}
    games = enumerate(positions(record.start(), record.moves))
    sheet = np.vstack([np.asarray(picture_of(view_of(game))) for index, game in games if index in sampled])
    colours = Image.fromarray(sheet).quantize(_COLOURS, Image.Quantize.FASTOCTREE).getpalette() or []
    palette = Image.new("P", (1, 1))
    palette.putpalette(colours[: 3 * _COLOURS])
    return palette


def _difference(shown: Image.Image, frame: Image.Image) -> tuple[Image.Image, tuple[int, int]]:
    """The changed pixels, and where their top left corner lies."""
    old, new = np.asarray(shown), np.asarray(frame)
    changed = old != new
    box = Image.fromarray(changed).getbbox() or (0, 0, 1, 1)
    return Image.fromarray(np.where(changed, new, _UNCHANGED).astype(np.uint8)).crop(box), box[:2]
