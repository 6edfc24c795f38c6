"""Show the table, read a line, and answer it."""

import contextlib
import difflib
import importlib
import shlex
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from rich.console import Console

from solitaire_cli.terminal.saved_game import SavedGame, finishing_moves, only_runs_left
from solitaire_cli.terminal.typed_moves import draws_meant, moves_meant
from solitaire_env import Game, InputError, Move, Rules
from solitaire_env.game import ANY_CARD, RANK_NAMES, a_rank, view_of
from solitaire_env.rendering import coloured_board, text_board
from solitaire_training.coach import advise, choices, describe

_HINT_RESHUFFLES = 300
_HINTS_SHOWN = 3
_OPTION_KEYS = "abcegijklmnoprstvxyz"  # the letters that mean nothing else
_SHORT_COMMANDS = {"d": "draw", "u": "undo", "h": "hint", "?": "help"}
_REMINDER = "Enter draws. Move with 7h, 7h 3, 2 5 or w. Also: undo, hint, help, quit."
_HELP = """\
Enter or d   draw (ddd or d3 draws three times)
7h           move that card, with any on it, to where it fits
7h 3, 7h 8s  ... to column 3, or onto the Eight of spades
2 5          from column 2 to column 5
w, w 3       the waste's top card (the one on the right)
7h f, 2 f    to a foundation; up or down says which
u, undo      take back a move          h, hint   the best moves
finish       play the last runs home   q, quit   leave; every move is saved
save FILE    go on saving under another name"""


