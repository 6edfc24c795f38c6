"""What an experiment found: a result or a failure for each run."""

import dataclasses
import functools
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from solitaire_agents import Agent
from solitaire_agents.agent import labelled
from solitaire_agents.references import is_reference
from solitaire_env import TEST_DEALS
from solitaire_env.formats import JsonFormat
from solitaire_training.benchmark.plan import TEST_DEAL_COUNT, PlannedRun
from solitaire_training.benchmark.tasks import TASKS
from solitaire_training.evaluation.playing import Evaluation, evaluate_agent
from solitaire_training.evaluation.seeds import Wins
from solitaire_training.evaluation.statistics import Estimate, wilson
from solitaire_training.parallel.processes import FamilyTime
from solitaire_training.run.loop import CurvePoint

SHIPPED = " (shipped)"
BASELINE_SEEDS = 5  # once a baseline is complete
BASELINES_FILE = Path(__file__).with_name("baselines.json")
EXPERIMENT_RESULTS = JsonFormat("experiment results", 1, most_bytes=200 * 10**6)
FROM_A_POOL = " from a pool"
_DERIVED_KEYS = ("test", "test_deals", "format", "version")


@dataclass(frozen=True)
class RunResult:
    """A finished run, and how its policy does on test deals.

    Attributes:
        task: a named task, or else the variant.
        options: the env options that it was trained and played under.
        budget: the steps or the time that it was given, with anything else that it learnt from, in words.
        steps: the steps that it took.
        steps_counted: which moves were steps, in words.
        cpu_seconds: all that the learner spent, in any thread, process and sitting, without our evaluations.
        test_wins: a 1 or a 0 for each test deal.
        steps_reported: `steps` rests on the learner's word, as we could not count them all.
        departures: in words, what it did that its task does not provide for, such as meeting test deals.
        may_look_ahead: its policy is given the game, and not only an observation.
        game_seconds: the CPU time of a test game, on average.
        cpu_has_evaluations: release 0.2.0 made it, and left our evaluations in `cpu_seconds`.
        pool_wins: on a task with a pool, a 1 or a 0 for each of those deals.
        release, machine: what it ran on. Releases up to 0.3.0 noted neither.
        details: the rest of its record, such as its settings.
    """

    label: str
    task: str
    seed: int
    options: dict[str, str]
    budget: str
    steps: int
    steps_counted: str
    cpu_seconds: float
    curve: list[CurvePoint]
    test_wins: str
    steps_reported: bool = False
    departures: list[str] = field(default_factory=list)
    may_look_ahead: bool = False
    game_seconds: float | None = None
    cpu_has_evaluations: bool = False
    pool_wins: str | None = None
    release: str | None = None
    machine: str | None = None
    details: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "RunResult":
        names = [each.name for each in dataclasses.fields(cls)]
        own = {name: content[name] for name in names if name in content}
        own["curve"] = [CurvePoint(**point) for point in content["curve"]]
        own["details"] = {key: value for key, value in content.items() if key not in (*names, *_DERIVED_KEYS)}
        if "release" not in content and is_reference(content["settings"]["learner"]):
            own["steps_reported"] = True  # there was no tally beneath every env
        if "departures" not in content:  # release 0.2.0
            own["cpu_has_evaluations"] = True
            own["departures"] = ["used a pool"] if content["budget"].endswith(FROM_A_POOL) else []
        return cls(**own)

    def as_json(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name != "details"}
        own["curve"] = [point._asdict() for point in self.curve]
        return self.details | own | {"test_deals": len(self.test_wins), "test": self.test._asdict()}

    @property
    def test(self) -> Estimate:
        return win_rate_of(self.test_wins)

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


def wins_by_deal(wins: str) -> Wins:
    return np.array(list(wins), np.float64)


def win_rate_of(wins: str) -> Estimate:
    return wilson(wins.count("1"), len(wins))


def shipped_baselines(tasks: Collection[str], deals: int) -> list[RunResult]:
    """None if more deals are asked for than they played."""
    if deals > TEST_DEAL_COUNT or not any(task in TASKS for task in tasks):
        return []
    runs = (RunResult.from_json(run) for run in EXPERIMENT_RESULTS.read(BASELINES_FILE)["runs"] if run["task"] in tasks)
    return [dataclasses.replace(run.on_first(deals), label=f"{run.label}{SHIPPED}") for run in runs]


def results_of_test(agent: Agent, planned: PlannedRun, test_deals: int) -> dict[str, Any]:
    """Those fields of a `RunResult` that depend on the policy. `options` has only the ones that shape its play."""
    agent.warm_up()
    cpu_time = FamilyTime()
    started = cpu_time()
    test = evaluate_agent(agent.name, agent, TEST_DEALS[:test_deals])
    cpu_time.scan()
    game_seconds = (cpu_time() - started) / test_deals
    task = planned.named_task
    pool_wins = wins_as_text(evaluate_agent(agent.name, agent, task.pool)) if task and task.pool else None
    return {
        "label": labelled(planned.label, agent.sees_hidden_cards),
        "task": planned.task,
        "seed": planned.settings.seed,
        "options": agent.play_terms.task,
        "test_wins": wins_as_text(test),
        "pool_wins": pool_wins,
        "game_seconds": round(game_seconds, 6),
        "may_look_ahead": agent.may_look_ahead,
        "sees_hidden_cards": agent.sees_hidden_cards,
        "release": this_release(),
    }


def this_release() -> str:
    return version("solitaire-env")


@functools.cache
def this_machine(device: str) -> str:
    import cpuinfo  # slow

    processor = cpuinfo.get_cpu_info()
    name = " ".join(str(processor.get("brand_raw", processor["arch"])).split())
    return name if device == "cpu" else f"{name}, with the device {device}"
