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


class FollowedTable(Table[FollowedGame]):
    def __init__(self, followed: FollowedGame, file: SaveFile) -> None:
        earlier = [dataclasses.replace(followed, turns=followed.turns[:made]) for made in range(len(followed.turns))]
        super().__init__(History([*earlier, followed]), file)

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
        """It stops at a card that needs a name."""
        self.check_answered()
        self.history.add(self.followed.after(moves))

    def check_answered(self) -> None:
        if self.followed.question:
            raise InputError("First name what turned up, or undo.")

    def _write(self, path: Path) -> None:
        self.followed.save(path)