class Terminal:
    """A screen that is redrawn in colour, or with a pipe at either end, a running transcript."""

    def __init__(self, saved: SavedGame) -> None:
        self._saved = saved
        self._console = Console(highlight=False, soft_wrap=True, emoji=False)
        self._interactive = self._console.is_terminal and sys.stdin.isatty()
        self._options: dict[str, Sequence[Move]] = {}
        self._unsaved = False
        self._commands: dict[str, Callable[[], str]] = {
            "draw": lambda: self._play([Move()]),
            "undo": self._undo,
            "hint": self._hint,
            "help": lambda: f"{_HELP}\n\n{_rules_in_words(saved.game.rules)}",
            "finish": lambda: self._play(finishing_moves(saved.game)),
        }

    def run(self) -> None:
        if self._interactive:
            with contextlib.suppress(ImportError):
                importlib.import_module("readline")  # gives `input` line editing and history
        try:
            self._show(_REMINDER)
            while not self._saved.game.won and (typed := self._read()).lower() != "quit":
                self._show(self._answer(typed))
        except (KeyboardInterrupt, EOFError):
            print()
        print(self._farewell())

    def _read(self) -> str:
        typed = input("> ").strip()
        if not sys.stdin.isatty():
            print(typed)
        return "quit" if typed.lower() in ("q", "exit") else typed

    def _answer(self, typed: str) -> str:
        word, _, rest = typed.partition(" ")
        command = _SHORT_COMMANDS.get(typed.lower(), typed.lower())
        command = command or ("finish" if only_runs_left(self._saved.game) else "draw")
        try:
            if command in self._options:
                return self._play(self._options[command])
            if command in self._commands:
                return self._commands[command]()
            if draws := draws_meant(command):
                return self._play([Move()] * draws)
            if word.lower() == "save":
                return self._save_as(rest.strip().strip("'\""))
            if near := difflib.get_close_matches(command[:20], [*self._commands, "quit", "save"], n=1, cutoff=0.7):
                return f"Did you mean {near[0]}?"
            return self._move(typed)
        except InputError as error:
            return str(error)
        except OSError as error:
            return f"Cannot write {error.filename}: {error.strerror}."

    def _move(self, typed: str) -> str:
        meant = moves_meant(self._saved.game, typed)
        if len(meant) == 1:
            return self._play(meant)
        return "Which one? Type its letter.\n" + self._offer([([move], "") for move in meant])

    def _offer(self, options: Sequence[tuple[Sequence[Move], str]]) -> str:
        keyed = dict(zip(_OPTION_KEYS, options, strict=False))
        self._options = {key: moves for key, (moves, _) in keyed.items()}
        width = max(len(describe(moves)) for moves, _ in options)
        return "\n".join(
            f"  {key}  {describe(moves):<{width}}  {note}".rstrip() for key, (moves, note) in keyed.items()
        )

    def _play(self, moves: Sequence[Move]) -> str:
        self._saved.play(moves)
        return f"Played {_in_words(moves)}.{self._changed()}"

    def _undo(self) -> str:
        return f"Took back {_in_words(self._saved.undo())}.{self._changed()}"

    def _changed(self) -> str:
        """Save, and return a warning if that failed."""
        self._options, self._unsaved = {}, True
        try:
            self._saved.save()
        except OSError as error:
            return f"\nNot saved to {self._saved.path}: {error.strerror}. Type save FILE to put it elsewhere."
        self._unsaved = False
        return ""

    def _save_as(self, name: str) -> str:
        if name:
            self._saved.save_as(Path(name).expanduser())
        else:
            self._saved.save()
        self._unsaved = False
        return f"Saved to {self._saved.path}."

    def _hint(self) -> str:
        game = self._saved.game
        print("Thinking... (Ctrl-C stops)", flush=True)
        try:
            advice = advise(game, _HINT_RESHUFFLES, moves="useful" if choices(game, "useful") else "all")
        except KeyboardInterrupt:
            return "No hint."
        if not advice.hints:
            return str(advice)
        options = self._offer([(hint.moves, advice.chance_of(hint)) for hint in advice.hints[:_HINTS_SHOWN]])
        return f"{options}\n{advice.meaning}\nType a letter to play that move."

    def _show(self, message: str) -> None:
        game, console = self._saved.game, self._console
        if self._interactive:
            console.clear()
        deal = "" if game.deal is None else f", deal {game.deal}"
        score = f"{game.foundation_cards} of {game.rules.cards} cards home, move {len(self._saved.moves)}"
        console.print(f"[bold]{game.rules.name}{deal}[/]   {score}\n")
        view, in_colour = view_of(game), console.color_system and not console.no_color
        console.print(coloured_board(view, console.encoding) if in_colour else text_board(view), end="\n\n")
        console.print(message, markup=False, soft_wrap=not self._interactive)
        if state := _state_of(game, len(self._saved.moves)):
            console.print(state, style="bold", soft_wrap=not self._interactive)

    def _farewell(self) -> str:
        if self._unsaved and self._changed():
            return f"The game could not be saved. Its moves were: {' '.join(map(str, self._saved.moves))}"
        if not self._saved.has_file:
            return "No move was made, so nothing is saved."
        path = shlex.quote(str(self._saved.path))
        if self._saved.game.won:
            return f"Saved. Watch it again with: solitaire replay {path}"
        return f"Saved. Go on with: solitaire play {path}"


def _in_words(moves: Sequence[Move]) -> str:
    if len(moves) > 1 and moves[-1].card is None:
        return f"draw x{len(moves)}"
    return f"{len(moves)} cards home" if any(move.card for move in moves[:-1]) else describe(moves)


def _state_of(game: Game, moves: int) -> str:
    if game.won:
        return f"You won, in {moves} move{'s' * (moves != 1)}!"
    if only_runs_left(game):
        return "Only runs are left. Press Enter to finish."
    if not choices(game, "all"):
        return "Out of moves: no card can be played. Undo, or quit."
    if not choices(game, "useful"):
        return "Out of useful moves: cards can only be shifted about or taken back from a foundation. Undo, or quit."
    return ""


def _rules_in_words(rules: Rules) -> str:
    fill = "any card" if rules.fill == ANY_CARD else a_rank(RANK_NAMES.index(rules.fill))
    return (
        f"Columns go down in alternating colours, and an empty one takes {fill}.\n"
        f"Foundations go up from the Ace{' and down from the King' * rules.two_way}, in suit."
    )
