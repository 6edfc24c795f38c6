"""Show the table with a message. On a screen, both are made to fit."""

import contextlib
import importlib
import sys
from collections.abc import Iterator, Sequence

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from solitaire_env.game import View
from solitaire_env.rendering import coloured_board, text_board

_NARROWEST_PANEL = 24
_GAP = 2


class Screen:
    """It is redrawn in colour. With a pipe at either end, it is a running transcript."""

    def __init__(self) -> None:
        self._console = Console(highlight=False, emoji=False)
        self._interactive = self._console.is_terminal and sys.stdin.isatty()
        if self._interactive:
            with contextlib.suppress(ImportError):
                importlib.import_module("readline")  # gives `input` line editing and history

    def read(self) -> str:
        typed = input("> ").strip()
        if not sys.stdin.isatty():
            print(typed)
        return "quit" if typed.lower() in ("q", "exit", "quit") else typed

    def show(self, title: str, view: View, wordings: Sequence[str]) -> None:
        """`wordings` say the same, from the fullest to the briefest. The first that fits is shown."""
        console = self._console
        if not self._interactive:
            console.print(self._board(title, view, stacked=False), "", Text(wordings[0]), sep="\n", soft_wrap=True)
            return
        layouts = (layout for wording in wordings for layout in self._layouts(title, view, Text(wording)))
        fitting = (layout for layout in layouts if len(console.render_lines(layout)) < console.height)
        console.clear()
        console.print(next(fitting, Group(self._board(title, view, stacked=True), Text(wordings[-1]))))

    def _layouts(self, title: str, view: View, message: Text) -> Iterator[RenderableType]:
        yield Group(self._board(title, view, stacked=False), "", message)
        board = self._board(title, view, stacked=True)
        yield Group(board, "", message)
        width = max(map(len, board.plain.splitlines()))
        if self._console.width - width - _GAP >= _NARROWEST_PANEL:
            beside = Table.grid(padding=(0, _GAP))
            beside.add_column(width=width, no_wrap=True)
            beside.add_row(board, message)
            yield beside

    def _board(self, title: str, view: View, stacked: bool) -> Text:
        console = self._console
        if console.color_system and not console.no_color:
            board = Text.from_markup(coloured_board(view, console.encoding, stacked))
        else:
            board = Text(text_board(view, stacked))
        return Text.assemble((title, "bold"), "\n" if stacked else "\n\n", board)
