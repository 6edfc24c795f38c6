"""Run a user's own learner: a function `learn(task, report)` that returns a policy."""

import copy
import hashlib
import itertools
import json
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from solitaire_agents.agent import labelled
from solitaire_agents.loading import PLAYING_OPTIONS, resolve
from solitaire_agents.references import Reference
from solitaire_env import TEST_DEALS, VALIDATION_DEALS, InputError, SolitaireVectorEnv
from solitaire_env.formats import JsonFormat, read_pool
from solitaire_env.game import DEFAULT_OPTIONS, get_rules, make_setup, whole_number
from solitaire_training.evaluation.playing import Evaluation, evaluate_agent
from solitaire_training.evaluation.statistics import Estimate
from solitaire_training.evaluation.tasks import describe_counting
from solitaire_training.experiments.reruns import OUTSIDE_FILE, run_changed
from solitaire_training.experiments.results import RunResult, wins_as_text
from solitaire_training.experiments.suite import TASK_OPTIONS
from solitaire_training.learning.runs import CurvePoint, stored_settings
from solitaire_training.learning.settings import check_training_pool, mixed_seed
from solitaire_training.parallel.progress import notify

_FORMAT = JsonFormat("outside run", 1, most_bytes=100 * 10**6)
_DEFAULTS: dict[str, Any] = {"steps": 3_000_000, "pool": None, "evaluation_deals": 1000, "forced_moves": "skip"}
_OVERSHOOT = 1.1  # whole rollouts seldom add up to the budget


@dataclass(frozen=True)
class Task:
    """What an outside learner is asked to learn.

    Attributes:
        variant: the variant's name.
        options: the env's options, as `gymnasium.make`, `GameBatch` and `SolitaireVecEnv` take them.
        seed: already mixed, so that `reset(seed=task.seed)` gives two runs unrelated deals.
        steps: the env steps that it may take, over all its envs.
        settings: the rest of its table in the experiment file.
        deals: the pool to train on, or None for all training deals.
        folder: the run's own, for checkpoints. It is still there when an interrupted run is started again.
        device: the command's `--device`.
    """

    variant: str
    options: dict[str, str]
    seed: int
    steps: int
    settings: dict[str, Any] = field(default_factory=dict)
    deals: str | None = None
    folder: Path = Path()
    device: str = "cpu"

    def make_vec(self, num_envs: int, **more: Any) -> Any:
        """The native Gymnasium vector env. `more` is for such options as `autoreset_mode` and `info`."""
        for option in more.keys() & {*self.options, "variant", "max_episode_steps"}:
            raise InputError(
                f"{option} is part of the task. Set it in the experiment file, so that the report shows it."
            )
        if "deals" in more:
            check_training_pool(get_rules(self.variant), more["deals"])
        return SolitaireVectorEnv(num_envs, self.variant, **dict[str, Any](self.options, deals=self.deals) | more)


@dataclass(frozen=True)
class OutsideSettings:
    """Everything on which the run depends, apart from the learner's code."""

    learner: str
    variant: str
    seed: int
    steps: int
    options: dict[str, str]
    pool: str | None
    evaluation_deals: int
    settings: dict[str, Any]

    @classmethod
    def read(cls, values: Mapping[str, Any]) -> "OutsideSettings":
        own = {option: getattr(DEFAULT_OPTIONS, option) for option in TASK_OPTIONS} | _DEFAULTS | dict(values)
        rules, options = get_rules(own.pop("variant")), {option: own.pop(option) for option in TASK_OPTIONS}
        make_setup(rules, **options)
        check_training_pool(rules, pool := own.pop("pool"))
        seed, steps = whole_number("seed", own.pop("seed"), 0, 2**32 - 1), whole_number("steps", own.pop("steps"), 1)
        deals = whole_number("evaluation_deals", own.pop("evaluation_deals"), 1, len(VALIDATION_DEALS))
        return cls(own.pop("learner"), rules.name, seed, steps, options, pool, deals, own)

    def as_json(self) -> dict[str, Any]:
        pool = self.pool and hashlib.sha256(read_pool(get_rules(self.variant), self.pool).tobytes()).hexdigest()
        return dict(json.loads(json.dumps(vars(self) | {"pool_digest": pool}, default=str)))  # TOML has dates


