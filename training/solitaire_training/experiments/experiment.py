"""Read an experiment file, and run every training in it."""

import contextlib
import functools
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from solitaire_agents.players import POLICY_FILE
from solitaire_env import TEST_DEALS, InputError
from solitaire_env.formats import JsonFormat, decode_text, read_limited, safe_name, write_atomically
from solitaire_env.game import brief, get_rules, make_setup, observation_size, one_of, whole_number
from solitaire_training.evaluation.playing import evaluate
from solitaire_training.evaluation.statistics import Estimate
from solitaire_training.experiments.reruns import check_same_run, note_inputs
from solitaire_training.extras import require
from solitaire_training.learning.runs import LOCK_FILE, RUN_FILE, Run
from solitaire_training.learning.settings import DQN_MLP, TrainingSettings, settings_from
from solitaire_training.parallel.jobs import Needs, Workers, run_jobs
from solitaire_training.parallel.journal import exclusively
from solitaire_training.parallel.progress import progress_bar

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_FORMAT = JsonFormat("experiment", 1, most_bytes=10**5)
_KEYS = ("version", "games", "seeds", "test_deals", "settings", "learners")
_MOST_RUNS = 10_000
_TORCH_MB, _PRACTICE_MB = 500, 200
_REPLAY_STEPS, _BYTES_IN_A_VALUE = 200_000, 4
_LABEL = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,39}")


class PlannedRun(NamedTuple):
    label: str
    settings: TrainingSettings

    @property
    def folder(self) -> Path:
        return Path(safe_name(self.settings.variant), self.label, f"seed-{self.settings.seed}")


class RunResult(NamedTuple):
    """A finished run, and how its best policy does on test deals."""

    label: str
    run: Run
    test_deals: int
    test: Estimate

    def as_json(self) -> dict[str, Any]:
        return {"label": self.label, **self.run.as_json(), "test_deals": self.test_deals, "test": self.test._asdict()}


@dataclass(frozen=True)
class Experiment:
    runs: list[PlannedRun]
    test_deals: int


def read_experiment(path: Path) -> Experiment:
    text = decode_text(read_limited(path, _FORMAT.most_bytes))
    try:
        return _experiment_from(tomllib.loads(text))
    except (ValueError, RecursionError) as error:  # TOML's errors are ValueErrors
        raise InputError(f"{path}: {error}") from None


def _experiment_from(content: dict[str, Any]) -> Experiment:
    for key in content:
        one_of("key", key, _KEYS)
    if fault := _FORMAT.version_fault(content.get("version", _FORMAT.version)):
        raise InputError(f"it {fault}")
    games, seeds, learners = (
        _listed(content, "games", None),
        _listed(content, "seeds", [0, 1, 2]),
        content.get("learners"),
    )
    if not isinstance(learners, dict) or not learners:
        raise InputError("give each learner a table, such as [learners.ppo-mlp].")
    if len(games) * len(seeds) * len(learners) > _MOST_RUNS:
        raise InputError(f"an experiment has at most {_MOST_RUNS:,} runs. Split it.")
    shared, runs = _table("settings", content.get("settings", {})), []
    for label, table in learners.items():
        if not _LABEL.fullmatch(label):
            raise InputError(f"{brief(label)} names a folder, so use up to 40 letters, digits, dots and dashes.")
        values = {"learner": label} | shared | _table(f"learners.{label}", table)
        try:
            runs += [PlannedRun(label, settings_from(values | {"variant": g, "seed": s})) for g in games for s in seeds]
        except InputError as error:
            raise InputError(f"for learner {label}: {error}") from None
    if len({planned.folder for planned in runs}) < len(runs):
        raise InputError("a game or a seed is given twice. Give each once.")
    return Experiment(runs, whole_number("test_deals", content.get("test_deals", 2000), 1, len(TEST_DEALS)))


def _listed(content: dict[str, Any], key: str, default: Any) -> list[Any]:
    values = content.get(key, default)
    if values is None or values == []:
        raise InputError(f'it needs {key}. For example: games = ["gargantua"] and seeds = [0, 1, 2].')
    if not isinstance(values, list):
        raise InputError(f"{key} must be a list in square brackets, not {brief(values)}")
    return values


def _table(name: str, table: Any) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError(f"{name} must be a table: write [{name}] on a line of its own.")
    for key in table.keys() & {"variant", "seed", *_KEYS}:
        raise InputError(f"{key} does not belong under [{name}]. Give games, seeds and test_deals before any table.")
    return table


def run_experiment(experiment: Experiment, out: Path, workers: Workers, device: str) -> list[RunResult]:
    """One result for each run, in order. Runs that were interrupted go on, and finished ones are kept."""
    require("train")
    for planned in experiment.runs:
        check_same_run(out / planned.folder, planned.settings)
    needs = Needs(memory_mb=max(_memory_mb(planned.settings) for planned in experiment.runs), device=device)
    work, results = functools.partial(_train_and_test, out.absolute(), experiment.test_deals, device), {}
    with (
        exclusively(out / LOCK_FILE, str(out)),
        progress_bar(shown=True) as bar,
        contextlib.closing(run_jobs(work, experiment.runs, workers, needs)) as finished,
    ):
        for planned, (result, files) in bar.track(finished, len(experiment.runs), description="training runs"):
            results[planned] = result
            if not (out / planned.folder / RUN_FILE).exists():  # it ran on a machine with another disk
                for name, content in files.items():
                    write_atomically(out / planned.folder / "best" / name, content)
    return [results[planned] for planned in experiment.runs]


def _memory_mb(settings: TrainingSettings) -> int:
    """An estimate: torch, two copies of the buffered observations, and what imitation and practice hold."""
    size = observation_size(make_setup(get_rules(settings.variant), **settings.env_options))
    steps = _REPLAY_STEPS if settings.learner == DQN_MLP else settings.envs * settings.rollout
    extras = (settings.imitation_games if settings.imitate else 0) + (_PRACTICE_MB if settings.practice_games else 0)
    return _TORCH_MB + 2 * steps * size * _BYTES_IN_A_VALUE // 10**6 + extras


def _train_and_test(out: Path, test_deals: int, device: str, planned: PlannedRun) -> tuple[RunResult, dict[str, bytes]]:
    from solitaire_training.learning.training import train

    folder = out / planned.folder
    check_same_run(folder, planned.settings)  # a node may have a disk of its own
    note_inputs(folder, planned.settings)
    run = train(planned.settings, folder, resume=True, device=device, command="solitaire experiment")
    test = evaluate(folder, planned.settings.variant, test_deals)
    result = RunResult(planned.label, Run.from_json(run, planned.settings), test_deals, test.win_rate)
    return result, {path.name: path.read_bytes() for path in (folder / POLICY_FILE, *folder.glob("weights-*.npz"))}
