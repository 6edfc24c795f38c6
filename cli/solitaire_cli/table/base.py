"""What a played game and a followed game share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Generic

from solitaire_cli.table.history import History, State
from solitaire_cli.table.save_file import SaveFile
from solitaire_env import Game, Move
from solitaire_env.game import View, view_of, with_forgotten


class Table(ABC, Generic[State]):
    """A game in progress, the steps that led to it, and the file that keeps it."""

    def __init__(self, history: History[State], file: SaveFile) -> None:
        self.history = history
        self.file = file

    @property
    @abstractmethod
    def game(self) -> Game: ...

    @property
    @abstractmethod
    def moves(self) -> list[Move]: ...

    @abstractmethod
    def play(self, moves: Sequence[Move]) -> None:
        """Add moves that one undo takes back together."""

    @abstractmethod
    def _write(self, path: Path) -> None: ...

    @property
    def forgotten(self) -> Sequence[int]:
        """The places in the waste and the stock of drawn cards that the player no longer knows."""
        return ()

    @property
    def view(self) -> View:
        return with_forgotten(view_of(self.game), self.forgotten)

    def save(self) -> None:
        self.file.save(self._write)

    def save_as(self, path: Path) -> None:
        self.file.save_as(self._write, path)
