"""The one set of assets, and the frame that every page shares."""

import html
from pathlib import Path
from string import Template

from solitaire_env.rendering import SHAPES

ASSETS = Path(__file__).with_name("static")


def asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def framed(title: str, head: str, body: str) -> str:
    """A whole page. `head` and `body` are markup, and the title is text."""
    # A lone surrogate is valid in a record's JSON, but cannot be written as UTF-8.
    title = html.escape(title.encode(errors="replace").decode())
    shapes = "".join(map(_symbol, SHAPES))
    return Template(asset("frame.html")).substitute(title=title, head=head, shapes=shapes, body=body)


def _symbol(name: str) -> str:
    outlines = (" ".join(f"{x * 100:.1f},{y * 100:.1f}" for x, y in polygon) for polygon in SHAPES[name])
    polygons = "".join(f'<polygon points="{points}"/>' for points in outlines)
    return f'<symbol id="shape-{name}" viewBox="0 0 100 100">{polygons}</symbol>'
