"""What the terminal shows: the table, and the longer things that it says."""

import contextlib
import importlib
import itertools
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from solitaire_agents import Solution
from solitaire_cli.table.wording import STANDING_WORDS
from solitaire_env import Game, Move
from solitaire_env.game import View
from solitaire_training.coach import Advice, Hint, Standing, counted, describe, line_in_words, standing_of

# Show the table with a message. On a screen, both are made to fit.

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


# The longer things that the terminal says.

_OPTION_KEYS = "abcegijklmnoptvxyz"  # the letters that mean nothing else


def lettered(lines: Sequence[Sequence[Move]]) -> dict[str, Sequence[Move]]:
    return dict(zip(_OPTION_KEYS, lines, strict=False))


def hint_wordings(game: Game, hints: Mapping[str, Hint], remarks: Sequence[str] = ()) -> list[str]:
    """From the fullest to the briefest. Lines are cut only for a screen that cannot hold them whole."""

    def worded(reasons: int, parts: int | None) -> str:
        rows = []
        for rank, (key, hint) in enumerate(hints.items()):
            line = line_in_words(game, hint.moves) if parts is None else describe(hint.moves, parts)
            rows.append(f"{key}) {hint.outcome}  {line}")
            if rank < reasons:
                rows.append(f"   {hint.reason}")
        return "\n".join([*rows, *remarks, "The chances are the planner's. A letter plays that line."])

    return [worded(len(hints), None), worded(1, None), worded(0, None), worded(1, 6), worded(1, 2), worded(0, 1)]


def cost_in_words(advice: Advice, move: Move) -> str:
    points = 100 * advice.cost_of(move)
    return f"{move} gives up {points:.1f} points." if points >= 0.05 else f"{move} is as good as any move."


def talon_in_words(view: View) -> str:
    draw = view.rules.draw
    if draw > 1 and any(view.stock):
        stock = " | ".join(_row(view.stock[start : start + draw]) for start in range(0, len(view.stock), draw))
    else:
        stock = _row(view.stock)
    return f"Waste, bottom first: {_row(view.waste)}\nStock, next first: {stock}"


def _row(cards: Sequence[str | None]) -> str:
    parts = []
    for is_unseen, same in itertools.groupby(cards, lambda card: card in (None, "??")):
        names = list(map(str, same))
        parts.append(f"?? x{len(names)}" if is_unseen else " ".join(names))
    return " ".join(parts) or "empty"


def state_of_play(game: Game, moves: int, has_forgotten_cards: bool) -> str:
    if game.won:
        return f"You won, in {counted(moves, 'move')}!"
    if has_forgotten_cards:
        return ""
    standing = standing_of(game)
    if standing is Standing.PLAYING:
        return ""
    remedy = "Undo, or quit." if standing.is_over else "Ask for a hint."
    return f"{STANDING_WORDS[standing]} {remedy}"


def solver_answer(solution: Solution, moves: str, grouped: bool) -> str:
    """The verdict alone on the first line, then a sentence. Unless `grouped`, each move has a line, for scripts."""
    lines = _numbered(solution.moves) if grouped else map(str, solution.moves)
    return "\n".join([solution.verdict, _verdict_in_words(solution, moves), *lines])


def _verdict_in_words(solution: Solution, moves: str) -> str:
    if solution.verdict == "unknown":
        return f"The search stopped after {solution.nodes:,} positions. Raise --seconds, --nodes or --memory-mb."
    if solution.verdict == "unwinnable":
        within = " within the useful moves" if moves == "useful" else ""
        return f"No way of playing wins{within}, even with every card known."
    if not solution.moves:
        return "The game is already won."
    return f"With every card known, this wins in {counted(len(solution.moves), 'move')}:"


def _numbered(moves: Sequence[Move]) -> list[str]:
    """A line for each card moved, with the draws that lead to it."""
    lines = []
    first = 0
    for index, move in enumerate(moves):
        if move.card is not None:
            lines.append(f"{first + 1:>4}. {describe(moves[first : index + 1])}")
            first = index + 1
    return lines
