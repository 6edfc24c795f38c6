"""The report of an experiment: learning curves and test win rates, with intervals across seeds."""

from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import TYPE_CHECKING

from solitaire_agents.agent import labelled
from solitaire_env.formats import JsonFormat, write_atomically
from solitaire_training.evaluation.markdown import markdown_table
from solitaire_training.evaluation.playing import evaluate
from solitaire_training.evaluation.plots import COLOURS, new_figure, percent_formatter, save_figure, tidy_axes
from solitaire_training.evaluation.statistics import Estimate, across_seeds
from solitaire_training.experiments.experiment import RunResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FORMAT = JsonFormat("experiment results", 1)

Runs = list[RunResult]


def write_report(out: Path, results: Runs) -> str:
    """Write report.md, curves.png and results.json, and return the table."""
    games: dict[str, dict[str, Runs]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        label = labelled(result.label, result.run.settings.observation == "open")
        games[result.run.settings.variant][label].append(result)
    deals = results[0].test_deals
    greedy = {game: evaluate("greedy", game, deals).win_rate for game in games}
    rows = []
    for game, learners in games.items():
        rows += [_row(game, label, runs) for label, runs in learners.items()]
        rows.append([game, "greedy", "", "", "", str(greedy[game])])
    headings = ["game", "learner", "steps", "CPU s a run", "mean [95% across seeds]", "each seed [95% across deals]"]
    table = markdown_table(headings, rows)
    _FORMAT.write(out / "results.json", {"runs": [result.as_json() for result in results]})
    _plot_curves(out / "curves.png", games, greedy)
    write_atomically(
        out / "report.md",
        f"# Experiment\n\nWin rates on {deals:,} test deals, of the policy that did best on validation deals.\n"
        "Intervals across seeds are Student's t, and need two seeds or more; those across deals are Wilson's.\n\n"
        f"{table}\n\n![Learning curves](curves.png)\n",
    )
    return table


def _row(game: str, label: str, runs: Runs) -> list[str]:
    rate, seconds = across_seeds([each.test.value for each in runs]), mean(each.run.cpu_seconds for each in runs)
    each, settings = "; ".join(str(result.test) for result in runs), runs[0].run.settings
    practice = f" + {settings.practice_games:,} practice games" if settings.practice_games else ""
    steps = f"{settings.steps:,}{practice}" if settings.steps else f"{settings.minutes:g} minutes"
    return [game, label, steps, f"{seconds:.0f}", str(rate) if runs[1:] else "", each]


def _plot_curves(path: Path, games: dict[str, dict[str, Runs]], greedy: dict[str, Estimate]) -> None:
    from matplotlib.ticker import EngFormatter

    columns = min(len(games), 2)
    rows = -(-len(games) // columns)
    figure = new_figure(max(5 * columns, 7), 4 * rows)
    for index, (game, learners) in enumerate(games.items()):
        axes = figure.add_subplot(rows, columns, index + 1)
        for place, (label, runs) in enumerate(learners.items()):
            _plot_learner(axes, label, runs, COLOURS[place % len(COLOURS)])
        axes.axhline(greedy[game].value, color="#444444", linestyle="--", linewidth=1, label="greedy")
        best = max(point.win_rate for runs in learners.values() for each in runs for point in each.run.curve)
        axes.set(title=game, xlabel="env steps", ylim=(0, min(1.0, 1.3 * max(best, greedy[game].value, 0.01))))
        axes.set_ylabel("validation deals won")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_formatter(percent_formatter())
        tidy_axes(axes, "y")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.suptitle("Mean over seeds, with 95% intervals", fontsize=10)
    save_figure(figure, path)


def _plot_learner(axes: "Axes", label: str, runs: Runs, colour: str) -> None:
    curves = [{point.steps: point.win_rate for point in each.run.curve if not point.practice_games} for each in runs]
    # Runs of the value learner, whose games differ in length, are evaluated at slightly different steps.
    points = list(zip(*(curve.items() for curve in curves), strict=False))
    steps = [mean(step for step, _ in point) for point in points]
    means, lows, highs = zip(*(across_seeds([rate for _, rate in point]) for point in points), strict=True)
    axes.plot(steps, means, color=colour, label=label)
    if len(runs) > 1:
        axes.fill_between(steps, lows, highs, color=colour, alpha=0.18, linewidth=0)
