"""Run every training of an experiment. One that fails does not stop the others."""

import contextlib
import functools
import traceback
from collections.abc import Iterator
from pathlib import Path

from solitaire_agents.networks import POLICY_FILE
from solitaire_agents.references import error_in_brief
from solitaire_env import InputError
from solitaire_env.extras import require
from solitaire_env.formats import write_atomically
from solitaire_training.experiments.built_in import train_and_test
from solitaire_training.experiments.experiment import Experiment
from solitaire_training.experiments.outside import OutsideRun
from solitaire_training.experiments.plan import OutsideSettings, PlannedRun
from solitaire_training.experiments.reruns import refuse_other_run, standing_result, write_record
from solitaire_training.experiments.results import Failure, RunResult
from solitaire_training.learning.runs import LOCK_FILE, RUN_FILE
from solitaire_training.learning.settings import TrainingSettings
from solitaire_training.parallel.jobs import Needs, Workers, run_jobs
from solitaire_training.parallel.journal import exclusively
from solitaire_training.parallel.processes import WorkerDiedError, in_own_process
from solitaire_training.parallel.progress import notify, progress_bar

ERROR_FILE = "error.txt"
_OUTSIDE_LEARNER_MB = 500

Outcome = RunResult | Failure
Files = dict[str, bytes]


def run_experiment(experiment: Experiment, out: Path, workers: Workers, device: str) -> list[Outcome]:
    """An outcome for each run, in order. Runs that were interrupted or failed go on, and finished ones are kept."""
    outcomes = {planned.folder: outcome for planned, outcome in run_each(experiment, out, workers, device)}
    return [outcomes[planned.folder] for planned in experiment.runs]


def run_each(experiment: Experiment, out: Path, workers: Workers, device: str) -> Iterator[tuple[PlannedRun, Outcome]]:
    """Yield each run with its outcome, as they finish."""
    for planned in experiment.runs:
        if isinstance(planned.settings, TrainingSettings):
            require(planned.settings.for_learner().extra)
        refuse_other_run(out / planned.folder, planned)
    needs = Needs(memory_mb=max(map(_memory_mb, experiment.runs)), device=device)
    work = functools.partial(_attempt, out.absolute(), experiment.test_deals, device)
    with exclusively(out / LOCK_FILE, str(out)), progress_bar(shown=True) as bar:
        left = []
        for planned in experiment.runs:
            result = standing_result(out / planned.folder, planned, experiment.test_deals)
            if result:
                yield planned, result
            else:
                left.append(planned)
        with contextlib.closing(run_jobs(work, left, workers, needs)) as finished:
            for planned, (outcome, files) in bar.track(finished, len(left), description="training runs"):
                _keep(out / planned.folder, planned, outcome, files)
                yield planned, outcome


def _keep(folder: Path, planned: PlannedRun, outcome: Outcome, files: Files) -> None:
    """Only the command itself calls a run finished, so one that returns early because of Ctrl-C never is."""
    if isinstance(outcome, Failure):
        write_atomically(folder / ERROR_FILE, outcome.traceback)
        notify(f"{outcome} The traceback is in {folder / ERROR_FILE}.")
        return
    (folder / ERROR_FILE).unlink(missing_ok=True)
    if not (folder / RUN_FILE).exists():  # it was made on a machine with another disk
        for name, content in files.items():
            write_atomically(folder / "best" / name, content)
    write_record(folder, planned, outcome.as_json())


def _memory_mb(planned: PlannedRun) -> int:
    if isinstance(planned.settings, OutsideSettings):
        return _OUTSIDE_LEARNER_MB
    return planned.settings.for_learner().memory_mb()


def _attempt(out: Path, test_deals: int, device: str, planned: PlannedRun) -> tuple[Outcome, Files]:
    work = functools.partial(_run_or_fail, out / planned.folder, test_deals, device)
    if not planned.code:
        return work(planned)
    try:  # a user's code may crash its process, or leave global state to the next run
        return in_own_process(work, planned)
    except WorkerDiedError:
        error = "its process died, by a crash or for lack of memory."
        return Failure(planned.label, planned.task, planned.settings.seed, error, f"{error}\n"), {}


def _run_or_fail(folder: Path, test_deals: int, device: str, planned: PlannedRun) -> tuple[Outcome, Files]:
    try:
        standing_result(folder, planned, test_deals)  # a node may have an outdated run on a disk of its own
        if isinstance(planned.settings, OutsideSettings):
            return OutsideRun(planned, planned.settings, folder, test_deals).learn_and_test(device), {}
        result = train_and_test(planned, planned.settings, folder, test_deals, device)
        policy_files = (folder / POLICY_FILE, *folder.glob("weights-*.npz"))
        return result, {path.name: path.read_bytes() for path in policy_files}
    except (Exception, SystemExit) as error:
        if isinstance(error, SystemExit) and not planned.code:
            raise
        brief = str(error) if isinstance(error, InputError) else f"{error_in_brief(error)}."
        return Failure(planned.label, planned.task, planned.settings.seed, brief, traceback.format_exc()), {}
