"""The table as text."""

import itertools
from collections.abc import Callable

from solitaire_env.game.view import View

_SYMBOLS = {"C": "♣", "D": "♦", "H": "♥", "S": "♠"}
_FACE_DOWN, _NO_CARD = "##", "--"


def text_board(view: View) -> str:
    """Plain ASCII, with cards as the move notation writes them."""
    return _board(view, lambda name: f" {name} ")


def coloured_board(view: View, encoding: str = "utf-8") -> str:
    """The same board in rich's markup, or the plain one if the encoding may lack the suits' symbols."""
    return _board(view, _coloured) if encoding.startswith("utf") else text_board(view)


def _coloured(name: str) -> str:
    if name == _FACE_DOWN:
        return "[#7aa2e3 on #24488f] ░░ [/]"
    if name == _NO_CARD:
        return f"[dim] {name} [/]"
    rank, suit = name[0], name[1]
    ink = "#c21f30" if suit in "DH" else "#16161d"
    return f"[bold {ink} on #fbfaf5]{rank.replace('T', '10'):>2}{_SYMBOLS[suit]} [/]"


def _board(view: View, show: Callable[[str], str]) -> str:
    lines = []
    for direction, piles in itertools.groupby(view.foundations, key=lambda pile: pile.direction):
        lines.append(f"{direction:<6}" + " ".join(show(pile.top or _NO_CARD) for pile in piles))
    waste = " ".join(map(show, view.waste[-3:] or [_NO_CARD]))
    lines.append(f"{'w':<6}{waste}   waste {len(view.waste)}, stock {len(view.stock)}, {view.pass_label}")
    lines += ["", " ".join(f" t{index + 1:<2}" for index in range(view.rules.columns))]
    columns = [
        [_FACE_DOWN] * face_down + list(run or [_NO_CARD])
        for face_down, run in zip(view.face_down, view.face_up, strict=True)
    ]
    for row in itertools.zip_longest(*columns):
        lines.append(" ".join(show(name) if name else "    " for name in row))
    return "\n".join(line.rstrip() for line in lines)
