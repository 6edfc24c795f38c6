"""Show the table with a message. On a screen, both are made to fit."""

import contextlib
import importlib
import sys
from collections.abc import Callable, Iterator, Sequence

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

# It draws the table: in rich's markup for an encoding, or plain for None; and with face-down cards stacked or not.
Board = Callable[[str | None, bool], str]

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

    def show(self, title: str, board: Board, wordings: Sequence[str]) -> None:
        """`wordings` say the same, from the fullest to the briefest. The first that fits is shown."""
        console = self._console
        if not self._interactive:
            console.print(self._board(title, board, stacked=False), "", Text(wordings[0]), sep="\n", soft_wrap=True)
            return
        layouts = (layout for wording in wordings for layout in self._layouts(title, board, Text(wording)))
        fitting = (layout for layout in layouts if len(console.render_lines(layout)) < console.height)
        console.clear()
        console.print(next(fitting, Group(self._board(title, board, stacked=True), Text(wordings[-1]))))

    def _layouts(self, title: str, board: Board, message: Text) -> Iterator[RenderableType]:
        yield Group(self._board(title, board, stacked=False), "", message)
        stacked = self._board(title, board, stacked=True)
        yield Group(stacked, "", message)
        width = max(map(len, stacked.plain.splitlines()))
        if self._console.width - width - _GAP >= _NARROWEST_PANEL:
            beside = Table.grid(padding=(0, _GAP))
            beside.add_column(width=width, no_wrap=True)
            beside.add_row(stacked, message)
            yield beside

    def _board(self, title: str, board: Board, stacked: bool) -> Text:
        console = self._console
        if console.color_system and not console.no_color:
            table = Text.from_markup(board(console.encoding, stacked))
        else:
            table = Text(board(None, stacked))
        return Text.assemble((title, "bold"), "\n" if stacked else "\n\n", table)
