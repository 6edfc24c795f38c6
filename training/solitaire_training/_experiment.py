"""Read an experiment file, and run every training in it."""

import contextlib
import functools
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from solitaire_agents._weights import POLICY_FILE
from solitaire_env import TEST_DEALS
from solitaire_env._checks import brief, one_of, whole_number
from solitaire_env._files import decode_text, read_limited, write_atomically
from solitaire_env._records import safe_name
from solitaire_training._evaluation import evaluate
from solitaire_training._extras import require
from solitaire_training._jobs import Workers, run_jobs
from solitaire_training._journal import exclusively
from solitaire_training._progress import progress_bar
from solitaire_training._runs import LOCK_FILE, RUN_FILE, check_run_folder
from solitaire_training._settings import TrainingSettings, settings_from

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_VERSION = 1
_KEYS = ("version", "games", "seeds", "test_deals", "settings", "learners")
_MOST_BYTES, _MOST_RUNS = 10**5, 10_000
_LABEL = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,39}")


class Trial(NamedTuple):
    label: str
    settings: TrainingSettings

    @property
    def folder(self) -> Path:
        return Path(safe_name(self.settings.variant), self.label, f"seed-{self.settings.seed}")


@dataclass(frozen=True)
class Experiment:
    trials: list[Trial]
    test_deals: int


def read_experiment(path: Path) -> Experiment:
    text = decode_text(read_limited(path, _MOST_BYTES))
    try:
        return _experiment_from(tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path}: {error}") from None


def _experiment_from(content: dict[str, Any]) -> Experiment:
    for key in content:
        one_of("key", key, _KEYS)
    if content.get("version", _VERSION) != _VERSION:
        raise ValueError(f"it has format version {content['version']!r}. Upgrade solitaire-env to read it.")
    games, seeds, learners = (
        _listed(content, "games", None),
        _listed(content, "seeds", [0, 1, 2]),
        content.get("learners"),
    )
    if not isinstance(learners, dict) or not learners:
        raise ValueError("give each learner a table, such as [learners.ppo-mlp].")
    if len(games) * len(seeds) * len(learners) > _MOST_RUNS:
        raise ValueError(f"an experiment has at most {_MOST_RUNS:,} runs. Split it.")
    shared, trials = _table("settings", content.get("settings", {})), []
    for label, table in learners.items():
        if not _LABEL.fullmatch(label):
            raise ValueError(f"{brief(label)} names a folder, so use up to 40 letters, digits, dots and dashes.")
        values = {"learner": label} | shared | _table(f"learners.{label}", table)
        try:
            trials += [Trial(label, settings_from(values | {"variant": g, "seed": s})) for g in games for s in seeds]
        except ValueError as error:
            raise ValueError(f"for learner {label}: {error}") from None
    if len({trial.folder for trial in trials}) < len(trials):
        raise ValueError("a game or a seed is given twice. Give each once.")
    return Experiment(trials, whole_number("test_deals", content.get("test_deals", 2000), 1, len(TEST_DEALS)))


def _listed(content: dict[str, Any], key: str, default: Any) -> list[Any]:
    values = content.get(key, default)
    if values is None or values == []:
        raise ValueError(f'it needs {key}. For example: games = ["gargantua"] and seeds = [0, 1, 2].')
    if not isinstance(values, list):
        raise ValueError(f"{key} must be a list in square brackets, not {brief(values)}")
    return values


def _table(name: str, table: Any) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise ValueError(f"{name} must be a table: write [{name}] on a line of its own.")
    for key in table.keys() & {"variant", "seed", *_KEYS}:
        raise ValueError(f"{key} does not belong under [{name}]. Give games, seeds and test_deals before any table.")
    return table


def run_experiment(experiment: Experiment, out: Path, workers: Workers, device: str) -> list[dict[str, Any]]:
    """One result for each trial, in order. Runs that were interrupted go on, and finished ones are kept."""
    require("train")
    for trial in experiment.trials:
        check_run_folder(out / trial.folder, trial.settings, resume=True, overwrite=False)
    work, results = functools.partial(_run_trial, out.absolute(), experiment.test_deals, device), {}
    with (
        exclusively(out / LOCK_FILE, str(out)),
        progress_bar(shown=True) as bar,
        contextlib.closing(run_jobs(work, experiment.trials, workers)) as finished,
    ):
        for trial, (result, files) in bar.track(finished, len(experiment.trials), description="training runs"):
            results[trial] = result
            if not (out / trial.folder / RUN_FILE).exists():  # it ran on a machine with another disk
                for name, content in files.items():
                    write_atomically(out / trial.folder / "best" / name, content)
    return [results[trial] for trial in experiment.trials]


def _run_trial(out: Path, test_deals: int, device: str, trial: Trial) -> tuple[dict[str, Any], dict[str, bytes]]:
    from solitaire_training.sb3 import train

    folder = out / trial.folder
    run = train(trial.settings, folder, resume=True, device=device, command="solitaire experiment")
    test = evaluate(folder, trial.settings.variant, test_deals)
    result = {"label": trial.label, **run, "test_deals": test_deals, "test": test.win_rate._asdict()}
    return result, {path.name: path.read_bytes() for path in (folder / POLICY_FILE, *folder.glob("weights-*.npz"))}
