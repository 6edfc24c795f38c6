"""A game in progress, with its history and its file."""

import itertools
import secrets
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from solitaire_cli.table.save_file import SaveFile
from solitaire_env import VALIDATION_DEALS, Game, GameRecord, InputError, Move
from solitaire_env.families import new_game
from solitaire_env.formats import PERSON, GameFile, record_of, safe_name
from solitaire_env.game import AnyRules, View, view_of, with_forgotten
from solitaire_training.coach import after

# The states that a game has been through, for undo and redo.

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


# What a played game and a followed game share.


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


# A game that is dealt and played here.

_RANDOM_DEALS = range(VALIDATION_DEALS.stop, 1_000_000)  # short enough to read out


class Step(NamedTuple):
    game: Game
    moves: Sequence[Move] = ()  # that led to it from the step before


class PlayedTable(Table[Step]):
    def __init__(self, record: GameRecord, file: SaveFile) -> None:
        super().__init__(History([Step(record.start())]), file)
        self.player = record.player
        for move in record.moves:
            self.play([Move.parse(move)])

    @property
    def start(self) -> Game:
        return self.history.states[0].game

    @property
    def game(self) -> Game:
        return self.history.now.game

    @property
    def moves(self) -> list[Move]:
        return [move for step in self.history.states for move in step.moves]

    @property
    def record(self) -> GameRecord:
        return record_of(self.start, self.moves, self.player)

    def play(self, moves: Sequence[Move]) -> None:
        self.history.add(Step(after(self.game, moves), moves))

    def rewind(self, moves: int) -> None:
        """Take back steps until no more than that many moves are left."""
        made = itertools.accumulate(len(step.moves) for step in self.history.states)
        self.history.undo(sum(count > moves for count in made))

    def _write(self, path: Path) -> None:
        self.record.save(path)


def new_record(variant: str | AnyRules, deal: int | None, player: str = PERSON) -> GameRecord:
    """A game with no moves yet. Without a number, the deal is a random one."""
    if deal is None:
        deal = secrets.choice(_RANDOM_DEALS)
    return record_of(new_game(variant, deal), [], player)


def is_a_persons(record: GameRecord) -> bool:
    return record.player.endswith(PERSON)


def taken_over(record: GameRecord) -> GameRecord:
    """The same game, for a person to go on with."""
    if is_a_persons(record):
        return record
    return record_of(record.start(), record.moves, f"{record.player}, then {PERSON}")


def record_to_play(file: GameFile) -> GameRecord:
    """The game that a person plays from a record or a deal file."""
    game = file.fully_known("playing")
    return taken_over(file.record) if file.record else record_of(game, [], PERSON)


def is_saved_in_place(file: GameFile) -> bool:
    """Only a person's own record is. Any other file is left as it is."""
    return file.record is not None and is_a_persons(file.record) and not file.followed


def usual_name(record: GameRecord) -> str:
    """Such as gilbert-17.json, or gilbert-planner-17.json for an agent's game."""
    parts = [safe_name(record.variant)]
    if not is_a_persons(record):
        parts.append(safe_name(record.player))
    parts.append("game" if record.deal is None else str(record.deal))
    return "-".join(parts) + ".json"
