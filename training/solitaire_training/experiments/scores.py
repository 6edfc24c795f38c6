"""Compare learners across tasks, by scores that run from each task's floor to its ceiling."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from solitaire_training.evaluation.seeds import (
    SeedEstimate,
    chance_of_improvement,
    interquartile_mean,
    mean_score,
    score_difference,
)
from solitaire_training.experiments.groups import Groups, name_with_notes
from solitaire_training.experiments.references import References
from solitaire_training.experiments.results import SHIPPED


class Aggregate(NamedTuple):
    """One learner on a set of tasks."""

    label: str
    name: str  # with its notes
    tasks: tuple[str, ...]
    scores: list[list[float]]  # by task, and then by seed
    like_for_like: bool

    @property
    def mean(self) -> SeedEstimate:
        return mean_score(self.scores)

    def as_json(self) -> dict[str, Any]:
        about = {"label": self.label, "tasks": self.tasks, "like_for_like": self.like_for_like}
        return about | {"scores": self.scores, "mean_score": self.mean._asdict()}


class Pair(NamedTuple):
    """Two learners on the tasks that both have."""

    one: str
    other: str
    tasks: list[str]
    interquartile_means: tuple[SeedEstimate, SeedEstimate]  # of their win rates
    difference: SeedEstimate | None  # in mean score, unless no task has scores
    chance: SeedEstimate  # that a run of `one` beats a run of `other`
    like_for_like: bool

    def as_json(self) -> dict[str, Any]:
        return {
            "learners": [self.one, self.other],
            "tasks": self.tasks,
            "like_for_like": self.like_for_like,
            "iqm": [each._asdict() for each in self.interquartile_means],
            "score_difference": self.difference._asdict() if self.difference else None,
            "chance_of_improvement": self.chance._asdict(),
        }


@dataclass(frozen=True)
class Standings:
    """All that a report shows: each learner's runs on each task, and each task's references."""

    groups: Groups
    references: Mapping[str, References]
    test_deals: int

    @property
    def labels(self) -> list[str]:
        """The user's learners, and then the shipped ones."""
        labels = dict.fromkeys(label for learners in self.groups.values() for label in learners)
        return sorted(labels, key=lambda label: label.endswith(SHIPPED))

    def tasks_of(self, label: str) -> list[str]:
        return [task for task, learners in self.groups.items() if label in learners]

    def name_of(self, label: str, tasks: Sequence[str] | None = None) -> str:
        return name_with_notes(self.groups[task][label] for task in tasks or self.tasks_of(label))

    def scores(self, label: str, task: str) -> list[float]:
        return [self.references[task].score(rate) for rate in self.groups[task][label].rates]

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
                scores=[self.scores(label, task) for task in tasks],
                like_for_like=self._is_unmarked(label, tasks),
            )
            for label in self.labels
            if set(tasks) <= set(self.tasks_of(label))
        ]

    def _pair(self, one: str, other: str, tasks: list[str]) -> Pair:
        rates_of_one = [self.groups[task][one].rates for task in tasks]
        rates_of_other = [self.groups[task][other].rates for task in tasks]
        scores_of_one = [self.scores(one, task) for task in self._scored(tasks)]
        scores_of_other = [self.scores(other, task) for task in self._scored(tasks)]
        return Pair(
            one=one,
            other=other,
            tasks=tasks,
            interquartile_means=(interquartile_mean(rates_of_one), interquartile_mean(rates_of_other)),
            difference=score_difference(scores_of_one, scores_of_other) if scores_of_one else None,
            chance=chance_of_improvement(rates_of_one, rates_of_other),
            like_for_like=self._is_unmarked(one, tasks) and self._is_unmarked(other, tasks),
        )
