"""The learners by name, and `train`."""

import functools
import importlib
import os
from abc import ABC
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from solitaire_env import InputError
from solitaire_env.extras import require
from solitaire_env.game import brief, one_of, whole_number
from solitaire_training.run.folder import RunFolder, output_of_run
from solitaire_training.run.loop import CHECKPOINT_SECONDS
from solitaire_training.run.settings import Settings, parse_setting
from solitaire_training.run.training import Request, describe_policy, run_training

__all__ = [
    "TrainingSettings",
    "describe_policy",
    "output_of_run",
    "parse_setting",
    "settings_from",
    "stored_settings",
    "train",
]


class Learner(NamedTuple):
    """`module` has the class `Trainer` and the record of settings, and is imported only when the learner is used."""

    module: str
    settings: str
    extra: str | None = None


LEARNERS = {
    "ppo-scorer": Learner("solitaire_training.sb3.learners", "PpoScorerSettings", "train"),
    "ppo-mlp": Learner("solitaire_training.sb3.learners", "PpoSettings", "train"),
    "ppo-cards": Learner("solitaire_training.sb3.learners", "PpoCardsSettings", "train"),
    "dqn-mlp": Learner("solitaire_training.sb3.learners", "DqnSettings", "train"),
    "jax-ppo": Learner("solitaire_training.jax.trainer", "JaxPpoSettings", "jax"),
    "value": Learner("solitaire_training.value.learner", "ValueSettings"),
}
USUAL_LEARNER = "ppo-scorer"


class TrainingSettings(ABC):  # noqa: B024
    """Everything on which a run's result depends. Calling it gives the learner's own record, checked and frozen.

    Args:
        variant: a variant's name, with any changes to its rules.
        steps: env steps in all: by default 3,000,000 for most learners, unless `minutes` is given.
        learner: as in `solitaire train --learner`.
        seed: for the weights, the deals and the sampling.
        settings: any others, named as in `--set`. One that the learner does not have is refused.
    """

    def __new__(
        cls, variant: str, steps: int | None = None, learner: str = USUAL_LEARNER, seed: int = 0, **settings: Any
    ) -> Any:
        return settings_from({"variant": variant, "steps": steps, "learner": learner, "seed": seed, **settings})


TrainingSettings.register(Settings)


def record_of(learner: Any) -> type[Settings]:
    record: type[Settings] = getattr(_module_of(learner), LEARNERS[learner].settings)
    return record


def settings_from(values: Mapping[str, Any]) -> Settings:
    """From every setting by its name, as `--set` and an experiment file give them."""
    values = {"learner": USUAL_LEARNER, **values}
    return record_of(values["learner"]).read(values)


def stored_settings(folder: Path) -> dict[str, Any]:
    """Those of the run in a folder, if it has one. Releases up to 0.3.0 also stored some that its learner lacks."""
    stored = RunFolder(folder).stored_run().get("settings")
    if not stored:
        return {}
    record = record_of(stored.get("learner"))
    return record.in_older_runs | {name: value for name, value in stored.items() if name in record.names()}


def train(
    settings: TrainingSettings | Settings,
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
        device: where to compute, such as "cpu", "cuda" or "auto".
        threads: the cores to use. The value learner gains from them; torch's networks are too small to gain much.
        progress: show a progress bar.
        checkpoint_seconds: the time between checkpoints.
        command: recorded with the weights as what made them.

    Returns:
        The content of the folder's run.json, whose `curve` lists the evaluations.
    """
    if not isinstance(settings, Settings):
        raise InputError(f"Give settings such as TrainingSettings('gilbert', learner='value'), not {brief(settings)}")
    threads = whole_number("threads", threads, 1, 1024)
    make_trainer = functools.partial(_module_of(settings.learner).Trainer, settings, device, threads)
    how = Request(resume, overwrite, progress, checkpoint_seconds, command)
    return run_training(settings, make_trainer, Path(out), how)


def _module_of(name: Any) -> ModuleType:
    learner = LEARNERS[one_of("learner", name, LEARNERS)]
    if learner.extra:
        require(learner.extra)
    return importlib.import_module(learner.module)
