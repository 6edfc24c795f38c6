"""How often the planner wins from positions to which it gave each chance.

    python benchmarks/calibration.py gargantua gilbert klondike --plot docs/images/calibration.png

Each test deal gives one position, from a random moment in a game of `planner`, `ppo` or `greedy`.
"""

import argparse
from pathlib import Path

import numpy as np

from solitaire_agents import load
from solitaire_env import GameBatch
from solitaire_training.evaluation.plots import COLOURS, new_figure, percent_formatter, save_figure, tidy_axes
from solitaire_training.evaluation.statistics import wilson

PLAYERS = ("planner", "ppo", "greedy")
BINS = np.linspace(0, 1, 11)


def positions_from(name, variant, deals, rng):
    """For each deal a position of the agent's game, each as likely as any other."""
    agent = load(name, variant)
    games = GameBatch(variant, deals, **agent.options)
    chosen = games.copy()
    moves = 0
    while not games.ended.all():
        moves += 1
        rows = ~games.ended & (rng.random(len(games)) < 1 / moves)
        chosen[rows] = games[rows]
        games.step(agent.act(games))
    return list(chosen)


def chances_and_wins(planner, deals):
    rng = np.random.default_rng(0)
    positions = []
    for index, name in enumerate(PLAYERS):
        positions += positions_from(name, planner.rules, deals[index :: len(PLAYERS)], rng)
    games = GameBatch.of(positions, **planner.options)
    chances = planner.values(games)
    planner.play(games)
    return chances, games.won


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("variants", nargs="+")
    parser.add_argument("--deals", type=int, default=3000)
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    figure = new_figure(3.6 * len(options.variants), 3.9)
    (all_axes,) = figure.subplots(1, len(options.variants), squeeze=False)
    for axes, variant in zip(all_axes, options.variants, strict=True):
        chances, won = chances_and_wins(load("planner", variant), range(options.deals))
        axes.plot([0, 1], [0, 1], color="#999999", linewidth=1)
        tenths = np.digitize(chances, BINS[1:-1])
        error = 0
        for tenth in np.unique(tenths):
            rows = tenths == tenth
            given = chances[rows].mean()
            share = wilson(int(won[rows].sum()), int(rows.sum()))
            error += abs(given - share.value) * rows.mean()
            print(f"{variant}: given {given:5.1%}, won {share} of {rows.sum():,}")
            axes.errorbar(
                given,
                share.value,
                [[share.value - share.low], [share.high - share.value]],
                fmt="o",
                color=COLOURS[0],
                markersize=4,
            )
        print(f"{variant}: mean gap {100 * error:.1f} points")
        axes.set(
            title=f"{variant}, {options.deals:,} positions",
            xlabel="chance given",
            ylabel="share then won, with 95% intervals",
        )
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(percent_formatter())
        tidy_axes(axes, "y")
    if options.plot:
        save_figure(figure, options.plot)


if __name__ == "__main__":
    main()
