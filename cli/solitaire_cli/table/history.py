"""What a played game and a followed game share: undo and redo, and a file that never loses a game."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Generic, TypeVar

from solitaire_cli.table.save_file import SaveFile
from solitaire_env import Game, InputError, Move
from solitaire_env.game import View, view_of, with_forgotten

State = TypeVar("State")


class History(Generic[State]):
    def __init__(self, states: list[State]) -> None:
        self.states = states
        self._undone: list[State] = []

    def __len__(self) -> int:
        """The steps that can be taken back."""
        return len(self.states) - 1

    @property
    def now(self) -> State:
        return self.states[-1]

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def add(self, state: State) -> None:
        self.states.append(state)
        self._undone.clear()

    def amend(self, state: State) -> None:
        """Replace the last step, so that one undo takes back both."""
        self.states[-1] = state
        self._undone.clear()

    def undo(self, steps: int) -> None:
        """Take back that many steps, or as many as there are."""
        if len(self) == 0:
            raise InputError("There is no move to take back.")
        for _ in range(min(steps, len(self))):
            self._undone.append(self.states.pop())

    def redo(self, steps: int) -> None:
        if not self.can_redo:
            raise InputError("No move has been taken back.")
        for _ in range(min(steps, len(self._undone))):
            self.states.append(self._undone.pop())


def moves_still_copied(moves: Sequence[object], copied: Sequence[object]) -> int:
    """A copied move that was taken back and replaced is the player's own, and so are all after it."""
    count = len(copied)
    while moves[:count] != copied[:count]:
        count -= 1
    return count


class Table(ABC, Generic[State]):
    """A game in progress, the steps that led to it, and the file that keeps it.

    After a restart, and in a game that is closed, the player is only looking: the file stays as it is, and the next
    step goes to a new one.
    """

    def __init__(self, states: list[State], file: SaveFile, is_saved: bool) -> None:
        """`is_saved` says that the file holds this very game."""
        self.history = History(states)
        self.file = file
        self.is_restarted = False
        self._saved = list(states) if is_saved else []

    @property
    @abstractmethod
    def game(self) -> Game: ...

    @property
    @abstractmethod
    def moves(self) -> list[Move]: ...

    @property
    @abstractmethod
    def copied_from(self) -> str | None:
        """The name of the file with the earlier try, which lies beside this game's."""

    @abstractmethod
    def play(self, moves: Sequence[Move]) -> None:
        """Add moves that one undo takes back together."""

    @abstractmethod
    def _is_closed(self, last: State) -> bool:
        """Whether a game that ends so is never rewritten."""

    @abstractmethod
    def _branch_off(self) -> None:
        """Become a new game that goes on from the present position, with a file of its own."""

    @abstractmethod
    def _write(self, path: Path) -> None:
        """Write the `whole_game`."""

    @property
    def forgotten(self) -> Sequence[int]:
        """The places in the waste and the stock of drawn cards that the player no longer knows."""
        return ()

    @property
    def view(self) -> View:
        return with_forgotten(view_of(self.game), self.forgotten)

    @property
    def is_looking(self) -> bool:
        is_within_the_file = len(self.history.states) <= len(self._saved)
        return is_within_the_file and (self.is_restarted or self._is_closed(self._saved[-1]))

    @property
    def whole_game(self) -> list[State]:
        """It goes beyond the present position while the player is looking back."""
        return self._saved if self.is_looking else self.history.states

    @property
    def steps_ahead(self) -> int:
        return len(self.whole_game) - len(self.history.states)

    def add(self, state: State) -> None:
        if self.is_looking:
            self._branch_off()
            self._saved = []
        self.is_restarted = False
        self.history.add(state)

    def restart(self) -> None:
        self.history.undo(len(self.history))
        self.is_restarted = True

    def redo(self, steps: int) -> None:
        self.history.redo(steps)
        if not self.steps_ahead:
            self.is_restarted = False

    def save(self) -> None:
        if not self.is_looking:
            self.file.save(self._write)
            self._saved = list(self.history.states)

    def save_as(self, path: Path) -> None:
        self.file.save_as(self._write, path)
        self._saved = list(self.whole_game)
