"""How an agent fares when it is loaded anew for each move, against one agent that plays the same test deals.

python benchmarks/reloading.py gilbert heuristic ppo planner --deals 1000
"""

import argparse

import numpy as np

from solitaire_agents import load
from solitaire_env import GameBatch
from solitaire_training import evaluate
from solitaire_training.evaluation.statistics import paired_difference, wilson
from solitaire_training.evaluation.wording import markdown_table

HEADINGS = ("", "one agent", "a new one for each move", "difference", "stalled or out of steps")


def play_reloading(name, variant, deals):
    games = GameBatch(variant, deals, **load(name, variant).options)
    while not games.ended.all():
        games.step(load(name, variant).act(games))
    return games


def row_for(name, variant, deals):
    usual = evaluate(name, variant, deals)
    games = play_reloading(name, variant, deals)
    stuck = np.isin(games.endings, ["stalled", "step_limit"]).sum()
    win_rate = wilson(int(games.won.sum()), len(deals))
    difference = paired_difference(games.won, usual.won)
    return [f"`{name}`", str(usual.win_rate), str(win_rate), difference.as_points(), str(stuck)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("variant")
    parser.add_argument("agents", nargs="+")
    parser.add_argument("--deals", type=int, default=1000)
    options = parser.parse_args()
    rows = [row_for(name, options.variant, range(options.deals)) for name in options.agents]
    print(markdown_table(HEADINGS, rows))


if __name__ == "__main__":
    main()
