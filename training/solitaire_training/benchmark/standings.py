"""An experiment's runs by task and learner: which are like for like, and how they compare across tasks."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import numpy as np

from solitaire_training.benchmark.plan import VALIDATION_SETTINGS
from solitaire_training.benchmark.references import References, references_for
from solitaire_training.benchmark.results import SHIPPED, RunResult, wins_by_deal
from solitaire_training.benchmark.tasks import QUICK, TASK_OPTIONS, TASKS, NamedTask
from solitaire_training.evaluation.seeds import (
    SeedEstimate,
    Wins,
    chance_of_improvement,
    gap_between,
    interquartile_mean,
    mean_score,
    mean_win_rate,
    score_difference,
)
from solitaire_training.evaluation.wording import MARK, describe_counting

_BLIND_STEPS = 500_000  # for the floor of a task without a name
_TOLERANCE = 0.1  # of a budget: whole rollouts seldom add up to it, and clocks vary
# These are part of the budget, which on a task without a name is whatever the first learner has.
_DEPARTURES_IN_BUDGET = ("used a pool", "imitated an agent", "started from earlier weights", "played practice games")


class Group(NamedTuple):
    """One learner's seeds on one task."""

    runs: list[RunResult]
    marks: list[str]  # the reasons why it is not like for like

    @property
    def label(self) -> str:
        return self.runs[0].label

    @property
    def is_shipped(self) -> bool:
        return self.label.endswith(SHIPPED)

    @property
    def may_look_ahead(self) -> bool:
        return any(run.may_look_ahead for run in self.runs)

    @property
    def steps_reported(self) -> bool:
        return any(run.steps_reported for run in self.runs)

    @property
    def cpu_time(self) -> str:
        """The seconds of a run, on average. Release 0.2.0 did not take our evaluations off, so its runs have none."""
        known = [run.cpu_seconds for run in self.runs if not run.cpu_has_evaluations]
        return f"{mean(known):,.0f}" if known else ""

    @property
    def wins(self) -> Wins:
        return np.array([wins_by_deal(run.test_wins) for run in self.runs])

    @property
    def pool_wins(self) -> Wins:
        return np.array([wins_by_deal(run.pool_wins or "") for run in self.runs])

    @property
    def rates(self) -> list[float]:
        return [run.test.value for run in self.runs]

    @property
    def win_rate(self) -> SeedEstimate:
        return mean_win_rate(self.wins)

    def gap(self, references: References) -> SeedEstimate | None:
        """The share won of the pool less that of the test deals, net of the same for agents that never met the pool."""
        if not references.pool:
            return None
        on_pool, on_test = references.untrained()
        return gap_between(self.pool_wins - on_pool, self.wins - on_test)

    def as_json(self, references: References) -> dict[str, Any]:
        first = self.runs[0]
        gap = self.gap(references)
        return {
            "task": first.task,
            "label": self.label,
            "options": first.options,
            "steps_counted": first.steps_counted,
            "steps_reported": self.steps_reported,
            "budget": " or ".join(dict.fromkeys(run.budget for run in self.runs)),
            "like_for_like": not self.marks,
            "marks": self.marks,
            "may_look_ahead": self.may_look_ahead,
            "seeds": len(self.runs),
            "mean": self.win_rate._asdict(),
            "iqm": interquartile_mean([self.wins])._asdict(),
            "gap": gap and gap._asdict(),
        }


Groups = dict[str, dict[str, Group]]  # by task, and then by label


def name_with_notes(groups: Iterable[Group]) -> str:
    """A learner's name as tables and figures give it, where they show these groups of its runs."""
    groups = list(groups)
    name = groups[0].label
    if any(group.may_look_ahead for group in groups):
        name += " (may look ahead)"
    if any(group.marks for group in groups):
        name += f" {MARK}"
    return name


