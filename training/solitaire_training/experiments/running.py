"""Run every training of an experiment. One that fails does not stop the others."""

import contextlib
import functools
import traceback
from collections.abc import Iterator
from pathlib import Path

from solitaire_agents.agent import labelled
from solitaire_agents.networks import POLICY_FILE
from solitaire_agents.references import error_in_brief
from solitaire_env import InputError
from solitaire_env.formats import write_atomically
from solitaire_training.evaluation.playing import evaluate
from solitaire_training.evaluation.tasks import EVERY_MOVE, describe_counting
from solitaire_training.experiments.experiment import Experiment, PlannedRun
from solitaire_training.experiments.outside import OutsideRun, OutsideSettings, finished_result, keep_result
from solitaire_training.experiments.reruns import check_same_run, note_inputs
from solitaire_training.experiments.results import Failure, RunResult, wins_as_text
from solitaire_training.experiments.suite import TASK_OPTIONS
from solitaire_training.extras import require
from solitaire_training.learning.learner_settings import EnvLearnerSettings
from solitaire_training.learning.runs import LOCK_FILE, RUN_FILE
from solitaire_training.learning.settings import TrainingSettings
from solitaire_training.learning.training import train
from solitaire_training.parallel.jobs import Needs, WorkerDiedError, Workers, in_own_process, run_jobs
from solitaire_training.parallel.journal import exclusively
from solitaire_training.parallel.progress import notify, progress_bar

ERROR_FILE = "error.txt"
_OUTSIDE_LEARNER_MB = 500

Files = dict[str, bytes]


def run_experiment(experiment: Experiment, out: Path, workers: Workers, device: str) -> list[RunResult | Failure]:
    """An outcome for each run, in order. Runs that were interrupted or failed go on, and finished ones are kept."""
    for planned in experiment.runs:
        if isinstance(planned.settings, TrainingSettings):
            require(planned.settings.for_learner().extra)
            check_same_run(out / planned.folder, planned.settings)
    needs = Needs(memory_mb=max(_memory_mb(planned.settings) for planned in experiment.runs), device=device)
    work = functools.partial(_attempt, out.absolute(), experiment.test_deals, device)
    with exclusively(out / LOCK_FILE, str(out)), progress_bar(shown=True) as bar:
        outcomes: dict[Path, RunResult | Failure] = dict(_finished_outside_runs(experiment, out))
        left = [planned for planned in experiment.runs if planned.folder not in outcomes]
        with contextlib.closing(run_jobs(work, left, workers, needs)) as finished:
            for planned, (outcome, files) in bar.track(finished, len(left), description="training runs"):
                outcomes[planned.folder] = outcome
                _bring_home(out / planned.folder, planned, outcome, files)
    return [outcomes[planned.folder] for planned in experiment.runs]


def _finished_outside_runs(experiment: Experiment, out: Path) -> Iterator[tuple[Path, RunResult]]:
    for planned in experiment.runs:
        if isinstance(planned.settings, OutsideSettings) and planned.code:
            result = finished_result(out / planned.folder, planned.settings, planned.code, experiment.test_deals)
            if result:
                yield planned.folder, result


def _bring_home(folder: Path, planned: PlannedRun, outcome: RunResult | Failure, files: Files) -> None:
    """The run may have been made on a machine with another disk."""
    if isinstance(outcome, Failure):
        write_atomically(folder / ERROR_FILE, outcome.traceback)
        notify(f"{outcome} The traceback is in {folder / ERROR_FILE}.")
        return
    (folder / ERROR_FILE).unlink(missing_ok=True)
    if planned.code:
        keep_result(folder, outcome)
    elif not (folder / RUN_FILE).exists():
        for name, content in files.items():
            write_atomically(folder / "best" / name, content)


def _memory_mb(settings: TrainingSettings | OutsideSettings) -> int:
    return _OUTSIDE_LEARNER_MB if isinstance(settings, OutsideSettings) else settings.for_learner().memory_mb()


def _attempt(out: Path, test_deals: int, device: str, planned: PlannedRun) -> tuple[RunResult | Failure, Files]:
    work = functools.partial(_run_or_fail, out / planned.folder, test_deals, device)
    if not planned.code:
        return work(planned)
    try:  # a user's code may crash its process, or leave global state to the next run
        return in_own_process(work, planned)
    except WorkerDiedError:
        error = "its process died, by a crash or for lack of memory."
        return Failure(planned.label, planned.task, planned.settings.seed, error, f"{error}\n"), {}


def _run_or_fail(folder: Path, test_deals: int, device: str, planned: PlannedRun) -> tuple[RunResult | Failure, Files]:
    try:
        if isinstance(planned.settings, TrainingSettings):
            return _train_and_test(folder, test_deals, device, planned, planned.settings)
        assert planned.code is not None
        run = OutsideRun(planned.settings, planned.code, folder)
        return run.learn_and_test(planned.label, planned.task, test_deals, device), {}
    except (Exception, SystemExit) as error:
        if isinstance(error, SystemExit) and not planned.code:
            raise
        brief = str(error) if isinstance(error, InputError) else f"{error_in_brief(error)}."
        return Failure(planned.label, planned.task, planned.settings.seed, brief, traceback.format_exc()), {}


def _train_and_test(
    folder: Path, test_deals: int, device: str, planned: PlannedRun, settings: TrainingSettings
) -> tuple[RunResult, Files]:
    check_same_run(folder, settings)  # a node may have a disk of its own
    note_inputs(folder, settings)
    run = train(settings, folder, resume=True, device=device, command="solitaire experiment")
    options = {option: getattr(settings, option) for option in TASK_OPTIONS}
    found = {
        "label": labelled(planned.label, settings.observation == "open"),
        "task": planned.task,
        "seed": settings.seed,
        "options": options,
        "budget": _budget_of(settings),
        "steps_counted": describe_counting(options)
        if isinstance(settings.for_learner(), EnvLearnerSettings)
        else EVERY_MOVE,
        "test_wins": wins_as_text(evaluate(folder, settings.variant, test_deals)),
    }
    weights = (folder / POLICY_FILE, *folder.glob("weights-*.npz"))
    return RunResult.from_json(run | found), {path.name: path.read_bytes() for path in weights}


def _budget_of(settings: TrainingSettings) -> str:
    parts = [f"{settings.steps:,}" if settings.steps else f"{settings.minutes:g} minutes"]
    parts += [f"{settings.practice_games:,} practice games"] * bool(settings.practice_games)
    parts += ["imitation"] * bool(settings.imitate) + ["earlier weights"] * bool(settings.start_from)
    return " + ".join(parts) + " from a pool" * bool(settings.pool)
