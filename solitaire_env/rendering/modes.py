"""What each render mode gives: text, coloured text or a picture."""

import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from solitaire_env.game.layouts import UNKNOWN
from solitaire_env.game.view import View

if TYPE_CHECKING:
    from PIL.Image import Image


# The table as text.

_SYMBOLS = {"C": "♣", "D": "♦", "H": "♥", "S": "♠"}
_FACE_DOWN = "##"
NO_CARD = "--"


def text_board(view: View, stacked: bool = False) -> str:
    """Plain ASCII, with cards as the move notation writes them. `stacked` counts a column's face-down cards: #5."""
    return _board(view, plain_card, stacked)


def coloured_board(view: View, encoding: str = "utf-8", stacked: bool = False) -> str:
    """The same board in rich's markup, or the plain one if the encoding may lack the suits' symbols."""
    return _board(view, coloured_card, stacked) if encoding.startswith("utf") else text_board(view, stacked)


def plain_card(name: str) -> str:
    return f" {name:<3}"


def coloured_card(name: str) -> str:
    """Four characters wide, in rich's markup."""
    if name.startswith("#"):
        return f"[#cfe0ff on #24488f] {name.replace('#', '░'):<3}[/]"
    if name in (NO_CARD, UNKNOWN):
        return f"[dim] {name} [/]"
    rank = name[0]
    suit = name[1]
    ink = "#c21f30" if suit in "DH" else "#16161d"
    return f"[bold {ink} on #fbfaf5]{rank.replace('T', '10'):>2}{_SYMBOLS[suit]} [/]"


def _board(view: View, show: Callable[[str], str], stacked: bool) -> str:
    lines = []
    for direction, piles in itertools.groupby(view.foundations, key=lambda pile: pile.direction):
        lines.append(f"{direction:<6}" + " ".join(show(pile.top or NO_CARD) for pile in piles))
    waste = " ".join(map(show, view.waste[-3:] or [NO_CARD]))
    lines.append(f"{'w':<6}{waste}   waste {len(view.waste)}, stock {len(view.stock)}, {view.pass_label}")
    if view.rules.reserve:
        free_places = [NO_CARD] * (view.rules.reserve - len(view.reserve))
        lines.append(f"{'r':<6}" + " ".join(map(show, [*view.reserve, *free_places])))
    lines += ["", " ".join(f" t{index + 1:<2}" for index in range(view.rules.columns))]
    columns = []
    for face_down, run in zip(view.face_down, view.face_up, strict=True):
        backs = [f"#{face_down}"] if stacked and face_down else [_FACE_DOWN] * face_down
        columns.append(backs + list(run or [NO_CARD]))
    for row in itertools.zip_longest(*columns):
        lines.append(" ".join(show(name) if name else "    " for name in row))
    return "\n".join(line.rstrip() for line in lines)


# What each render mode gives. Pillow and rich are imported on first use, since most envs never render.


def render_view(view: View, mode: str | None) -> Any:
    return render(
        mode,
        text=lambda: text_board(view),
        markup=lambda encoding: coloured_board(view, encoding),
        picture=lambda: picture_of(view),
    )


def render(
    mode: str | None, text: Callable[[], str], markup: Callable[[str], str], picture: Callable[[], "Image"]
) -> Any:
    """`markup` gives the board in rich's markup, for an encoding."""
    if mode == "ansi":
        return text()
    if mode == "rgb_array":
        return np.array(picture())
    if mode == "human":
        from rich.console import Console

        console = Console()
        console.print(markup(console.encoding), end="\n\n", highlight=False, soft_wrap=True)
    else:
        gymnasium.logger.warn("render() has nothing to do. Make the env with a render_mode, such as 'ansi'.")
    return None


def picture_of(view: View) -> "Image":
    from solitaire_env.rendering.table import draw_table

    return draw_table(view)
