"""A training run: its folder, its evaluations and its checkpoints."""

import contextlib
import dataclasses
import os
import signal
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from rich.progress import Progress
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from solitaire_agents._weights import DATA, POLICY_FILE, policy_agent, read_policy, save_policy
from solitaire_env import VALIDATION_DEALS
from solitaire_env._checks import whole_number
from solitaire_env._rules import get_rules
from solitaire_training._evaluation import evaluate
from solitaire_training._journal import exclusively
from solitaire_training._over_deals import Harness
from solitaire_training._progress import notify, progress_bar
from solitaire_training._runs import LOCK_FILE, RUN_FILE, RUN_FORMAT, check_run_folder, files_of_run
from solitaire_training._settings import TrainingSettings
from solitaire_training.sb3._checkpoint import checkpoints_in, read_checkpoint, restore, write_checkpoint
from solitaire_training.sb3._imitation import imitate, load_teacher
from solitaire_training.sb3._learners import Learner, describe, make_learner, set_weights, weights_of
from solitaire_training.sb3._practice import practise

CHECKPOINT_SECONDS = 30.0


def train(
    settings: TrainingSettings,
    out: str | os.PathLike[str],
    *,
    resume: bool = False,
    overwrite: bool = False,
    device: str = "cpu",
    threads: int = 1,
    progress: bool = False,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
    command: str | None = None,
) -> dict[str, Any]:
    """Train a policy, and keep the one that does best on validation deals in the folder `out`.

    Ctrl-C and SIGTERM write a checkpoint, and then take their usual effect.

    Args:
        settings: what to train.
        out: the run's folder. `solitaire_agents.load` takes it.
        resume: go on from the folder's last checkpoint, if it has one.
        overwrite: replace a run that is already there.
        device: for torch.
        threads: torch's threads. These networks are too small to gain much from more than one.
        progress: show a progress bar.
        checkpoint_seconds: the time between checkpoints.
        command: recorded with the weights as what made them.

    Returns:
        The content of the folder's run.json, whose `curve` lists the evaluations.
    """
    folder = Path(out)
    check_run_folder(folder, settings, resume, overwrite)
    with _torch_threads(threads):
        learner = make_learner(settings, device)
        fresh = not (resume and checkpoints_in(folder))
        ancestor = _start_from(learner, settings) if settings.start_from and fresh else None
        teacher = load_teacher(settings) if settings.imitate else None
        with exclusively(folder / LOCK_FILE, str(folder)):
            check_run_folder(folder, settings, resume, overwrite)
            checkpoint = read_checkpoint(folder) if resume else None
            run: dict[str, Any] = {"settings": dataclasses.asdict(settings), "command": command, "steps": 0}
            run |= {"practice_games": 0, "cpu_seconds": 0.0, "started_from": ancestor, "curve": []}
            if checkpoint:
                run = checkpoint.state["run"] | {"settings": run["settings"]}
            keeper = _Keeper(folder, settings, run, checkpoint_seconds)
            if checkpoint:
                restore(learner, checkpoint)
                practice = f", and practice game {run['practice_games']:,}" if run["practice_games"] else ""
                notify(f"{folder}: resuming from step {learner.num_timesteps:,} of {settings.steps:,}{practice}.")
            else:
                if resume:
                    notify(f"{folder}: no checkpoint yet, so starting from step 0.")
                for path in files_of_run(folder):
                    path.unlink()
                RUN_FORMAT.write(folder / RUN_FILE, run)
                if teacher:
                    imitate(learner, teacher, settings, Harness(progress=progress))
            with progress_bar(progress) as bar:
                keeper.see_through(learner, bar)
            return keeper.run


class _Stopped(Exception):
    """Leaves `learn` between two updates."""


