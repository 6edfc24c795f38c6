"""Run one of our own learners as part of an experiment."""

import dataclasses
from pathlib import Path

from solitaire_agents import load
from solitaire_training.evaluation.tasks import EVERY_MOVE, describe_counting
from solitaire_training.experiments.plan import PlannedRun
from solitaire_training.experiments.reruns import write_record
from solitaire_training.experiments.results import FROM_A_POOL, RunResult
from solitaire_training.experiments.suite import TASK_OPTIONS
from solitaire_training.experiments.testing import results_of_test
from solitaire_training.experiments.user_modules import ModuleWatch
from solitaire_training.learning.learner_settings import EnvLearnerSettings
from solitaire_training.learning.settings import TrainingSettings
from solitaire_training.learning.training import train


def train_and_test(
    planned: PlannedRun, settings: TrainingSettings, folder: Path, test_deals: int, device: str
) -> RunResult:
    """The policy that is tested is the best on validation deals."""
    watch = ModuleWatch(planned.code) if planned.code else None
    write_record(folder, planned, {})
    with_pool = dataclasses.replace(settings, pool=planned.pool_in(folder))
    run = train(with_pool, folder, resume=True, device=device, command="solitaire experiment")
    options = {option: getattr(settings, option) for option in TASK_OPTIONS}
    steps_an_env = isinstance(settings.for_learner(), EnvLearnerSettings)
    found = results_of_test(load(folder, settings.variant), planned, test_deals) | {
        "settings": settings.as_json(),
        "options": options,
        "budget": _budget_of(settings),
        "steps_counted": describe_counting(options) if steps_an_env else EVERY_MOVE,
        "departures": _departures_of(settings),
        "modules": watch.digests() if watch else {},
    }
    return RunResult.from_json(run | found)


def _departures_of(settings: TrainingSettings) -> list[str]:
    happened = {
        "used a pool": settings.pool,
        "imitated an agent": settings.imitate,
        "started from earlier weights": settings.start_from,
        "played practice games": settings.practice_games,
    }
    return [words for words, setting in happened.items() if setting]


def _budget_of(settings: TrainingSettings) -> str:
    unit = "CPU-minutes" if settings.counts_cpu_minutes else "minutes"
    budget = f"{settings.steps:,}" if settings.steps else f"{settings.minutes:g} {unit}"
    if settings.practice_games:
        budget += f" + {settings.practice_games:,} practice games"
    if settings.imitate:
        budget += " + imitation"
    if settings.start_from:
        budget += " + earlier weights"
    if settings.pool:
        budget += FROM_A_POOL
    return budget
