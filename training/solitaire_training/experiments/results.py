"""What an experiment found: a result or a failure for each run."""

import dataclasses
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from solitaire_env.formats import JsonFormat
from solitaire_training.evaluation.playing import Evaluation
from solitaire_training.evaluation.statistics import Estimate, wilson
from solitaire_training.experiments.suite import BASELINES_FILE, TASKS
from solitaire_training.learning.runs import CurvePoint

SHIPPED = " (shipped)"
EXPERIMENT_RESULTS = JsonFormat("experiment results", 1, most_bytes=200 * 10**6)


@dataclass(frozen=True)
class RunResult:
    """A finished run, and how its policy does on test deals.

    Attributes:
        task: a named task, or else the variant.
        options: the env options that it was trained and played under.
        budget: the steps that it was given, with anything else that it learnt from, in words.
        steps_counted: which moves were steps, in words.
        test_wins: a 1 or a 0 for each test deal.
        details: the rest of its run.json.
    """

    label: str
    task: str
    seed: int
    options: dict[str, str]
    budget: str
    steps_counted: str
    cpu_seconds: float
    curve: list[CurvePoint]
    test_wins: str
    details: dict[str, Any]

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "RunResult":
        own = {field.name: content.get(field.name) for field in dataclasses.fields(cls)}
        details = {key: content[key] for key in content if key not in (*own, "test", "test_deals", "format", "version")}
        return cls(**own | {"curve": [CurvePoint(**point) for point in content["curve"]], "details": details})  # type: ignore[arg-type]

    def as_json(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name != "details"}
        test = {"test_deals": len(self.test_wins), "test": self.test._asdict()}
        return self.details | own | {"curve": [point._asdict() for point in self.curve]} | test

    @property
    def test(self) -> Estimate:
        return wilson(self.test_wins.count("1"), len(self.test_wins))

    def on_first(self, deals: int) -> "RunResult":
        return dataclasses.replace(self, test_wins=self.test_wins[:deals])


class Failure(NamedTuple):
    label: str
    task: str
    seed: int
    error: str
    traceback: str

    def __str__(self) -> str:
        return f"{self.label} failed on {self.task} with seed {self.seed}: {self.error}"


def wins_as_text(evaluation: Evaluation) -> str:
    return "".join(map(str, evaluation.won.astype(int)))


def shipped_baselines(tasks: Collection[str], deals: int) -> list[RunResult]:
    if not any(task in TASKS for task in tasks):
        return []
    runs = (RunResult.from_json(run) for run in EXPERIMENT_RESULTS.read(BASELINES_FILE)["runs"] if run["task"] in tasks)
    return [dataclasses.replace(run.on_first(deals), label=f"{run.label}{SHIPPED}") for run in runs]
