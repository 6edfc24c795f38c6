"""Read an experiment file into the runs that it asks for."""

import hashlib
import itertools
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from solitaire_agents.references import Reference, is_reference
from solitaire_env import TEST_DEALS, VALIDATION_DEALS, InputError
from solitaire_env.formats import JsonFormat, decode_text, read_limited, read_pool, safe_name, write_pool
from solitaire_env.game import brief, get_rules, make_setup, one_of, whole_number
from solitaire_training.benchmark.tasks import TASK_OPTIONS, TASKS, NamedTask, options_with, tasks_named
from solitaire_training.learners import record_of, settings_from
from solitaire_training.run.settings import Settings, check_training_pool, parse_toml

TASK_POOL_FILE = "task-pool.json"
_OUTSIDE_DEFAULTS = options_with(forced_moves="skip") | {"steps": 3_000_000, "pool": None}
TEST_DEAL_COUNT = 2000
_FORMAT = JsonFormat("experiment", 1, most_bytes=10**5)
_KEYS = ("version", "games", "tasks", "seeds", "test_deals", "settings", "learners")
_MOST_RUNS = 10_000
_LABEL = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,39}")
VALIDATION_SETTINGS = ("evaluations", "evaluation_deals")
_USUAL_VALIDATION = {name: NamedTask._field_defaults[name] for name in VALIDATION_SETTINGS}


@dataclass(frozen=True)
class OutsideSettings:
    """Everything on which an outside learner's run depends, apart from its code."""

    learner: str
    variant: str
    seed: int
    steps: int
    options: dict[str, str]
    pool: str | None
    evaluations: int
    evaluation_deals: int
    settings: dict[str, Any]  # those that only the learner reads

    @classmethod
    def read(cls, values: Mapping[str, Any]) -> "OutsideSettings":
        rest: dict[str, Any] = {**_OUTSIDE_DEFAULTS, **values}
        rules = get_rules(rest.pop("variant"))
        options = {option: rest.pop(option) for option in TASK_OPTIONS}
        make_setup(rules, **options)
        check_training_pool(rules, rest["pool"])
        return cls(
            learner=rest.pop("learner"),
            variant=rules.name,
            seed=whole_number("seed", rest.pop("seed"), 0, 2**32 - 1),
            steps=whole_number("steps", rest.pop("steps"), 1),
            options=options,
            pool=rest.pop("pool"),
            evaluations=whole_number("evaluations", rest.pop("evaluations"), 1, 10**5),
            evaluation_deals=whole_number("evaluation_deals", rest.pop("evaluation_deals"), 1, len(VALIDATION_DEALS)),
            settings=rest,
        )

    def as_json(self) -> dict[str, Any]:
        pool_digest = None
        if self.pool:
            pool_digest = hashlib.sha256(read_pool(get_rules(self.variant), self.pool).tobytes()).hexdigest()
        return dict(json.loads(json.dumps(vars(self) | {"pool_digest": pool_digest}, default=str)))  # TOML has dates


class PlannedRun(NamedTuple):
    label: str
    task: str  # a named task, or else the variant
    settings: Settings | OutsideSettings
    code: Reference | None  # the user's: an outside learner, or an agent to imitate

    @property
    def folder(self) -> Path:
        return Path(safe_name(self.task), self.label, f"seed-{self.settings.seed}")

    @property
    def named_task(self) -> NamedTask | None:
        return TASKS.get(self.task)

    def pool_in(self, folder: Path) -> str | None:
        """The pool to train on: the run's own, or else its task's, which is written into its folder."""
        task = self.named_task
        if self.settings.pool or task is None or task.pool is None:
            return self.settings.pool
        write_pool(folder / TASK_POOL_FILE, get_rules(task.variant), task.pool)
        return str(folder / TASK_POOL_FILE)


