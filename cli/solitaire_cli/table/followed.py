"""A game that is played elsewhere, and typed in."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from solitaire_cli.table.base import Table
from solitaire_cli.table.history import History
from solitaire_cli.table.save_file import SaveFile
from solitaire_env import Game, InputError, Move
from solitaire_env.formats import FollowedGame
from solitaire_env.game import PLACES, View
from solitaire_training.coach import after


class FollowedTable(Table[FollowedGame]):
    def __init__(self, followed: FollowedGame, file: SaveFile) -> None:
        earlier = [dataclasses.replace(followed, turns=followed.turns[:made]) for made in range(len(followed.turns))]
        super().__init__(History([*earlier, followed]), file)
        self._interrupted: list[Move] = []  # the moves of the last entry that wait for a card's name
        self._interrupted_at = 0

    @property
    def followed(self) -> FollowedGame:
        return self.history.now

    @property
    def game(self) -> Game:
        return self.followed.game

    @property
    def moves(self) -> list[Move]:
        return [turn.move for turn in self.followed.turns]

    @property
    def forgotten(self) -> Sequence[int]:
        return self.followed.forgotten

    @property
    def view(self) -> View:
        """A card that has turned up in a column shows as ?? until it is named."""
        view = super().view
        question = self.followed.question
        if question is None or question.place == "waste":
            return view
        runs = list(view.face_up)
        runs[PLACES[question.place]] = ("??",)
        return dataclasses.replace(view, face_up=tuple(runs))

    def play(self, moves: Sequence[Move]) -> None:
        """It stops at a card that needs a name, and keeps the other moves as `waiting_moves`."""
        self.check_answered()
        after(self.game, moves)  # an entry that would turn illegal halfway is refused whole
        made_before = len(self.followed.turns)
        self.history.add(self.followed.after(moves))
        self._interrupted_at = len(self.followed.turns)
        self._interrupted = list(moves[self._interrupted_at - made_before :])

    @property
    def waiting_moves(self) -> list[Move]:
        """What is left of an entry such as d3, unless its moves have been taken back."""
        return self._interrupted if len(self.followed.turns) == self._interrupted_at else []

    def check_answered(self) -> None:
        if self.followed.question:
            raise InputError("First name what turned up, or undo.")

    def _write(self, path: Path) -> None:
        self.followed.save(path)
