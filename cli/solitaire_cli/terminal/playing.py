"""A game that is dealt and played here."""

import itertools
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from solitaire_cli.terminal.finishing import finishing_moves, only_runs_left
from solitaire_cli.terminal.history import History
from solitaire_cli.terminal.one_game import file_named
from solitaire_cli.terminal.save_file import SaveFile, save_file_for
from solitaire_cli.terminal.session import Reply, Session
from solitaire_env import VALIDATION_DEALS, Game, InputError, Move, Rules
from solitaire_env.formats import PERSON, record_of, safe_name
from solitaire_training.coach import after

_RANDOM_DEALS = range(VALIDATION_DEALS.stop, 1_000_000)  # short enough to read out


class Step(NamedTuple):
    game: Game
    moves: Sequence[Move] = ()  # that led to it from the step before


class Playing(Session[Step]):
    command = "play"
    reminder = "Enter draws. Move with 7h, 7h 3, 2 5 or w. Also: undo, hint, help, quit."
    more_help = "finish       play out a won game       new, new 17   another deal"

    def __init__(self, start: Game, moves: Sequence[str], file: SaveFile, player: str) -> None:
        super().__init__(History([Step(start)]), file)
        self._player = player
        self._commands["finish"] = lambda: self._play(finishing_moves(self.game))
        self._with_words["new"] = self._new_game
        for move in moves:
            self._make([Move.parse(move)])

    @property
    def game(self) -> Game:
        return self._history.now.game

    @property
    def moves(self) -> list[Move]:
        return list(itertools.chain.from_iterable(step.moves for step in self._history.states))

    def _make(self, moves: Sequence[Move]) -> None:
        self._history.add(Step(after(self.game, moves), moves))

    def _write(self, path: Path) -> None:
        record_of(self._history.states[0].game, self.moves, self._player).save(path)

    def _answer(self, typed: str) -> Reply:
        return super()._answer(typed or "finish" * only_runs_left(self.game))

    def _state(self) -> str:
        return "Only runs are left. Press Enter to finish." if only_runs_left(self.game) else super()._state()

    def _new_game(self, deal: str) -> str:
        if deal and not (deal.isascii() and deal.isdecimal() and len(deal) < 30):
            raise InputError("Type new for a random deal, or new 17 for deal 17.")
        start = _dealt(self.game.rules, int(deal) if deal else None)
        if self._unsaved and (warning := self._changed()):
            return warning.strip()
        kept = f" The last one is kept in {self._file.path}." * self._file.exists
        self._file, self._history = SaveFile(_usual_path(start)), History([Step(start)])
        self._player, self._options = PERSON, {}
        return f"A new game.{kept}"


def _dealt(variant: str | Rules, deal: int | None) -> Game:
    return Game(variant, secrets.choice(_RANDOM_DEALS) if deal is None else deal)


def _usual_path(start: Game) -> Path:
    return Path(f"{safe_name(start.rules.name)}-{'game' if start.deal is None else start.deal}.json")


def open_game(target: str, variant: str | None, deal: int | None, save: Path | None, overwrite: bool) -> Playing:
    """Start a variant's deal, or go on from a file. Only a person's own record is saved in place."""
    file = file_named(target, variant, deal)
    start, record = (file.fully_known("playing"), file.record) if file else (_dealt(target, deal), None)
    start = record.start() if record else start
    own = record is None or record.player.endswith(PERSON)
    player = PERSON if record is None else record.player if own else f"{record.player}, then {PERSON}"
    resumed = file.path if file and record and own and not file.followed else None
    saved = save_file_for(Playing.command, _usual_path(start), resumed, save, overwrite)
    return Playing(start, record.moves if record else (), saved, player)
