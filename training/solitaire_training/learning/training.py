"""Start or resume a training run."""

import os
from pathlib import Path
from typing import Any

from solitaire_agents.data import DATA
from solitaire_agents.networks import POLICY_FILE, read_policy
from solitaire_env.game import get_rules, whole_number
from solitaire_training.extras import require
from solitaire_training.learning.checkpoints import Checkpoint, checkpoints_in, read_checkpoint
from solitaire_training.learning.runs import LOCK_FILE, RUN_FILE, RUN_FORMAT, Run, check_run_folder, files_of_run
from solitaire_training.learning.settings import VALUE_LEARNER, TrainingSettings
from solitaire_training.learning.supervisor import Supervisor
from solitaire_training.learning.trainer import Trainer
from solitaire_training.learning.validation import validation_rate
from solitaire_training.learning.value_trainer import ValueTrainer
from solitaire_training.parallel.deals import Harness
from solitaire_training.parallel.journal import exclusively
from solitaire_training.parallel.progress import notify, progress_bar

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
        threads: the cores to use. The value learner gains from them; torch's networks are too small to gain much.
        progress: show a progress bar.
        checkpoint_seconds: the time between checkpoints.
        command: recorded with the weights as what made them.

    Returns:
        The content of the folder's run.json, whose `curve` lists the evaluations.
    """
    folder = Path(out)
    check_run_folder(folder, settings, resume, overwrite)
    trainer = _make_trainer(settings, device, whole_number("threads", threads, 1, 1024))
    fresh = not (resume and checkpoints_in(folder))
    run = Run(settings, command, started_from=_start_from(trainer, settings) if settings.start_from and fresh else None)
    validation_rate(trainer, settings, 1)  # compile before the clock starts, and before Ctrl-C is held back
    with exclusively(folder / LOCK_FILE, str(folder)):
        check_run_folder(folder, settings, resume, overwrite)
        checkpoint = read_checkpoint(folder) if resume else None
        if checkpoint:
            run = _resume(trainer, checkpoint, settings, folder)
        elif resume:
            notify(f"{folder}: no checkpoint yet, so starting from step 0.")
        bar = progress_bar(progress)
        supervisor = Supervisor(trainer, run, folder, bar, checkpoint_seconds)
        if not checkpoint:
            for path in files_of_run(folder):
                path.unlink()
            RUN_FORMAT.write(folder / RUN_FILE, run.as_json())
            trainer.prepare(Harness(progress=progress))
        with bar:
            supervisor.see_through()
    return run.as_json()


def _make_trainer(settings: TrainingSettings, device: str, threads: int) -> Trainer:
    require("train")
    if settings.learner == VALUE_LEARNER:
        return ValueTrainer(settings, device, threads)
    from solitaire_training.sb3.trainer import Sb3Trainer

    return Sb3Trainer(settings, device, threads)


def _resume(trainer: Trainer, checkpoint: Checkpoint, settings: TrainingSettings, folder: Path) -> Run:
    run = Run.from_json(checkpoint.state["run"], settings)
    trainer.restore(checkpoint)
    goal = (
        f" of {settings.steps:,}"
        if settings.steps
        else f", after {run.seconds / 60:.1f} of {settings.minutes:g} minutes"
    )
    practice = f", and practice game {run.practice_games:,}" if run.practice_games else ""
    notify(f"{folder}: resuming from step {run.steps:,}{goal}{practice}.")
    return run


def _start_from(trainer: Trainer, settings: TrainingSettings) -> dict[str, Any]:
    """Load the weights, and return how they were made."""
    source = Path(str(settings.start_from))
    if settings.start_from == trainer.shipped_agent:
        source = DATA / trainer.shipped_agent / settings.variant
    description, weights = read_policy(
        source.parent if source.name == POLICY_FILE else source, get_rules(settings.variant)
    )
    trainer.set_weights(weights)
    return {
        key: description.get(key)
        for key in ("command", "seed", "steps", "practice_games", "cpu_seconds", "started_from")
    }