def finished_result(folder: Path, settings: OutsideSettings, code: Reference, test_deals: int) -> RunResult | None:
    """The result that the folder holds, if it still stands. The run of an edited learner is set aside."""
    if not (folder / OUTSIDE_FILE).exists():
        if stored_settings(folder):
            raise run_changed(folder, f"learner = {stored_settings(folder).get('learner')!r}")
        return None
    stored = _FORMAT.read(folder / OUTSIDE_FILE)
    earlier, finished = stored["settings"], "test_wins" in stored
    changed = [name for name, value in settings.as_json().items() if earlier.get(name) != value]
    if changed and finished:
        raise run_changed(folder, f"{changed[0]} = {earlier.get(changed[0])!r}, not {settings.as_json()[changed[0]]!r}")
    if changed or stored["code"] != code.digest or (finished and len(stored["test_wins"]) < test_deals):
        names = (folder.with_name(f"{folder.name}.outdated-{number}") for number in itertools.count(1))
        aside = folder.rename(next(name for name in names if not name.exists()))
        notify(f"{folder} has other code, settings or test deals, so it is run again. The old run is in {aside}.")
        return None
    return RunResult.from_json(stored).on_first(test_deals) if finished else None


def keep_result(folder: Path, result: RunResult) -> None:
    _FORMAT.write(folder / OUTSIDE_FILE, result.as_json())


class OutsideRun:
    """The `report` that a learner is given, which keeps its curve."""

    def __init__(self, settings: OutsideSettings, code: Reference, folder: Path) -> None:
        self._settings, self._code, self._folder = settings, code, folder
        self._details = {"settings": settings.as_json(), "code": code.digest}
        stored = _FORMAT.read(folder / OUTSIDE_FILE) if (folder / OUTSIDE_FILE).exists() else {}
        self._earlier = (
            [CurvePoint(**point) for point in stored["curve"]] if self._details.items() <= stored.items() else []
        )
        self._curve: list[CurvePoint] = []
        self._cpu_origin, self._clock_origin = _cpu_seconds(), time.monotonic()

    def learn_and_test(self, label: str, task_name: str, test_deals: int, device: str) -> RunResult:
        own, learn = self._settings, self._code.resolve()
        self._save(self._earlier)
        seed, settings = mixed_seed(own.seed), copy.deepcopy(own.settings)
        policy = learn(
            Task(own.variant, dict(own.options), seed, own.steps, settings, own.pool, self._folder, device), self
        )
        if policy is None:
            raise InputError(f"{own.learner} returned nothing. End it with `return policy`.")
        if not self._curve or self._curve[-1].steps < own.steps:
            self(own.steps, policy)
        last, (test, played) = self._curve[-1], self._evaluate(policy, TEST_DEALS[:test_deals])
        budget = f"{last.steps if last.steps > _OVERSHOOT * own.steps else own.steps:,}" + " from a pool" * bool(
            own.pool
        )
        label, options = labelled(label, test.name != played), own.options | test.options
        counted, details = describe_counting(own.options), self._details | {"steps": last.steps}
        result = RunResult(
            label,
            task_name,
            own.seed,
            options,
            budget,
            counted,
            last.cpu_seconds,
            self._curve,
            wins_as_text(test),
            details,
        )
        keep_result(self._folder, result)
        return result

    def __call__(self, steps: int, policy: Any) -> Estimate:
        """Add a point to the curve, from validation deals, and return its win rate."""
        steps = whole_number("The steps reported", steps, 0)
        if not self._curve:  # a learner that resumes from a checkpoint of its own keeps the points before it
            self._resume_before(steps)
        elif steps < self._curve[-1].steps:
            raise InputError(
                f"report was given {steps:,} steps after {self._curve[-1].steps:,}. Give the total so far."
            )
        deals = VALIDATION_DEALS[: self._settings.evaluation_deals]
        rate = self._evaluate(policy, deals)[0].win_rate
        cpu_seconds, seconds = (
            round(_cpu_seconds() - self._cpu_origin, 1),
            round(time.monotonic() - self._clock_origin, 3),
        )
        self._curve = [point for point in self._curve if point.steps < steps]
        self._curve.append(CurvePoint(steps, 0, cpu_seconds, len(deals), *rate, seconds))
        self._save(self._curve)
        return rate

    def _resume_before(self, steps: int) -> None:
        self._curve = [point for point in self._earlier if point.steps < steps]
        if self._curve:
            self._cpu_origin -= self._curve[-1].cpu_seconds
            self._clock_origin -= self._curve[-1].seconds

    def _evaluate(self, policy: Any, deals: Sequence[int]) -> tuple[Evaluation, str]:
        """Its games, and its name without any note."""
        rules, options = get_rules(self._settings.variant), self._settings.options
        playing = {option: options[option] for option in PLAYING_OPTIONS}
        agent = resolve(policy, rules, env_options=playing, is_task=True).agent
        return evaluate_agent(agent.name, agent, deals), agent.name

    def _save(self, curve: list[CurvePoint]) -> None:
        _FORMAT.write(self._folder / OUTSIDE_FILE, self._details | {"curve": [point._asdict() for point in curve]})


def _cpu_seconds() -> float:
    """With that of the processes that the learner has started and ended."""
    return sum(os.times()[:4])
