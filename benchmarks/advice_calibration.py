"""How often the best hint's line, and the planner after it, win, beside the chance that was given.

python benchmarks/advice_calibration.py [POSITIONS]

Each position is from a test deal of its own, at a random move of a game by one of three agents. Half are Gargantua's.
"""

import random
import sys
import time

import numpy as np
from scipy.stats import binomtest

from solitaire_agents import load
from solitaire_agents.agent import play_and_record
from solitaire_env import Game, GameBatch
from solitaire_training import advise
from solitaire_training.coach import after


def trial(deal):
    variant = ("gargantua", "gilbert")[deal % 2]
    player = ("planner", "heuristic", "greedy")[deal % 3]
    start = Game(variant, deal)
    planner = load("planner", variant)
    moves = play_and_record(load(player, variant), [start])[0].moves
    moves_made = random.Random(deal).randrange(max(len(moves), 1))
    game = after(start, moves[:moves_made])
    game = Game.from_layout(variant, game.layout() | {"idle_redeals": 0})
    started = time.process_time()
    hints = advise(game).hints
    seconds = time.process_time() - started
    games = GameBatch.of([after(game, hints[0].moves if hints else [])], **planner.options)
    planner.play(games)
    return hints[0].chance.value if hints else 0, games.won[0], seconds


def report(chances, won, seconds):
    print(
        f"{len(won):,} positions. Seconds: mean {seconds.mean():.2f}, 95th percentile {np.quantile(seconds, 0.95):.2f}"
    )
    print("| chance given | positions | mean chance | share won [99%] |\n| --- | --- | --- | --- |")
    tenths = np.minimum(chances * 10, 9).astype(int)
    for tenth in np.unique(tenths):
        inside = tenths == tenth
        low, high = binomtest(int(won[inside].sum()), int(inside.sum())).proportion_ci(0.99, "wilson")
        rate = f"{won[inside].mean():.1%} [{100 * low:.1f}, {100 * high:.1f}]"
        print(
            f"| {10 * tenth}% to {10 * tenth + 10}% | {inside.sum()} | {chances[inside].mean():.1%} | {rate} |",
            flush=True,
        )


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 2000
    trials = []
    for deal in range(count):
        trials.append(trial(deal))
        if len(trials) % 500 == 0 or len(trials) == count:
            report(*np.array(trials, float).T)
