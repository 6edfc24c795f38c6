"""The figures of an experiment's report: learning curves, and performance profiles."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from solitaire_training.benchmark.references import CEILING, FLOOR, REFERENCES, References
from solitaire_training.benchmark.results import RunResult, win_rate_of
from solitaire_training.benchmark.standings import Aggregate, Group, Standings
from solitaire_training.benchmark.tasks import TASKS
from solitaire_training.evaluation.plots import COLOURS, GREY, literal, new_figure, percent_formatter, tidy_axes
from solitaire_training.evaluation.seeds import across_seeds

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PANEL_WIDTH = 3.3
_PANEL_HEIGHT = 2.7
_LEGEND_ROW_HEIGHT = 0.25
_LEGEND_ENTRY_WIDTH = 2.9
_MOST_POINTS = 60
_LEARNER_DASHES = ("-", "--", "-.", ":")  # once the colours have run out
_REFERENCE_DASHES = dict(zip(REFERENCES, [(1, 1.5), (3, 2), (5, 2, 1, 2), (9, 2)], strict=True))


def learning_curves(standings: Standings) -> "Figure":
    """A panel for each task: every seed thinly, their mean with its interval, and the references on the same deals."""
    from matplotlib.lines import Line2D
    from matplotlib.ticker import EngFormatter

    legend = [
        Line2D([], [], label=literal(standings.name_of(each)), **_style(standings, each)) for each in standings.labels
    ]
    legend += [Line2D([], [], label=name, **_reference_style(name)) for name in REFERENCES]
    figure, panels = _panels(len(standings.groups), legend)
    for axes, (task, learners) in zip(panels, standings.groups.items(), strict=True):
        by_time = task in TASKS and TASKS[task].is_open
        for label, group in learners.items():
            _plot_learner(axes, group, by_time, _style(standings, label))
        _plot_references(axes, standings.references[task])
        rates = [point.win_rate for group in learners.values() for run in group.runs for point in run.curve]
        rates += [win_rate_of(wins).value for wins in standings.references[task].validation.values()]
        axes.set_title(literal(task), fontsize=10)
        axes.set_xlabel("CPU seconds" if by_time else "env steps")
        axes.set_ylabel("validation deals won")
        axes.set_xlim(left=0)
        axes.set_ylim(0, min(1.0, 1.1 * max(*rates, 0.01)))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_formatter(percent_formatter())
        tidy_axes(axes, "y")
    return figure


def _plot_references(axes: "Axes", references: References) -> None:
    for name in REFERENCES:
        axes.axhline(win_rate_of(references.validation[name]).value, **_reference_style(name))


def _plot_learner(axes: "Axes", group: Group, by_time: bool, style: dict[str, Any]) -> None:
    curves = [_curve_of(run, by_time) for run in group.runs]
    for curve in curves:
        marker = "." if len(curve) == 1 else None
        axes.plot(list(curve), list(curve.values()), color=style["color"], linewidth=0.6, alpha=0.5, marker=marker)
    # The mean goes only where every seed has been. Each is read off at the points of the first.
    first = max(map(min, curves))
    last = min(map(max, curves))
    if first > last:
        return
    places = sorted({first, last, *(place for place in curves[0] if first < place < last)})
    places = [places[index] for index in np.unique(np.linspace(0, len(places) - 1, _MOST_POINTS).round().astype(int))]
    rates = np.array([np.interp(places, list(curve), list(curve.values())) for curve in curves])
    means = [across_seeds(seeds) for seeds in rates.T.tolist()]
    axes.plot(places, [mean.value for mean in means], marker="." if len(places) == 1 else None, **style)
    lows = [mean.value if mean.low is None else mean.low for mean in means]
    highs = [mean.value if mean.high is None else mean.high for mean in means]
    axes.fill_between(places, lows, highs, color=style["color"], alpha=0.15, linewidth=0)


def _curve_of(run: RunResult, by_time: bool) -> dict[float, float]:
    if by_time:
        return {point.cpu_seconds: point.win_rate for point in run.curve}
    return {point.steps: point.win_rate for point in run.curve if not point.practice_games}


def performance_profiles(standings: Standings) -> "Figure":
    """A panel for each set of tasks: the share of a learner's runs above each score. The tasks weigh equally."""
    from matplotlib.lines import Line2D

    aggregates = standings.aggregates()
    labels = dict.fromkeys(each.label for learners in aggregates.values() for each in learners)
    legend = [Line2D([], [], label=literal(standings.name_of(each)), **_style(standings, each)) for each in labels]
    figure, panels = _panels(len(aggregates), legend)
    scores = [score for learners in aggregates.values() for each in learners for task in each.scores for score in task]
    limits = (min(*scores, 0) - 0.05, max(*scores, 1) + 0.05)
    for axes, (tasks, learners) in zip(panels, aggregates.items(), strict=True):
        for aggregate in learners:
            thresholds = sorted({*limits, *(score for task in aggregate.scores for score in task)})
            shares = [share_above(aggregate, threshold) for threshold in thresholds]
            axes.step(thresholds, shares, where="post", **_style(standings, aggregate.label))
        axes.set_title(literal(_title_of(tasks, len(standings.groups))), fontsize=10)
        axes.set(xlim=limits, ylim=(-0.02, 1.02), ylabel="runs above that score")
        axes.set_xlabel(f"score (0 is {FLOOR}, 1 is {CEILING})")
        axes.yaxis.set_major_formatter(percent_formatter())
        tidy_axes(axes, "y")
    return figure


def share_above(aggregate: Aggregate, threshold: float) -> float:
    return float(np.mean([np.mean(np.array(seeds) > threshold) for seeds in aggregate.scores]))


def _title_of(tasks: Sequence[str], task_count: int) -> str:
    if len(tasks) == 1:
        return tasks[0]
    if len(tasks) == task_count:
        return f"all {task_count} tasks"
    kinds = list(dict.fromkeys(task.rpartition("/")[2] for task in tasks))
    title = f"{len(tasks)} tasks: {', '.join(kinds)}"
    return title if len(title) <= 36 else f"{len(tasks)} of the tasks"


def _panels(count: int, legend: Sequence[Any]) -> tuple["Figure", Iterable["Axes"]]:
    """A figure with this many panels, and one legend below them."""
    columns = 4 if count > 6 else math.ceil(count / math.ceil(count / 3))
    rows = math.ceil(count / columns)
    width = max(_PANEL_WIDTH * columns, 2 * _LEGEND_ENTRY_WIDTH)
    legend_columns = int(width / _LEGEND_ENTRY_WIDTH)
    legend_height = _LEGEND_ROW_HEIGHT * math.ceil(len(legend) / legend_columns)
    figure = new_figure(width, _PANEL_HEIGHT * rows + legend_height)
    figure.legend(handles=legend, loc="outside lower center", ncols=legend_columns, frameon=False, fontsize=9)
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def _style(standings: Standings, label: str) -> dict[str, Any]:
    turn, colour = divmod(standings.labels.index(label), len(COLOURS))
    return {"color": COLOURS[colour], "linestyle": _LEARNER_DASHES[turn % len(_LEARNER_DASHES)], "linewidth": 1.8}


def _reference_style(name: str) -> dict[str, Any]:
    return {"color": GREY, "linewidth": 0.9, "dashes": _REFERENCE_DASHES[name]}
