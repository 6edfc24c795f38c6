"""What playing and following share: read a line, answer it, and save."""

import difflib
import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from solitaire_cli.table.history import Table
from solitaire_cli.table.wording import rules_in_words
from solitaire_cli.terminal.screen import Screen, cost_in_words, hint_wordings, lettered, state_of_play, talon_in_words
from solitaire_cli.terminal.typed_moves import moves_meant, times_meant
from solitaire_env import Game, InputError, Move
from solitaire_env.rendering import coloured_board, text_board
from solitaire_training import advise
from solitaire_training.coach import describe

_HINT_RESHUFFLES: int | None = None
_HINTS_SHOWN = 3
_PARTS_SHOWN = 4
_NOTHING_SAVED = "No move was made, so nothing is saved."
_SHORT_COMMANDS = {"h": "hint", "?": "help", "s": "stock"}
_HELP = """\
Enter or d   draw (ddd or d3 draws three times)
7h           move that card, with any on it, to where it fits
7h 3, 7h 8s  ... to column 3, or onto the Eight of spades
2 5          from column 2 to column 5
w, w 3       the waste's top card (the one on the right)
7h f, 2 f    to a foundation; up or down says which
u, u7, r, r7 undo or redo one move, or seven
restart      a new try; back undoes it h, hint   the best lines
s, stock     the stock seen so far     q, quit   leave; every move is saved
hint 7s      what that move is worth   save FILE go on under another name"""

Reply = str | Sequence[str]  # a message, or its wordings from the fullest to the briefest
AnyTable = TypeVar("AnyTable", bound=Table[Any])


