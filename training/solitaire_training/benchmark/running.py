"""Run every training of an experiment. One that fails does not stop the others."""

import contextlib
import dataclasses
import functools
import traceback
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from solitaire_agents import load
from solitaire_agents.networks import POLICY_FILE, weights_files
from solitaire_agents.references import error_in_brief
from solitaire_env import InputError
from solitaire_env.formats import Folder, exclusively, write_atomically
from solitaire_training.benchmark.outside import OutsideRun
from solitaire_training.benchmark.plan import VALIDATION_SETTINGS, Experiment, OutsideSettings, PlannedRun
from solitaire_training.benchmark.records import (
    ERROR_FILE,
    CodeWatch,
    is_from_0_3_or_before,
    read_record,
    refuse_other_run,
    standing_result,
    write_record,
)
from solitaire_training.benchmark.results import FROM_A_POOL, Failure, RunResult, results_of_test, this_machine
from solitaire_training.benchmark.tasks import options_with
from solitaire_training.evaluation.wording import EVERY_MOVE, describe_counting
from solitaire_training.learners import settings_from, train
from solitaire_training.parallel.jobs import Needs, Workers, run_jobs
from solitaire_training.parallel.processes import WorkerDiedError, in_own_process
from solitaire_training.parallel.progress import notify, progress_bar
from solitaire_training.run.folder import RUN_FILE
from solitaire_training.run.settings import RewardSettings, Settings

_OUTSIDE_LEARNER_MB = 500
# The settings that help a learner beyond its steps: as a departure from its task, and as part of its budget.
_HELP = {
    "practice_games": ("played practice games", " + {:,} practice games"),
    "imitate": ("imitated an agent", " + imitation"),
    "start_from": ("started from earlier weights", " + earlier weights"),
    "pool": ("used a pool", FROM_A_POOL),
}

Outcome = RunResult | Failure
Files = dict[str, bytes]


def run_experiment(experiment: Experiment, out: Path, workers: Workers, device: str) -> list[Outcome]:
    """An outcome for each run, in order. Runs that were interrupted or failed go on, and finished ones are kept."""
    outcomes = {planned.folder: outcome for planned, outcome in run_each(experiment, out, workers, device)}
    return [outcomes[planned.folder] for planned in experiment.runs]


def run_each(experiment: Experiment, out: Path, workers: Workers, device: str) -> Iterator[tuple[PlannedRun, Outcome]]:
    """Yield each run with its outcome, as they finish."""
    for planned in experiment.runs:
        refuse_other_run(out / planned.folder, planned)
    needs = Needs(memory_mb=max(map(_memory_mb, experiment.runs)), device=device)
    work = functools.partial(_attempt, out.absolute(), experiment.test_deals, device)
    with exclusively(Folder(out, ())), progress_bar(shown=True) as bar:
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
    return planned.settings.memory_mb()


def _attempt(out: Path, test_deals: int, device: str, planned: PlannedRun) -> tuple[Outcome, Files]:
    work = functools.partial(_run_or_fail, out / planned.folder, test_deals, device)
    try:  # a user's code may crash its process, or leave global state to the next run
        outcome, files = in_own_process(work, planned) if planned.code else work(planned)
    except WorkerDiedError:
        error = "its process died, by a crash or for lack of memory."
        return Failure(planned.label, planned.task, planned.settings.seed, error, f"{error}\n"), {}
    if isinstance(outcome, RunResult):
        outcome = dataclasses.replace(outcome, machine=this_machine(device))
    return outcome, files


def _run_or_fail(folder: Path, test_deals: int, device: str, planned: PlannedRun) -> tuple[Outcome, Files]:
    try:
        standing_result(folder, planned, test_deals)  # a node may have an outdated run on a disk of its own
        if isinstance(planned.settings, OutsideSettings):
            return OutsideRun(planned, planned.settings, folder, test_deals).learn_and_test(device), {}
        result = train_and_test(planned, planned.settings, folder, test_deals, device)
        policy_files = (folder / POLICY_FILE, *weights_files(folder))
        return result, {path.name: path.read_bytes() for path in policy_files}
    except (Exception, SystemExit) as error:
        if isinstance(error, SystemExit) and not planned.code:
            raise
        brief = str(error) if isinstance(error, InputError) else f"{error_in_brief(error)}."
        return Failure(planned.label, planned.task, planned.settings.seed, brief, traceback.format_exc()), {}


def train_and_test(planned: PlannedRun, settings: Settings, folder: Path, test_deals: int, device: str) -> RunResult:
    """Run one of our own learners."""
    record = read_record(folder)
    watch = CodeWatch(planned.code, record)
    values = settings.as_json()
    is_old = "settings" in record and is_from_0_3_or_before(record)
    if is_old:  # it goes on as it began
        values |= {name: record["settings"][name] for name in VALIDATION_SETTINGS}
    else:
        write_record(folder, planned, {"modules": watch.digests()})
    with_pool = settings_from(values | {"pool": planned.pool_in(folder)})
    run = train(with_pool, folder, resume=True, device=device, command="solitaire experiment")
    options = {option: values.get(option, usual) for option, usual in options_with().items()}
    found = results_of_test(load(folder, settings.variant), planned, test_deals) | {
        "settings": values,
        "options": options,
        "budget": _budget_of(values),
        "steps_counted": describe_counting(options) if isinstance(settings, RewardSettings) else EVERY_MOVE,
        "departures": [words for name, (words, _) in _HELP.items() if values.get(name)],
        "modules": watch.digests(),
    }
    return RunResult.from_json(run | found | ({"code": None} if is_old else {}))


def _budget_of(settings: Mapping[str, Any]) -> str:
    unit = "CPU-minutes" if settings.get("clock") == "cpu" else "minutes"
    budget = f"{settings['steps']:,}" if settings["steps"] else f"{settings['minutes']:g} {unit}"
    return budget + "".join(words.format(settings[name]) for name, (_, words) in _HELP.items() if settings.get(name))
