"""A game that is dealt and played here, and the records that it starts from."""

import dataclasses
import functools
import itertools
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from solitaire_cli.table.history import Table, moves_still_copied
from solitaire_cli.table.save_file import SaveFile, free_path_like
from solitaire_env import VALIDATION_DEALS, Game, GameRecord, Move
from solitaire_env.families import new_game
from solitaire_env.formats import PERSON, GameFile, record_of, safe_name
from solitaire_env.game import AnyRules
from solitaire_training.coach import Standing, after, standing_of

_RANDOM_DEALS = range(VALIDATION_DEALS.stop, 1_000_000)  # short enough to read out
_TAKEN_OVER = f", then {PERSON}"


@dataclass(frozen=True)
class Step:
    game: Game
    moves: Sequence[Move] = ()  # that led to it from the step before

    @functools.cached_property
    def standing(self) -> Standing:
        return standing_of(self.game)


class PlayedTable(Table[Step]):
    def __init__(self, record: GameRecord, file: SaveFile, is_saved: bool = False) -> None:
        steps = [Step(record.start())]
        for move in map(Move.parse, record.moves):
            steps.append(Step(after(steps[-1].game, [move]), [move]))
        super().__init__(steps, file, is_saved)
        self._begun_as = record

    @property
    def start(self) -> Game:
        return self.history.states[0].game

    @property
    def game(self) -> Game:
        return self.history.now.game

    @property
    def standing(self) -> Standing:
        return self.history.now.standing

    @property
    def moves(self) -> list[Move]:
        return [move for step in self.history.states for move in step.moves]

    @property
    def copied_from(self) -> str | None:
        return self._begun_as.copied_from

    @property
    def record(self) -> GameRecord:
        """Of the whole game."""
        moves = tuple(str(move) for step in self.whole_game for move in step.moves)
        copied = moves_still_copied(moves, self._begun_as.moves[: self._begun_as.copied_moves])
        return dataclasses.replace(self._begun_as, moves=moves, copied_moves=copied)

    def play(self, moves: Sequence[Move]) -> None:
        self.add(Step(after(self.game, moves), moves))

    def extend(self, move: Move) -> None:
        """Add an agent's next move to the end of its own record."""
        assert not self.steps_ahead
        self.history.add(Step(after(self.game, [move]), [move]))

    def rewind(self, moves: int) -> None:
        """Take back steps until no more than that many moves are left."""
        made = itertools.accumulate(len(step.moves) for step in self.history.states)
        self.history.undo(sum(count > moves for count in made))

    def save(self) -> None:
        """To go back in a game that is kept elsewhere makes no new one."""
        record = self.record
        if self.file.exists or not record.copied_from or len(record.moves) > record.copied_moves:
            super().save()

    def _is_closed(self, last: Step) -> bool:
        return not is_a_persons(self._begun_as) or last.standing.is_over

    def _branch_off(self) -> None:
        record = continuation(self.record, self.file.path.name, len(self.moves))
        self.file = SaveFile(free_path_like(self.file.path.with_name(usual_name(record))))
        self._begun_as = record

    def _write(self, path: Path) -> None:
        self.record.save(path)


def saved_table(record: GameRecord, path: Path) -> PlayedTable:
    """The game that was read from this file."""
    return PlayedTable(record, SaveFile(path, replaces=True), is_saved=True)


def new_record(variant: str | AnyRules, deal: int | None, player: str = PERSON) -> GameRecord:
    """A game with no moves yet. Without a number, the deal is a random one."""
    if deal is None:
        deal = secrets.choice(_RANDOM_DEALS)
    return record_of(new_game(variant, deal), [], player)


def is_a_persons(record: GameRecord) -> bool:
    return record.player.endswith(PERSON)


def is_taken_over(record: GameRecord) -> bool:
    """Whether a person goes on from an agent's moves."""
    return record.player.endswith(_TAKEN_OVER)


def continuation(record: GameRecord, name: str, moves: int) -> GameRecord:
    """A person's game that goes on after so many moves of the record in the file of that name."""
    player = record.player if is_a_persons(record) else record.player + _TAKEN_OVER
    return dataclasses.replace(
        record, moves=record.moves[:moves], player=player if moves else PERSON, copied_from=name, copied_moves=moves
    )


def record_in(file: GameFile) -> GameRecord:
    """A deal file gives one with no moves."""
    game = file.fully_known("playing")
    return file.record or record_of(game, [], PERSON)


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
