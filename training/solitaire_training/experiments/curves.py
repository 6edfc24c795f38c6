"""The plot of an experiment's learning curves."""

import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from solitaire_training.evaluation.plots import COLOURS, new_figure, percent_formatter, save_figure, tidy_axes
from solitaire_training.evaluation.statistics import Estimate, interquartile_mean
from solitaire_training.evaluation.tasks import MARK, describe_options
from solitaire_training.experiments.groups import Group, Groups
from solitaire_training.experiments.results import SHIPPED, RunResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 60
_LINE_WIDTH = 44  # characters that fit across a panel


def plot_curves(path: Path, groups: Groups, greedy: Mapping[str, Estimate]) -> None:
    from matplotlib.ticker import EngFormatter

    columns = 4 if len(groups) > 6 else min(len(groups), 2)
    rows = -(-len(groups) // columns)
    figure = new_figure(max(4.6 * columns, 7), 4.2 * rows)
    labels = list(dict.fromkeys(label for learners in groups.values() for label in learners))
    for index, (task, learners) in enumerate(groups.items()):
        axes = figure.add_subplot(rows, columns, index + 1)
        for label, group in learners.items():
            _plot_learner(axes, group, COLOURS[labels.index(label) % len(COLOURS)])
        axes.axhline(greedy[task].value, color="#444444", linestyle="--", linewidth=1, label="greedy, on test deals")
        best = max(point.win_rate for group in learners.values() for run in group.runs for point in run.curve)
        usual = next((group.runs[0] for group in learners.values() if not group.differs), None)
        axes.set_title(task + (f"\n{_options_in_lines(usual)}" if usual else ""), fontsize=10)
        axes.set_xlabel(f"env steps: {usual.steps_counted}" if usual else "env steps")
        axes.set(ylabel="validation deals won", ylim=(0, min(1.0, 1.2 * max(best, greedy[task].value, 0.01))))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_formatter(percent_formatter())
        axes.legend(fontsize=8, frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.2))
        tidy_axes(axes, "y")
    figure.suptitle(
        f"Interquartile mean over seeds, with 95% intervals. {MARK} marks other options or steps.", fontsize=10
    )
    save_figure(figure, path)


def _options_in_lines(run: RunResult) -> str:
    return textwrap.fill(describe_options(run.options), _LINE_WIDTH)


def _plot_learner(axes: "Axes", group: Group, colour: str) -> None:
    curves = [{point.steps: point.win_rate for point in run.curve if not point.practice_games} for run in group.runs]
    # Seeds may be evaluated at different steps, so each is read off at the steps of the first.
    first, last = max(map(min, curves)), min(map(max, curves))
    steps = sorted({first, last, *(step for step in curves[0] if first < step < last)})
    steps = [steps[index] for index in np.unique(np.linspace(0, len(steps) - 1, _MOST_POINTS).round().astype(int))]
    rates = np.array([np.interp(steps, list(curve), list(curve.values())) for curve in curves]).T
    means, lows, highs = zip(*(interquartile_mean([each.tolist()]) for each in rates), strict=True)
    run = group.runs[0]
    task = f"\n{_options_in_lines(run)}\nsteps: {run.steps_counted}" * group.differs
    axes.plot(
        steps,
        means,
        ":" if run.label.endswith(SHIPPED) else "-",
        marker=".",
        color=colour,
        label=group.marked_label + task,
    )
    if len(curves) > 1:
        axes.fill_between(steps, lows, highs, color=colour, alpha=0.18, linewidth=0)