@dataclass(frozen=True)
class Experiment:
    runs: list[PlannedRun]
    test_deals: int

    def named_by(self, setting: str) -> set[str]:
        """The files or agents that a setting names in any run."""
        return {name for planned in self.runs if (name := getattr(planned.settings, setting, None))}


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
    tasks = tasks_named(_listed(content, "tasks")) if "tasks" in content else []
    games = _listed(content, "games") if "games" in content or not tasks else []
    seeds = _listed(content, "seeds") if "seeds" in content else [0, 1, 2]
    learners = content.get("learners")
    if not isinstance(learners, dict) or not learners:
        raise InputError("give each learner a table, such as [learners.ppo-mlp].")
    if (len(games) + len(tasks)) * len(seeds) * len(learners) > _MOST_RUNS:
        raise InputError(f"an experiment has at most {_MOST_RUNS:,} runs. Split it.")
    shared = _table("settings", content.get("settings", {}))
    unused = set(shared)
    runs: list[PlannedRun] = []
    for label, table in learners.items():
        if not _LABEL.fullmatch(label):
            raise InputError(f"{brief(label)} names a folder, so use up to 40 letters, digits, dots and dashes.")
        learner = (shared | _table(f"learners.{label}", table)).get("learner", label)
        try:
            values = {"learner": learner} | _those_it_has(shared, learner) | table
            unused -= values.keys()
            chosen = [*games, *tasks]
            if "only" in values:
                only = tasks_named(_listed(values, "only"))
                chosen = [task for task in tasks if task in only]
                del values["only"]
            runs += _runs_of(label, values, chosen, seeds)
        except InputError as error:
            raise InputError(f"for learner {label}: {error}") from None
    if unused:
        raise InputError(f"no learner here has the setting {min(unused)}. Mend its name under [settings].")
    if len({planned.folder for planned in runs}) < len(runs):
        raise InputError("a game or a seed is given twice. Give each once.")
    test_deals = whole_number("test_deals", content.get("test_deals", TEST_DEAL_COUNT), 1, len(TEST_DEALS))
    return Experiment(runs, test_deals)


def _those_it_has(shared: dict[str, Any], learner: Any) -> dict[str, Any]:
    """The settings for every learner, less those that one of ours does not have."""
    if is_reference(learner):
        return shared
    return {name: value for name, value in shared.items() if name in ("only", *record_of(learner).names())}


def _runs_of(label: str, values: dict[str, Any], tasks: list[Any], seeds: list[Any]) -> Iterator[PlannedRun]:
    if not tasks:
        raise InputError("`only` names none of the experiment's tasks.")
    code = _users_code(values)
    read_settings = OutsideSettings.read if is_reference(values["learner"]) else settings_from
    for task, seed in itertools.product(tasks, seeds):
        named = TASKS.get(task) if isinstance(task, str) else None
        from_task = _settings_of_task(named, values) if named else {"variant": task, **_USUAL_VALIDATION}
        settings = read_settings(from_task | values | {"seed": seed})
        yield PlannedRun(label, task if named else settings.variant, settings, code)


def _users_code(values: Mapping[str, Any]) -> Reference | None:
    """An outside learner, or else an outside agent that one of our learners imitates."""
    if is_reference(values["learner"]):
        code = Reference.find(values["learner"])
        if not callable(code.resolve()):
            raise InputError(f"{code.name} is no function. Write one: def learn(task, report).")
        return code
    teacher = str(values.get("imitate")).partition("@")[0]
    return Reference.find(teacher) if is_reference(teacher) else None


def _settings_of_task(task: NamedTask, values: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that a task gives a learner. The learner's own `values` override them."""
    ours = None if is_reference(values["learner"]) else record_of(values["learner"])
    validation = {name: getattr(task, name) for name in VALIDATION_SETTINGS}
    settings: dict[str, Any] = {"variant": task.variant, **task.options, **validation}
    if "steps" not in values and "minutes" not in values:
        if task.cpu_seconds and ours and "minutes" in ours.names():
            settings["minutes"] = task.cpu_seconds / 60
            settings["clock"] = "cpu"
        else:
            settings["steps"] = task.steps
    elif not ours:
        settings["steps"] = task.steps
    return settings


def _listed(content: dict[str, Any], key: str) -> list[Any]:
    values = content.get(key)
    if values is None or values == []:
        raise InputError(f'it needs {key}. For example: games = ["gargantua"] and seeds = [0, 1, 2].')
    if not isinstance(values, list):
        raise InputError(f"{key} must be a list in square brackets, not {brief(values)}")
    return values


def _table(name: str, table: Any) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError(f"{name} must be a table: write [{name}] on a line of its own.")
    for key in table:
        if key in ("variant", "seed", *_KEYS):
            raise InputError(
                f"{key} does not belong under [{name}]. Give games, tasks, seeds and test_deals before any table."
            )
    return table
