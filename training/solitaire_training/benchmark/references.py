"""The floor and the ceiling of a task, and the agents between them. Those of the named tasks ship with the package.

The floor is a learner that never looks. It keeps one score for each action id, always plays the highest in the mask,
and fits the scores by the cross-entropy method. What it wins comes from the mask and the actions' numbering alone.
"""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents import Agent, Policy, load
from solitaire_env import TEST_DEALS, VALIDATION_DEALS, GameBatch
from solitaire_env.engine import FIRST_TRAINING_DEAL, TRAINING_DEAL_COUNT
from solitaire_env.formats import JsonFormat
from solitaire_training.benchmark.results import win_rate_of, wins_as_text, wins_by_deal
from solitaire_training.benchmark.tasks import NamedTask, options_with
from solitaire_training.evaluation.playing import evaluate
from solitaire_training.evaluation.seeds import Wins, scores_of
from solitaire_training.parallel.deals import code_digest
from solitaire_training.parallel.progress import notify

FLOOR = "blind"
CEILING = "planner"
UNTRAINED = ("greedy", "heuristic", CEILING)  # on any task's pool, unlike the floor
REFERENCES = (FLOOR, *UNTRAINED)
REFERENCES_FILE = Path(__file__).with_name("references.json")
REFERENCES_FORMAT = JsonFormat("benchmark references", 1, most_bytes=20 * 10**6)
MOST_BLIND_STEPS = 10**7

_CANDIDATES = 40
_ELITE = 8
_GENERATIONS = 25  # to aim for: each has as many deals as its share of the steps pays for
_FEWEST_DEALS = 2
_SMOOTHING = 0.7  # the weight of the elite in the next mean and spread
_LEAST_SPREAD = 0.1


class References(NamedTuple):
    """For each of `REFERENCES`, a 1 or a 0 for each of the deals that the learners played."""

    test: dict[str, str]
    validation: dict[str, str]
    pool: dict[str, str]  # empty if the task has none

    @property
    def can_score(self) -> bool:
        return win_rate_of(self.test[CEILING]).value > win_rate_of(self.test[FLOOR]).value

    def scores(self, wins: Wins) -> Wins:
        """As `scores_of` gives them, between this floor and this ceiling."""
        return scores_of(wins, wins_by_deal(self.test[FLOOR]), wins_by_deal(self.test[CEILING]))

    def score_of(self, name: str) -> float:
        own, floor, ceiling = (self.test[each].count("1") for each in (name, FLOOR, CEILING))
        return (own - floor) / (ceiling - floor)

    def untrained(self) -> tuple[Wins, Wins]:
        """The mean wins of the agents that never met the pool: on each of its deals, and on each test deal."""
        pool, test = (
            np.mean([wins_by_deal(wins[name]) for name in UNTRAINED], axis=0) for wins in (self.pool, self.test)
        )
        return pool, test


def references_for(task: NamedTask, test_deals: int, cache: Path) -> References:
    """The shipped ones, where they played these deals. Any others are measured, and kept in the file `cache`."""
    shipped = REFERENCES_FORMAT.read(REFERENCES_FILE)["wins"]
    cached = REFERENCES_FORMAT.read(cache) if cache.exists() else {}
    measured = cached["wins"] if cached.get("code") == code_digest() else {}
    found: dict[str, dict[str, str]] = {kind: {} for kind in References._fields}
    for name in REFERENCES:
        agent = None
        for kind, deals in deals_of(task, test_deals).items():
            key = reference_key(name, task, kind)
            if max(len(shipped.get(key, "")), len(measured.get(key, ""))) < len(deals):
                if agent is None:
                    notify(f"Measuring {name} on {task.variant}, for the report.")
                    agent = reference_agent(name, task)
                measured[key] = wins_as_text(evaluate(agent, task.variant, deals))
                REFERENCES_FORMAT.write(cache, {"code": code_digest(), "wins": measured})
            found[kind][name] = max(shipped.get(key, ""), measured.get(key, ""), key=len)[: len(deals)]
    return References(**found)