def group_runs(results: Iterable[RunResult]) -> Groups:
    runs: dict[str, dict[str, list[RunResult]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        runs[result.task][result.label].append(result)
    groups: Groups = defaultdict(dict)
    for task, learners in runs.items():
        first_of_task = next(iter(learners.values()))[0]
        for label, seeds in learners.items():
            marks = [mark for run in seeds for mark in marks_of(run, first_of_task)]
            groups[task][label] = Group(seeds, list(dict.fromkeys(marks)))
    return dict(groups)


def marks_of(run: RunResult, first_of_task: RunResult) -> list[str]:
    """How a run differs from its named task, or else from the first run on its game."""
    task = TASKS.get(run.task)
    if task is None:
        marks = _marks_beside(run, first_of_task)
    else:
        marks = _marks_on_open_task(run, task) if task.is_open else _marks_on_step_budget(run, task)
    return [*marks, *_marks_of_any_task(run, terms_of(first_of_task))]


def terms_of(first: RunResult) -> NamedTask:
    """A task without a name is whatever its first run had."""
    if first.task in TASKS:
        return TASKS[first.task]
    options = {option: first.options[option] for option in TASK_OPTIONS}
    return NamedTask(QUICK, first.task, _BLIND_STEPS, options, **validation_of(first))


def validation_of(run: RunResult) -> dict[str, Any]:
    """Up to 0.3.0 an outside learner had no stages of its own."""
    stored = run.details["settings"]
    stages = TASKS[run.task].evaluations if run.task in TASKS and TASKS[run.task].suite != QUICK else 0
    return {name: stored.get(name, stages) for name in VALIDATION_SETTINGS}


def _marks_beside(run: RunResult, first: RunResult) -> Iterator[str]:
    if run.options != first.options or run.steps_counted != first.steps_counted:
        yield f"has other options than {first.label}"
    if run.budget != first.budget:
        yield f"was given {run.budget}, where {first.label} had {first.budget}"
    steps_given = run.details["settings"]["steps"]
    if steps_given:
        yield from _marks_of_steps(run, steps_given)
    yield from (departure for departure in run.departures if departure not in _DEPARTURES_IN_BUDGET)


def _marks_on_step_budget(run: RunResult, task: NamedTask) -> Iterator[str]:
    for option, value in task.options.items():
        if run.options[option] != value:
            yield f"has {option}={run.options[option]}, not {value}"
    if run.steps_counted != describe_counting(task.options):
        yield f"counts as steps {run.steps_counted}"
    yield from _marks_of_steps(run, task.steps)
    yield from run.departures


def _marks_on_open_task(run: RunResult, task: NamedTask) -> Iterator[str]:
    assert task.cpu_seconds is not None and task.game_seconds is not None
    if run.cpu_seconds > (1 + _TOLERANCE) * task.cpu_seconds:
        yield f"trained for {run.cpu_seconds:,.0f} CPU-seconds, not {task.cpu_seconds:,.0f}"
    if run.game_seconds and run.game_seconds > (1 + _TOLERANCE) * task.game_seconds:
        yield f"took {1000 * run.game_seconds:,.0f} ms a game, not {1000 * task.game_seconds:,.0f}"
    yield from (departure for departure in run.departures if departure not in ("used a pool", "played practice games"))


def _marks_of_steps(run: RunResult, budget: int) -> Iterator[str]:
    if abs(run.steps - budget) > _TOLERANCE * budget:
        verb = "reported" if run.steps_reported else "took"
        yield f"{verb} {run.steps:,} steps, not {budget:,}"


def _marks_of_any_task(run: RunResult, task: NamedTask) -> Iterator[str]:
    if run.details.get("sees_hidden_cards") and task.options.get("observation") != "open":
        yield "sees hidden cards"
    if "max_episode_steps" in run.options:
        yield f"was tested with max_episode_steps={run.options['max_episode_steps']}"
    for name, given in validation_of(run).items():
        if given > getattr(task, name) > 0:  # more validation would choose a better policy
            yield f"has {name}={given}, not {getattr(task, name)}"


class Aggregate(NamedTuple):
    """One learner on a set of tasks."""

    label: str
    name: str  # with its notes
    tasks: tuple[str, ...]
    terms: list[Wins]  # of its scores, by task
    like_for_like: bool

    @property
    def mean(self) -> SeedEstimate:
        return mean_score(self.terms)

    @property
    def scores(self) -> list[list[float]]:
        """By task, and then by seed."""
        return [each.mean(axis=1).tolist() for each in self.terms]

    def as_json(self) -> dict[str, Any]:
        about = {"label": self.label, "tasks": self.tasks, "like_for_like": self.like_for_like}
        return about | {"scores": self.scores, "mean_score": self.mean._asdict()}


class Pair(NamedTuple):
    """Two learners on the tasks that both have. With too few seeds of either, nothing is claimed."""

    one: str
    other: str
    tasks: list[str]
    interquartile_means: tuple[SeedEstimate, SeedEstimate]  # of their win rates
    difference: SeedEstimate | None  # in mean score, unless no task has scores
    chance: SeedEstimate | None  # that a run of `one` beats a run of `other`
    like_for_like: bool

    def as_json(self) -> dict[str, Any]:
        return {
            "learners": [self.one, self.other],
            "tasks": self.tasks,
            "like_for_like": self.like_for_like,
            "iqm": [each._asdict() for each in self.interquartile_means],
            "score_difference": self.difference._asdict() if self.difference else None,
            "chance_of_improvement": self.chance._asdict() if self.chance else None,
        }


@dataclass(frozen=True)
class Standings:
    """All that a report shows: each learner's runs on each task, and each task's references."""

    groups: Groups
    references: Mapping[str, References]
    test_deals: int

    @classmethod
    def of(cls, results: Sequence[RunResult], cache: Path) -> "Standings":
        """`cache` keeps the references that have to be measured."""
        deals = len(results[0].test_wins)
        groups = group_runs(results)
        first_runs = {task: next(iter(learners.values())).runs[0] for task, learners in groups.items()}
        return cls(
            groups, {task: references_for(terms_of(run), deals, cache) for task, run in first_runs.items()}, deals
        )

    def terms(self, task: str) -> NamedTask:
        return terms_of(next(iter(self.groups[task].values())).runs[0])

    @property
    def labels(self) -> list[str]:
        """The user's learners, and then the shipped ones."""
        labels = dict.fromkeys(label for learners in self.groups.values() for label in learners)
        return sorted(labels, key=lambda label: label.endswith(SHIPPED))

    def tasks_of(self, label: str) -> list[str]:
        return [task for task, learners in self.groups.items() if label in learners]

    def name_of(self, label: str, tasks: Sequence[str] | None = None) -> str:
        return name_with_notes(self.groups[task][label] for task in tasks or self.tasks_of(label))

    def scores(self, label: str, task: str) -> Wins:
        return self.references[task].scores(self.groups[task][label].wins)

    def aggregates(self) -> dict[tuple[str, ...], list[Aggregate]]:
        """For each set of tasks that some learner has, every learner that has them all. The largest set is first."""
        task_sets = dict.fromkeys(tuple(self._scored(self.tasks_of(label))) for label in self.labels)
        return {tasks: self._aggregates_on(tasks) for tasks in sorted(task_sets, key=len, reverse=True) if tasks}

    def pairs(self) -> Iterator[Pair]:
        for one, other in itertools.combinations(self.labels, 2):
            tasks = [task for task in self.tasks_of(one) if other in self.groups[task]]
            if tasks and not one.endswith(SHIPPED):
                yield self._pair(one, other, tasks)

    def _scored(self, tasks: Sequence[str]) -> list[str]:
        return [task for task in tasks if self.references[task].can_score]

    def _is_unmarked(self, label: str, tasks: Sequence[str]) -> bool:
        return not any(self.groups[task][label].marks for task in tasks)

    def _aggregates_on(self, tasks: tuple[str, ...]) -> list[Aggregate]:
        return [
            Aggregate(
                label=label,
                name=self.name_of(label, tasks),
                tasks=tasks,
                terms=[self.scores(label, task) for task in tasks],
                like_for_like=self._is_unmarked(label, tasks),
            )
            for label in self.labels
            if set(tasks) <= set(self.tasks_of(label))
        ]

    def _interquartile_mean(self, label: str, tasks: Sequence[str]) -> SeedEstimate:
        return interquartile_mean([self.groups[task][label].wins for task in tasks])

    def _pair(self, one: str, other: str, tasks: list[str]) -> Pair:
        rates_of_one = [self.groups[task][one].rates for task in tasks]
        rates_of_other = [self.groups[task][other].rates for task in tasks]
        scores_of_one = [self.scores(one, task) for task in self._scored(tasks)]
        scores_of_other = [self.scores(other, task) for task in self._scored(tasks)]
        return Pair(
            one=one,
            other=other,
            tasks=tasks,
            interquartile_means=(self._interquartile_mean(one, tasks), self._interquartile_mean(other, tasks)),
            difference=score_difference(scores_of_one, scores_of_other) if scores_of_one else None,
            chance=chance_of_improvement(rates_of_one, rates_of_other),
            like_for_like=self._is_unmarked(one, tasks) and self._is_unmarked(other, tasks),
        )
