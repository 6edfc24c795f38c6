"""Read an experiment file into the runs that it asks for."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from solitaire_agents.references import Reference, is_reference
from solitaire_env import TEST_DEALS, InputError
from solitaire_env.formats import JsonFormat, decode_text, read_limited, safe_name
from solitaire_env.game import brief, one_of, whole_number
from solitaire_training.experiments.outside import OutsideSettings
from solitaire_training.experiments.suite import TASKS, tasks_named
from solitaire_training.learning.settings import TrainingSettings, settings_from
from solitaire_training.learning.toml import parse_toml

_FORMAT = JsonFormat("experiment", 1, most_bytes=10**5)
_KEYS = ("version", "games", "tasks", "seeds", "test_deals", "settings", "learners")
_MOST_RUNS = 10_000
_LABEL = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,39}")


class PlannedRun(NamedTuple):
    label: str
    task: str  # a named task, or else the variant
    settings: TrainingSettings | OutsideSettings
    code: Reference | None  # of an outside learner

    @property
    def folder(self) -> Path:
        return Path(safe_name(self.task), self.label, f"seed-{self.settings.seed}")


@dataclass(frozen=True)
class Experiment:
    runs: list[PlannedRun]
    test_deals: int


def read_experiment(path: Path) -> Experiment:
    text = decode_text(read_limited(path, _FORMAT.most_bytes))
    try:
        return experiment_from(parse_toml(text))
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def experiment_from(content: dict[str, Any]) -> Experiment:
    for key in content:
        one_of("key", key, _KEYS)
    if fault := _FORMAT.version_fault(content.get("version", _FORMAT.version)):
        raise InputError(f"it {fault}")
    tasks = tasks_named(_listed(content, "tasks", None)) if "tasks" in content else []
    games = _listed(content, "games", None) if "games" in content or not tasks else []
    seeds, learners = _listed(content, "seeds", [0, 1, 2]), content.get("learners")
    if not isinstance(learners, dict) or not learners:
        raise InputError("give each learner a table, such as [learners.ppo-mlp].")
    if (len(games) + len(tasks)) * len(seeds) * len(learners) > _MOST_RUNS:
        raise InputError(f"an experiment has at most {_MOST_RUNS:,} runs. Split it.")
    shared, runs = _table("settings", content.get("settings", {})), list[PlannedRun]()
    for label, table in learners.items():
        if not _LABEL.fullmatch(label):
            raise InputError(f"{brief(label)} names a folder, so use up to 40 letters, digits, dots and dashes.")
        values = {"learner": label} | shared | _table(f"learners.{label}", table)
        only = tasks_named(_listed(values, "only", None)) if "only" in values else None
        values.pop("only", None)
        chosen = [*games, *tasks] if only is None else [task for task in tasks if task in only]
        try:
            runs += _runs_of(label, values, chosen, seeds)
        except InputError as error:
            raise InputError(f"for learner {label}: {error}") from None
    if len({planned.folder for planned in runs}) < len(runs):
        raise InputError("a game or a seed is given twice. Give each once.")
    return Experiment(runs, whole_number("test_deals", content.get("test_deals", 2000), 1, len(TEST_DEALS)))


def _runs_of(label: str, values: dict[str, Any], tasks: list[Any], seeds: list[Any]) -> Iterator[PlannedRun]:
    if not tasks:
        raise InputError("`only` names none of the experiment's tasks.")
    code = Reference.find(values["learner"]) if is_reference(values["learner"]) else None
    if code and not callable(code.resolve()):
        raise InputError(f"{code.name} is no function. Write one: def learn(task, report).")
    for task, seed in itertools.product(tasks, seeds):
        named = TASKS.get(task) if isinstance(task, str) else None
        given = {"variant": named.variant, "steps": named.steps, **named.options} if named else {"variant": task}
        settings = (OutsideSettings.read if code else settings_from)(given | values | {"seed": seed})
        yield PlannedRun(label, task if named else settings.variant, settings, code)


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
        raise InputError(
            f"{key} does not belong under [{name}]. Give games, tasks, seeds and test_deals before any table."
        )
    return table
