"""An experiment's runs by task and learner, and which of them are like for like."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import mean
from typing import Any, NamedTuple

from solitaire_training.evaluation.seeds import SeedEstimate, interquartile_mean, mean_score, mean_win_rate
from solitaire_training.evaluation.tasks import MARK, describe_counting
from solitaire_training.experiments.results import SHIPPED, RunResult, win_rate_of
from solitaire_training.experiments.suite import TASKS, NamedTask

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
        """The seconds of a run, on average."""
        seconds = f"{mean(run.cpu_seconds for run in self.runs):,.0f}"
        return f"{seconds} with evaluations" if any(run.cpu_has_evaluations for run in self.runs) else seconds

    @property
    def rates(self) -> list[float]:
        return [run.test.value for run in self.runs]

    @property
    def win_rate(self) -> SeedEstimate:
        return mean_win_rate(self.rates)

    @property
    def pool_rates(self) -> list[float]:
        return [win_rate_of(run.pool_wins).value for run in self.runs if run.pool_wins]

    @property
    def gap(self) -> SeedEstimate | None:
        """On a task with a pool, the share won of those deals less that of the test deals."""
        gaps = [win_rate_of(run.pool_wins).value - run.test.value for run in self.runs if run.pool_wins]
        return mean_score([gaps]) if gaps else None

    def as_json(self) -> dict[str, Any]:
        first = self.runs[0]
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
            "iqm": interquartile_mean([self.rates])._asdict(),
            "gap": self.gap._asdict() if self.gap else None,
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
        return list(_marks_beside(run, first_of_task))
    marks = _marks_on_open_task(run, task) if task.is_open else _marks_on_step_budget(run, task)
    return [*marks, *_marks_of_validation(run, task)]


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
    if run.details.get("sees_hidden_cards"):
        yield "sees hidden cards"
    yield from (departure for departure in run.departures if departure not in ("used a pool", "played practice games"))


def _marks_of_steps(run: RunResult, budget: int) -> Iterator[str]:
    if abs(run.steps - budget) > _TOLERANCE * budget:
        verb = "reported" if run.steps_reported else "took"
        yield f"{verb} {run.steps:,} steps, not {budget:,}"


def _marks_of_validation(run: RunResult, task: NamedTask) -> Iterator[str]:
    """More validation than the task's would choose a better policy."""
    for name, most in (("evaluations", task.evaluations), ("evaluation_deals", task.evaluation_deals)):
        given = run.details["settings"].get(name, 0)
        if most and given > most:
            yield f"has {name}={given}, not {most}"