class Session(ABC, Generic[AnyTable]):
    command: str
    reminder: str
    more_help: str
    after_a_win = "Go over it with: solitaire review"

    def __init__(self, table: AnyTable) -> None:
        self._table = table
        self._screen = Screen()
        self._options: dict[str, Sequence[Move]] = {}
        self._unsaved = False
        self._commands: dict[str, Callable[[], Reply]] = {
            "restart": self._restart,
            "back": self._back,
            "hint": self._hint,
            "stock": lambda: talon_in_words(self._table.view),
            "help": self._help,
        }
        self._repeatable: dict[str, Callable[[int], str]] = {
            "draw": lambda times: self._play([Move()] * times),
            "undo": self._undo,
            "redo": self._redo,
        }
        self._with_words: dict[str, Callable[[str], Reply]] = {
            "save": self._save_as,
            "hint": self._hint_on,
        }

    @property
    def game(self) -> Game:
        return self._table.game

    @property
    def moves(self) -> list[Move]:
        return self._table.moves

    def run(self) -> None:
        try:
            self._show(self.reminder)
            while not self.game.won and (typed := self._screen.read()) != "quit":
                try:
                    reply = self._answer(typed)
                except InputError as error:
                    reply = str(error)
                except OSError as error:
                    reply = f"Cannot write {error.filename}: {error.strerror}."
                self._show(reply)
        except (KeyboardInterrupt, EOFError):
            print()
        print(self._farewell())

    def _answer(self, typed: str) -> Reply:
        word, _, rest = typed.partition(" ")
        word = _SHORT_COMMANDS.get(word.lower(), word.lower())
        command = _SHORT_COMMANDS.get(typed.lower(), typed.lower()) or "draw"
        if command in self._options:
            return self._play(self._options[command])
        if command in self._commands:
            return self._commands[command]()
        for name, action in self._repeatable.items():
            if times := times_meant(name, command):
                return action(times)
        if word in self._with_words:
            return self._with_words[word](rest.strip())
        names = [*self._commands, *self._repeatable, *self._with_words, "quit"]
        if near := difflib.get_close_matches(command[:20], names, n=1, cutoff=0.7):
            return f"Did you mean {near[0]}?"
        return self._move(typed)

    def _help(self) -> str:
        return f"{_HELP}\n{self.more_help}\n\n{rules_in_words(self.game.rules)}"

    def _moves_meant(self, typed: str) -> list[Move]:
        return moves_meant(self.game, typed, self._table.view)

    def _move(self, typed: str) -> str:
        meant = self._moves_meant(typed)
        if len(meant) == 1:
            return self._play(meant)
        self._options = lettered([[move] for move in meant])
        rows = [f"  {key}  {move}" for key, (move,) in self._options.items()]
        return "\n".join(["Which one? Type its letter.", *rows])

    def _play(self, moves: Sequence[Move]) -> str:
        before = len(self.moves)
        earlier = self._table.file
        self._table.play(moves)
        said = f"Played {describe(self.moves[before:], _PARTS_SHOWN)}.{self._changed()}"
        if self._table.file is earlier:
            return said
        return f"{said}\nThis game goes on in {self._table.file.path}, and {earlier.path} stays as it is."

    def _undo(self, steps: int) -> str:
        if steps > 1 and steps >= len(self._table.history) > 1:
            return self._restart()  # or one entry would wipe the game
        before = self.moves
        self._table.history.undo(steps)
        undone = describe(before[len(self.moves) :], _PARTS_SHOWN) or "the correction"
        return f"Took back {undone}.{self._changed()}"

    def _restart(self) -> str:
        if warning := self._catch_up_on_saving():
            return warning
        self._table.restart()
        self._options = {}
        return "Back at the deal. The earlier try is kept: type back to return to it."

    def _back(self) -> str:
        if self._table.steps_ahead:
            return self._redo(self._table.steps_ahead)
        last_file = self._table.file
        name = self._table.copied_from
        path = last_file.path.with_name(name) if name else None
        if path is None or not path.is_file():
            raise InputError(f"There is no try to go back to here. Open its file with: solitaire {self.command} FILE")
        earlier = self._earlier_try(path)
        if earlier is None:
            raise InputError(f"{path} now holds another deal. Open it with: solitaire {self.command} {path}")
        if warning := self._catch_up_on_saving():
            return warning
        self._table = earlier
        self._options = {}
        return f"Back in {path}." + (f" The later try is kept in {last_file.path}." if last_file.exists else "")

    @abstractmethod
    def _earlier_try(self, path: Path) -> AnyTable | None:
        """The game in that file, unless it is of another deal."""

    def _catch_up_on_saving(self) -> str:
        """A warning, if the game is still not saved."""
        return self._changed().strip() if self._unsaved else ""

    def _redo(self, steps: int) -> str:
        before = len(self.moves)
        self._table.redo(steps)
        redone = describe(self.moves[before:], _PARTS_SHOWN) or "the correction"
        return f"Played {redone} again.{self._changed()}"

    def _changed(self) -> str:
        """Save, and return a warning if that failed."""
        self._options = {}
        self._unsaved = True
        try:
            self._table.save()
        except OSError as error:
            return f"\nNot saved to {self._table.file.path}: {error.strerror}. Type save FILE to put it elsewhere."
        self._unsaved = False
        return ""

    def _save_as(self, name: str) -> str:
        if name:
            self._table.save_as(Path(name.strip("'\"")).expanduser())
        else:
            self._table.save()
        self._unsaved = False
        return f"Saved to {self._table.file.path}." if self._table.file.exists else _NOTHING_SAVED

    def _hint(self) -> Reply:
        return self._advise([])

    def _hint_on(self, typed: str) -> Reply:
        """Also weigh the moves that an entry may mean."""
        if times_meant("draw", typed.lower()):
            return self._advise([Move()])
        return self._advise(self._moves_meant(typed))

    def _advise(self, asked: Sequence[Move]) -> Reply:
        print("Thinking... (Ctrl-C stops)", flush=True)
        most = 1 if asked else _HINTS_SHOWN
        forgotten = self._table.forgotten
        try:
            advice = advise(self.game, reshuffles=_HINT_RESHUFFLES, forgotten=forgotten, include=asked, most=most)
        except KeyboardInterrupt:
            return "No hint."
        if not advice.hints:
            return str(advice)
        self._options = lettered([hint.moves for hint in advice.hints])
        remarks = [cost_in_words(advice, move) for move in asked]
        return hint_wordings(self.game, dict(zip(self._options, advice.hints, strict=False)), remarks)

    def _state(self) -> str:
        return state_of_play(self.game, len(self.moves), bool(self._table.forgotten))

    def _show(self, reply: Reply) -> None:
        game = self.game
        state = self._state()
        deal = "" if game.deal is None else f", deal {game.deal}"
        title = f"{game.rules.name}{deal}: {game.foundation_cards} of {game.rules.cards} home, move {len(self.moves)}"
        wordings = [reply] if isinstance(reply, str) else reply
        self._screen.show(title, self._board, [f"{wording}\n{state}".rstrip() for wording in wordings])

    def _board(self, encoding: str | None, stacked: bool) -> str:
        view = self._table.view
        return coloured_board(view, encoding, stacked) if encoding else text_board(view, stacked)

    def _farewell(self) -> str:
        if self._unsaved and self._changed():
            return f"The game could not be saved. Its moves were: {' '.join(map(str, self.moves))}"
        if not self._table.file.exists:
            return _NOTHING_SAVED
        path = shlex.quote(str(self._table.file.path))
        if self.game.won:
            return f"Saved. {self.after_a_win} {path}"
        return f"Saved. Go on with: solitaire {self.command} {path}"
