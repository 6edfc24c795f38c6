"""Watch over a trainer: show its progress, and validate, save or stop it between its updates."""

import contextlib
import math
import time
from pathlib import Path

from rich.progress import Progress

from solitaire_training.learning.board import Board
from solitaire_training.learning.checkpoints import write_checkpoint
from solitaire_training.learning.curve import CurveRecorder
from solitaire_training.learning.runs import RUN_FILE, RUN_FORMAT, Run
from solitaire_training.learning.trainer import Trainer
from solitaire_training.learning.validation import is_validation_due, keep_if_best, validation_rate
from solitaire_training.parallel.progress import notify
from solitaire_training.parallel.signals import signals_deferred


class _Stopped(Exception):
    """Leaves `learn` between two updates."""


class Supervisor:
    """Runs a trainer to the end of its run, or until a signal stops it."""

    def __init__(self, trainer: Trainer, run: Run, folder: Path, bar: Progress, checkpoint_seconds: float) -> None:
        self._trainer = trainer
        self._run = run
        self._folder = folder
        self._bar = bar
        self._checkpoint_seconds = checkpoint_seconds
        self._recorder = CurveRecorder(run.curve)
        self._recorder.add_earlier_time(run.cpu_seconds, run.seconds)
        self._last_saved = time.monotonic()

    def train(self) -> None:
        settings = self._run.settings
        # What was logged up to the checkpoint stands.
        first_logged_step = self._run.steps + 1 if self._run.curve else self._run.steps
        self._total = settings.steps or math.ceil(60 * (settings.minutes or 0))
        self._steps_task = self._bar.add_task(settings.variant, total=self._total)
        self._practice_task = self._bar.add_task("practice games", total=settings.practice_games, visible=False)
        with (
            contextlib.closing(Board(self._folder / "tensorboard", first_logged_step)) as self._board,
            signals_deferred() as self._signals,
            contextlib.suppress(_Stopped),
        ):
            self._trainer.learn(self._run, self._board, self._pause)
            self._pause(finished=True)

    def _pause(self, finished: bool = False) -> None:
        self._note_progress()
        validated = False
        if is_validation_due(self._run) and not self._signals:
            validated = self._validate()
        stopping = bool(self._signals)
        checkpoint_is_due = time.monotonic() - self._last_saved >= self._checkpoint_seconds
        if validated or finished or stopping or checkpoint_is_due:
            write_checkpoint(self._folder, self._trainer.snapshot(), self._run)
            RUN_FORMAT.write(self._folder / RUN_FILE, self._run.as_json())
            self._last_saved = time.monotonic()
        if stopping:
            notify(f"Stopped at step {self._run.steps:,}, with a checkpoint in {self._folder}. Add --resume to go on.")
            raise _Stopped

    def _note_progress(self) -> None:
        run = self._run
        run.cpu_seconds = self._recorder.cpu_seconds
        run.seconds = self._recorder.seconds
        self._bar.update(self._steps_task, completed=round(min(run.share_done, 1) * self._total))
        self._bar.update(self._practice_task, completed=run.practice_games, visible=run.practice_games > 0)

    def _validate(self) -> bool:
        """False if a signal cut it short. It is then still due when the run is resumed."""
        run = self._run
        rate = None
        with self._recorder.evaluating(), self._signals.abandoning():
            rate = validation_rate(self._trainer, run.settings)
        if rate is not None:
            deals = run.settings.evaluation_deals or 1
            point = self._recorder.add(run.steps, run.seconds, deals, rate, run.practice_games)
            keep_if_best(self._trainer, run, self._folder, point)
            self._board.record({"eval/success_rate": rate.value}, run.steps)
            self._bar.update(self._steps_task, description=f"{run.settings.variant}, validation {rate.value:5.1%}")
        return rate is not None