def deals_of(task: NamedTask, test_deals: int) -> dict[str, range]:
    deals = {"test": TEST_DEALS[:test_deals], "validation": VALIDATION_DEALS[: task.evaluation_deals]}
    return deals | {"pool": task.pool} if task.pool else deals


def reference_key(name: str, task: NamedTask, kind: str = "test") -> str:
    """All that a reference's games depend on. Tasks that agree in that share it."""
    options = _options_of(task)
    key = f"{name} on {task.variant}"
    if name == FLOOR:
        pool = f" from {len(task.pool)} deals" if task.pool else ""
        in_words = " ".join(f"{option}={value}" for option, value in options.items())
        key += f", {min(task.steps, MOST_BLIND_STEPS)} steps{pool}, {in_words}"
    elif name == "greedy" and options["stock"] == "direct":
        key += ", stock=direct"
    return key if kind == "test" else f"{key}, {kind} deals"


def reference_agent(name: str, task: NamedTask) -> Agent:
    """The floor and greedy play under the task's options."""
    options = _options_of(task)
    if name != FLOOR:
        return load(name, task.variant, stock=options["stock"] if name == "greedy" else None)
    ranks = learn_blindly(task.variant, options, min(task.steps, MOST_BLIND_STEPS), task.pool, seed=0)
    return Policy(functools.partial(_highest, ranks), batched=True, name=FLOOR, **options)


def _options_of(task: NamedTask) -> dict[str, Any]:
    """An open task has the floor of the default env."""
    return options_with(**task.options)


def _highest(ranks: NDArray[np.int16], observations: Any, masks: Any) -> Any:
    return (masks * ranks).argmax(axis=1)


def learn_blindly(
    variant: str, options: Mapping[str, Any], steps: int, pool: Sequence[int] | None, seed: int
) -> NDArray[np.int16]:
    """Train for about this many env steps, on the pool or else on all training deals. Give each action's rank."""
    rng = np.random.default_rng(seed)
    deals_to_train_on = pool or range(FIRST_TRAINING_DEAL, FIRST_TRAINING_DEAL + TRAINING_DEAL_COUNT)
    action_count = GameBatch(variant, [FIRST_TRAINING_DEAL], **options).masks().shape[1]
    mean = np.zeros(action_count)
    spread = np.ones(action_count)
    deal_count = _FEWEST_DEALS
    steps_taken = 0
    while steps_taken < steps:
        candidates = mean + spread * rng.standard_normal((_CANDIDATES, action_count))
        deals = [deals_to_train_on[index] for index in rng.integers(len(deals_to_train_on), size=deal_count)]
        fitness, steps_used = _play(candidates, GameBatch(variant, deals * _CANDIDATES, **options))
        elite = candidates[np.argsort(-fitness, kind="stable")[:_ELITE]]
        mean += _SMOOTHING * (elite.mean(axis=0) - mean)
        spread = np.maximum(spread + _SMOOTHING * (elite.std(axis=0, ddof=1) - spread), _LEAST_SPREAD)
        steps_taken += steps_used
        steps_a_deal = steps_used / deal_count
        next_steps = min(steps / _GENERATIONS, steps - steps_taken)
        deal_count = max(round(next_steps / steps_a_deal), _FEWEST_DEALS)
    return _ranks(mean)


def _ranks(scores: NDArray[np.float64]) -> NDArray[np.int16]:
    """From 1 up, so that the highest in a mask is the highest of mask times rank."""
    return (scores.argsort(axis=-1).argsort(axis=-1) + 1).astype(np.int16)


def _play(candidates: NDArray[np.float64], games: GameBatch) -> tuple[NDArray[np.float64], int]:
    """Each candidate plays its equal share of the games. Return the sum of its returns, and the steps taken."""
    ranks = _ranks(candidates)
    owners = np.repeat(np.arange(len(candidates)), len(games) // len(candidates))
    fitness = np.zeros(len(candidates))
    steps = 0
    while not games.ended.all():
        owners = owners[~games.ended]
        games = games[~games.ended]
        rewards = games.step((games.masks() * ranks[owners]).argmax(axis=1))
        fitness += np.bincount(owners, rewards, len(candidates))
        steps += len(games)
    return fitness, steps
