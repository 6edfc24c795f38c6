"""A Stable-Baselines3 learner as a run drives it: imitation, then its steps, then practice."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import KVWriter, Logger

from solitaire_agents.networks import Arrays
from solitaire_agents.trained import policy_agent
from solitaire_training.learning.board import Board
from solitaire_training.learning.checkpoints import Checkpoint
from solitaire_training.learning.runs import Run
from solitaire_training.learning.sb3_settings import PpoScorerSettings, PpoSettings, Sb3Settings
from solitaire_training.parallel.deals import Harness
from solitaire_training.sb3.checkpoint import restore, snapshot
from solitaire_training.sb3.imitation import imitate, load_teacher
from solitaire_training.sb3.learners import describe, make_learner, set_weights, weights_of
from solitaire_training.sb3.practice import practise


class Sb3Trainer:
    """The `Trainer` of the PPO and DQN learners."""

    shipped_agent = "ppo"

    def __init__(self, settings: Sb3Settings, device: str, threads: int) -> None:
        self._settings = settings
        self._threads = threads
        with _torch_threads(threads):
            self._learner = make_learner(settings, device)
        self._teacher = load_teacher(settings) if isinstance(settings, PpoSettings) else None
        self.description = describe(settings)

    def weights(self) -> dict[str, Any]:
        return weights_of(self._learner)

    def set_weights(self, arrays: Arrays) -> None:
        set_weights(self._learner, arrays)

    def snapshot(self) -> Checkpoint:
        return snapshot(self._learner)

    def restore(self, checkpoint: Checkpoint) -> None:
        restore(self._learner, checkpoint)

    def prepare(self, harness: Harness) -> None:
        if self._teacher and isinstance(self._settings, PpoSettings):
            with _torch_threads(self._threads):
                imitate(self._learner, self._teacher, self._settings, harness)

    def learn(self, run: Run, board: Board, pause: Callable[[], None]) -> None:
        learner = self._learner
        settings = self._settings

        def count_and_pause() -> None:
            run.steps = learner.num_timesteps
            pause()

        learner.set_logger(Logger(None, [_BoardWriter(board)]))
        with _torch_threads(self._threads):
            if settings.steps and run.steps < settings.steps:
                # PPO counts this in rollouts, and DQN in episodes.
                log_interval = 1 if isinstance(settings, PpoSettings) else settings.envs
                steps_left = settings.steps - run.steps
                callback = _BetweenUpdates(count_and_pause)
                learner.learn(steps_left, callback, reset_num_timesteps=False, log_interval=log_interval)
                run.steps = learner.num_timesteps
            if isinstance(settings, PpoScorerSettings) and run.practice_games < settings.practice_games:
                pause()
                policy: Any = learner.policy
                for played in practise(policy, self._agent, run.practice_games, settings.practice_games):
                    run.practice_games = played
                    pause()

    def _agent(self) -> Any:
        return policy_agent("practice", self._settings.rules, self.description, self.weights(), 0)


class _BetweenUpdates(BaseCallback):
    def __init__(self, action: Callable[[], None]) -> None:
        super().__init__()
        self._action = action

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        self._action()


class _BoardWriter(KVWriter):
    def __init__(self, board: Board) -> None:
        self._board = board

    def write(self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0) -> None:
        shown = {name: value for name, value in key_values.items() if "tensorboard" not in key_excluded[name]}
        self._board.record({name: float(value) for name, value in shown.items()}, step)


@contextlib.contextmanager
def _torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
