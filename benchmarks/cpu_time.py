"""Win rate against CPU time, for training and for play.

    python benchmarks/cpu_time.py --runs runs/*/run.json --comparisons results/*.json --plot docs/images/cpu-time.png

It draws runs of `solitaire train` and files of `solitaire compare --json`. An agent in several files, as with several
budgets, becomes a line.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

from solitaire_training.evaluation.plots import COLOURS, new_figure, percent_formatter, save_figure, tidy_axes

# A learner has the colour of the agent that it makes.
COLOUR_OF = {
    "value": COLOURS[0],
    "ppo-scorer": COLOURS[1],
    "planner": COLOURS[0],
    "search": COLOURS[3],
    "ppo": COLOURS[1],
    "heuristic": COLOURS[2],
    "greedy": COLOURS[5],
}


def seconds_behind(ancestor):
    return ancestor["cpu_seconds"] + seconds_behind(ancestor["started_from"]) if ancestor else 0


def read_runs(paths):
    """By variant and learner: seconds, win rate and its interval. A run that began from another continues its line."""
    lines = defaultdict(lambda: defaultdict(list))
    for run in (json.loads(path.read_text()) for path in paths):
        before = seconds_behind(run["started_from"])
        lines[run["settings"]["variant"]][run["settings"]["learner"]] += [
            (before + point["cpu_seconds"], point["win_rate"], point["low"], point["high"])
            for point in run["curve"][1:]
        ]
    return lines


def read_comparisons(paths):
    lines = defaultdict(lambda: defaultdict(list))
    for results in (json.loads(path.read_text()) for path in paths):
        for name in results["agents"].keys() & COLOUR_OF.keys():
            summary = results["agents"][name]
            lines[results["variant"]][name].append((summary["mean_cpu_seconds"], *summary["win_rate"].values()))
    return lines


def draw(axes, lines, title, xlabel, ylabel):
    for name in COLOUR_OF:
        if name not in lines:
            continue
        seconds, rates, lows, highs = zip(*sorted(lines[name]), strict=True)
        axes.plot(seconds, rates, "o-", color=COLOUR_OF[name], markersize=4, label=name)
        axes.vlines(seconds, lows, highs, color=COLOUR_OF[name], linewidth=1)
    axes.set(title=title, xscale="log", xlabel=xlabel, ylabel=ylabel)
    axes.yaxis.set_major_formatter(percent_formatter())
    axes.legend(frameon=False, fontsize=8.5, loc="lower right")
    tidy_axes(axes, "y")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for option in ("--runs", "--comparisons"):
        parser.add_argument(option, type=Path, nargs="+", required=True)
    parser.add_argument("--plot", type=Path, required=True)
    options = parser.parse_args()
    training = read_runs(options.runs)
    play = read_comparisons(options.comparisons)
    figure = new_figure(3.8 * len(play), 7)
    for (above, below), variant in zip(figure.subplots(2, len(play), squeeze=False).T, sorted(play), strict=True):
        draw(above, training[variant], f"{variant}: training", "CPU seconds, with validation", "validation deals won")
        draw(below, play[variant], f"{variant}: play", "CPU seconds for a game", "test deals won")
    figure.suptitle("Win rates with 95% intervals", fontsize=10)
    save_figure(figure, options.plot)


if __name__ == "__main__":
    main()
