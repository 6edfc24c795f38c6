"""An experiment's runs by task and learner, and which of them are like for like."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from solitaire_training.evaluation.statistics import Estimate, chance_of_improvement, interquartile_mean
from solitaire_training.evaluation.tasks import MARK, describe_counting
from solitaire_training.experiments.results import SHIPPED, RunResult
from solitaire_training.experiments.suite import TASKS


class Group(NamedTuple):
    """One learner's seeds on one task."""

    runs: list[RunResult]
    differs: bool  # from the named task, or else from the first learner

    @property
    def rates(self) -> list[float]:
        return [run.test.value for run in self.runs]

    @property
    def budget(self) -> str:
        return " or ".join(dict.fromkeys(run.budget for run in self.runs))

    @property
    def marked_label(self) -> str:
        return self.runs[0].label + f" {MARK}" * self.differs

    def as_json(self) -> dict[str, Any]:
        shared = {key: getattr(self.runs[0], key) for key in ("task", "label", "options", "steps_counted")}
        rate = interquartile_mean([self.rates])._asdict()
        return shared | {"budget": self.budget, "like_for_like": not self.differs, "seeds": len(self.runs), "iqm": rate}


Groups = dict[str, dict[str, Group]]


class Pair(NamedTuple):
    """Two learners on the tasks that both have."""

    one: str
    other: str
    tasks: list[str]
    means: tuple[Estimate, Estimate]
    chance: Estimate  # that a run of `one` beats a run of `other`
    differs: bool

    def as_json(self) -> dict[str, Any]:
        named = {"learners": [self.one, self.other], "tasks": self.tasks, "like_for_like": not self.differs}
        return named | {"iqm": [each._asdict() for each in self.means], "chance_of_improvement": self.chance._asdict()}


def variant_of(task: str) -> str:
    return TASKS[task].variant if task in TASKS else task


def _terms_of(run: RunResult) -> tuple[Any, ...]:
    return run.options, run.budget, run.steps_counted


def group_runs(results: Iterable[RunResult]) -> Groups:
    runs: dict[str, dict[str, list[RunResult]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        runs[result.task][result.label].append(result)
    groups: Groups = {}
    for task, learners in runs.items():
        named, terms = TASKS.get(task), _terms_of(next(iter(learners.values()))[0])
        if named:
            terms = named.options, f"{named.steps:,}", describe_counting(named.options)
        groups[task] = {
            label: Group(seeds, any(_terms_of(run) != terms for run in seeds)) for label, seeds in learners.items()
        }
    return groups


def pair_learners(groups: Groups) -> Iterator[Pair]:
    labels = dict.fromkeys(label for learners in groups.values() for label in learners)
    for one, other in itertools.combinations(sorted(labels, key=lambda label: label.endswith(SHIPPED)), 2):
        tasks = [task for task, learners in groups.items() if one in learners and other in learners]
        if tasks and not one.endswith(SHIPPED):
            ones, others = ([groups[task][label].rates for task in tasks] for label in (one, other))
            terms = ([_terms_of(run) for label in (one, other) for run in groups[task][label].runs] for task in tasks)
            differs = any(each != listed[0] for listed in terms for each in listed)
            means = interquartile_mean(ones), interquartile_mean(others)
            yield Pair(one, other, tasks, means, chance_of_improvement(ones, others), differs)
