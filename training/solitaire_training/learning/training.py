"""Start or resume a training run."""

import os
from pathlib import Path
from typing import Any

from solitaire_agents.data import nearest_weights
from solitaire_agents.loading import AGENTS
from solitaire_agents.networks import POLICY_FILE, read_policy
from solitaire_env import InputError
from solitaire_env.extras import require
from solitaire_env.game import get_rules, whole_number
from solitaire_training.learning.checkpoints import Checkpoint, checkpoints_in, read_checkpoint
from solitaire_training.learning.runs import LOCK_FILE, RUN_FILE, RUN_FORMAT, Run, check_run_folder, files_of_run
from solitaire_training.learning.settings import TrainingSettings
from solitaire_training.learning.supervisor import Supervisor
from solitaire_training.learning.trainer import Trainer
from solitaire_training.learning.validation import validation_rate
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
        device: where to compute, such as "cpu", "cuda" or "auto".
        threads: the cores to use. The value learner gains from them; torch's networks are too small to gain much.
        progress: show a progress bar.
        checkpoint_seconds: the time between checkpoints.
        command: recorded with the weights as what made them.

    Returns:
        The content of the folder's run.json, whose `curve` lists the evaluations.
    """
    folder = Path(out)
    check_run_folder(folder, settings, resume, overwrite)
    learner = settings.for_learner()
    require(learner.extra)
    trainer = learner.make_trainer(device, whole_number("threads", threads, 1, 1024))
    run = Run(settings, command)
    resumes = resume and bool(checkpoints_in(folder))
    if settings.start_from and not resumes:
        run.started_from = _start_from(trainer, settings)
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
            supervisor.train()
    return run.as_json()


def _resume(trainer: Trainer, checkpoint: Checkpoint, settings: TrainingSettings, folder: Path) -> Run:
    run = Run.from_json(checkpoint.state["run"], settings)
    trainer.restore(checkpoint)
    if settings.steps:
        goal = f" of {settings.steps:,}"
    else:
        minutes = settings.minutes or 0
        goal = f", after {run.share_done * minutes:.1f} of {minutes:g} minutes"
    practice = f", and practice game {run.practice_games:,}" if run.practice_games else ""
    notify(f"{folder}: resuming from step {run.steps:,}{goal}{practice}.")
    return run


def _start_from(trainer: Trainer, settings: TrainingSettings) -> dict[str, Any]:
    """Load the weights, and return how they were made."""
    rules = get_rules(settings.variant)
    source = Path(str(settings.start_from))
    if trainer.shipped_agent and settings.start_from == trainer.shipped_agent:
        source = nearest_weights(trainer.shipped_agent, rules)
        rules = get_rules(source.name)
    elif settings.start_from in AGENTS and not source.exists():
        shipped = f"{trainer.shipped_agent}, or " if trainer.shipped_agent else ""
        raise InputError(
            f"The learner {settings.learner} cannot start from the agent {settings.start_from}. "
            f"Give {shipped}the folder of one of its runs."
        )
    elif source.name == POLICY_FILE:
        source = source.parent
    description, weights = read_policy(source, rules)
    trainer.set_weights(weights)
    origin = ("variant", "command", "seed", "steps", "practice_games", "cpu_seconds", "started_from")
    return {key: description.get(key) for key in origin}
