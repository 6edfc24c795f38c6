"""How far to trust the coach: its chances beside the share then won, and its reviews beside planted blunders.

python benchmarks/advice_calibration.py [POSITIONS [BLUNDERS]]

Each position is from a test deal of its own, at a random move of a game by one of three agents. Half are Gargantua's.
A planted blunder is a legal move after which the planner wins at least ten points less of the same reshuffles.
"""

import itertools
import random
import sys
import time

import numpy as np

from solitaire_agents import load
from solitaire_agents.agent import play_and_record
from solitaire_env import Game, GameBatch
from solitaire_env.formats import record_of
from solitaire_training import advise, review
from solitaire_training.coach import after
from solitaire_training.evaluation.statistics import wilson

PLAYOUTS = 60
LEAST_BLUNDER = 0.1


def position_from(deal):
    variant = ("gargantua", "gilbert")[deal % 2]
    player = ("planner", "heuristic", "greedy")[deal % 3]
    start = Game(variant, deal)
    moves = play_and_record(load(player, variant), [start])[0].moves
    moves_made = random.Random(deal).randrange(max(len(moves), 1))
    game = after(start, moves[:moves_made])
    return Game.from_layout(variant, game.layout() | {"idle_redeals": 0})


def trial(deal):
    game = position_from(deal)
    planner = load("planner", game.rules)
    started = time.process_time()
    hints = advise(game).hints
    seconds = time.process_time() - started
    games = GameBatch.of([after(game, hints[0].moves if hints else [])], **planner.options)
    planner.play(games)
    return hints[0].chance.value if hints else 0, games.won[0], seconds


def share_won(planner, game, moves):
    games = GameBatch.of([after(game.resample(seed), moves) for seed in range(PLAYOUTS)], **planner.options)
    planner.play(games)
    return games.won.mean()


def planted_blunder(game):
    """The move that the planner scores lowest, if playing on to the end bears out that it is a blunder."""
    planner = load("planner", game.rules, budget=150)
    scores = planner.scores(GameBatch.of([game], **planner.options))[0]
    scored = {move: scores[game.action(move)] for move in game.legal_moves() if scores[game.action(move)] >= 0}
    if not scored or max(scored.values()) - min(scored.values()) < LEAST_BLUNDER:
        return None
    worst = min(scored, key=scored.get)
    loss = share_won(planner, game, []) - share_won(planner, game, [worst])
    return worst if loss >= LEAST_BLUNDER else None


def report_blunders(count):
    games = map(position_from, itertools.count())
    records = (record_of(game, [move], "planted") for game in games if (move := planted_blunder(game)))
    found = sum(bool(review(record).mistakes) for record in itertools.islice(records, count))
    print(f"Reviews found {found} of {count} planted blunders: {wilson(found, count)}")


def report(chances, won, seconds):
    print(
        f"{len(won):,} positions. Seconds: mean {seconds.mean():.2f}, 95th percentile {np.quantile(seconds, 0.95):.2f}"
    )
    print("| chance given | positions | mean chance | share won [95%] |\n| --- | --- | --- | --- |")
    tenths = np.minimum(chances * 10, 9).astype(int)
    for tenth in np.unique(tenths):
        inside = tenths == tenth
        rate = wilson(int(won[inside].sum()), int(inside.sum()))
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
    report_blunders(int(sys.argv[2]) if sys.argv[2:] else 100)