class _Keeper(BaseCallback):
    """Evaluates and saves between updates, when the learner's state is whole."""

    def __init__(self, folder: Path, settings: TrainingSettings, run: dict[str, Any], interval: float) -> None:
        super().__init__()
        self.folder, self.settings, self.run, self._interval = folder, settings, run, interval
        self._rules = get_rules(settings.variant)
        self._cpu_origin = time.process_time() - run["cpu_seconds"]
        self._last_saved = time.monotonic()

    def see_through(self, learner: Learner, bar: Progress) -> None:
        self._learner, self._bar = learner, bar
        self._task = bar.add_task(self.settings.variant, total=self.settings.steps, completed=learner.num_timesteps)
        board = TensorBoardOutputFormat(str(self.folder / "tensorboard"))
        learner.set_logger(Logger(None, [board]))
        with contextlib.closing(board), _signals_deferred() as self._signals, contextlib.suppress(_Stopped):
            if learner.num_timesteps < self.settings.steps:
                remaining = self.settings.steps - learner.num_timesteps
                log_interval = 1 if hasattr(learner, "rollout_buffer") else self.settings.envs
                learner.learn(remaining, callback=self, reset_num_timesteps=False, log_interval=log_interval)
            if self.run["practice_games"] < self.settings.practice_games:
                self._tend(finished=False)
                self._practise()
            self._tend(finished=True)

    def _practise(self) -> None:
        policy: Any = self._learner.policy
        done, games = self.run["practice_games"], self.settings.practice_games
        task = self._bar.add_task("practice games", total=games, completed=done)
        for played in practise(policy, self._agent, done, games):
            self.run["practice_games"] = played
            self._bar.update(task, completed=played)
            self._tend(finished=False)

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        self._tend(finished=False)

    def _tend(self, finished: bool) -> None:
        steps, curve = self._learner.num_timesteps, self.run["curve"]
        self._bar.update(self._task, completed=min(steps, self.settings.steps))
        point = {"steps": steps, "practice_games": self.run["practice_games"]}
        due = not curve or self._stage(point) > self._stage(curve[-1])
        if due:
            self._evaluate(point)
        if due or finished or self._signals or time.monotonic() - self._last_saved >= self._interval:
            self.run |= {"steps": steps, "cpu_seconds": self._cpu_seconds()}
            write_checkpoint(self.folder, self._learner, self.run)
            RUN_FORMAT.write(self.folder / RUN_FILE, self.run)
            self._last_saved = time.monotonic()
        if self._signals and not finished:
            notify(f"Stopped at step {steps:,}, with a checkpoint in {self.folder}. Add --resume to go on.")
            raise _Stopped

    def _stage(self, point: dict[str, Any]) -> tuple[int, int]:
        count, games = self.settings.evaluations, max(self.settings.practice_games, 1)
        return point["steps"] * count // self.settings.steps, point["practice_games"] * count // games

    def _cpu_seconds(self) -> float:
        return round(float(time.process_time() - self._cpu_origin), 1)

    def _agent(self) -> Any:
        return policy_agent("validation", self._rules, describe(self.settings), weights_of(self._learner), 0)

    def _evaluate(self, point: dict[str, Any]) -> None:
        description, weights, deals = describe(self.settings), weights_of(self._learner), self.settings.evaluation_deals
        rate = evaluate(self._agent(), self._rules, VALIDATION_DEALS[:deals]).win_rate
        point |= {"cpu_seconds": self._cpu_seconds(), "validation_deals": deals}
        point |= {"win_rate": rate.value, "low": rate.low, "high": rate.high}
        if all(rate.value >= earlier["win_rate"] for earlier in self.run["curve"]):
            origin = {key: self.run[key] for key in ("command", "settings", "started_from")}
            save_policy(self.folder, self._rules, description | origin | {"seed": self.settings.seed} | point, weights)
        self.run["curve"].append(point)
        self._learner.logger.record("eval/success_rate", rate.value)
        self._learner.logger.dump(point["steps"])
        self._bar.update(self._task, description=f"{self.settings.variant}, validation {rate.value:5.1%}")


def _start_from(learner: Learner, settings: TrainingSettings) -> dict[str, Any]:
    """Load the weights, and return how they were made."""
    source = DATA / "ppo" / settings.variant if settings.start_from == "ppo" else Path(str(settings.start_from))
    description, weights = read_policy(
        source.parent if source.name == POLICY_FILE else source, get_rules(settings.variant)
    )
    set_weights(learner, weights)
    return {
        key: description.get(key)
        for key in ("command", "seed", "steps", "practice_games", "cpu_seconds", "started_from")
    }


@contextlib.contextmanager
def _torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(whole_number("threads", count, 1, 1024))
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextlib.contextmanager
def _signals_deferred() -> Iterator[list[int]]:
    """Collect Ctrl-C and SIGTERM in a list, and deliver the first when the block ends."""
    received: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, lambda number, _: received.append(number)) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])
        raise KeyboardInterrupt  # the signal was ignored, but the run has stopped all the same
