"""Watch over a trainer: show its progress, and validate, save or stop it between its updates."""

import contextlib
import time
from pathlib import Path

from rich.progress import Progress

from solitaire_training.learning.board import Board
from solitaire_training.learning.checkpoints import write_checkpoint
from solitaire_training.learning.runs import RUN_FILE, RUN_FORMAT, Run
from solitaire_training.learning.trainer import Trainer
from solitaire_training.learning.validation import is_validation_due, validate
from solitaire_training.parallel.progress import notify
from solitaire_training.parallel.signals import signals_deferred


class _Stopped(Exception):
    """Leaves `learn` between two updates."""


class Supervisor:
    def __init__(self, trainer: Trainer, run: Run, folder: Path, bar: Progress, checkpoint_seconds: float) -> None:
        self._trainer, self._run, self._folder, self._bar = trainer, run, folder, bar
        self._checkpoint_seconds = checkpoint_seconds
        self._cpu_origin = time.process_time() - run.cpu_seconds
        self._clock_origin, self._last_saved = time.monotonic() - run.seconds, time.monotonic()

    def see_through(self) -> None:
        settings = self._run.settings
        self._steps_task = self._bar.add_task(
            settings.variant, total=settings.steps or round(60 * (settings.minutes or 0))
        )
        self._practice_task = self._bar.add_task("practice games", total=settings.practice_games, visible=False)
        with (
            contextlib.closing(Board(self._folder / "tensorboard")) as self._board,
            signals_deferred() as self._signals,
            contextlib.suppress(_Stopped),
        ):
            self._trainer.learn(self._run, self._board, self._pause)
            self._take_stock(must_save=True)

    def _pause(self) -> None:
        stopping = bool(self._signals)
        self._take_stock(must_save=stopping)
        if stopping:
            notify(f"Stopped at step {self._run.steps:,}, with a checkpoint in {self._folder}. Add --resume to go on.")
            raise _Stopped

    def _take_stock(self, must_save: bool) -> None:
        run = self._run
        run.cpu_seconds = round(time.process_time() - self._cpu_origin, 1)
        run.seconds = round(time.monotonic() - self._clock_origin, 3)
        self._bar.update(
            self._steps_task, completed=min(run.steps, run.settings.steps) if run.settings.steps else int(run.seconds)
        )
        self._bar.update(self._practice_task, completed=run.practice_games, visible=run.practice_games > 0)
        if validating := is_validation_due(run):
            rate = validate(self._trainer, run, self._folder).win_rate
            self._board.record({"eval/success_rate": rate}, run.steps)
            self._bar.update(self._steps_task, description=f"{run.settings.variant}, validation {rate:5.1%}")
        if validating or must_save or time.monotonic() - self._last_saved >= self._checkpoint_seconds:
            write_checkpoint(self._folder, self._trainer.snapshot(), run)
            RUN_FORMAT.write(self._folder / RUN_FILE, run.as_json())
            self._last_saved = time.monotonic()
