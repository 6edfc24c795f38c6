"""A Monte Carlo planner that never peeks, in NumPy, for many games at once.

At each step it tries every masked move in several reshuffles of the unseen cards, lets `greedy` play each to its
end, and makes the move that did best.

python examples/batched_planner.py [DEALS]
"""

import sys

import numpy as np

import solitaire_agents
from solitaire_training import compare

DEALS = int(sys.argv[1]) if len(sys.argv) > 1 else 400
VARIANT = "klondike"
RESHUFFLES = 24
CREDIT_FOR_A_CARD_TURNED = 0.02  # most playouts lose, and this tells the losses apart


class MonteCarloPlanner(solitaire_agents.Agent):
    """It writes `scores`. `Agent` makes `act`, `choose` and `play` of that."""

    def __init__(self):
        # With stock="direct" every move makes progress, so the planner cannot put things off by drawing.
        super().__init__("monte carlo", VARIANT, stock="direct")
        self.guide = solitaire_agents.load("greedy", VARIANT, stock="direct")

    def scores(self, games):
        masks = games.masks()
        scores = np.where(masks, 0.0, -np.inf)
        undecided = np.flatnonzero(masks.sum(axis=1) > 1)
        if len(undecided):
            rows, actions, outcomes = self.try_every_move(games[undecided])
            scores[undecided[rows], actions] = outcomes
        return scores

    def try_every_move(self, games):
        """For each masked move: its game's row, its id, and its mean outcome."""
        rows, actions = games.masks().nonzero()
        outcomes = np.zeros(len(rows))
        for seed in range(RESHUFFLES):
            # Resample before stepping, as a step shows the real card. A game's moves all meet the same reshuffle.
            children = games.resample(seed)[rows]
            children.step(actions)
            self.guide.play(children)
            outcomes += children.won - CREDIT_FOR_A_CARD_TURNED * children.face_down_cards
        return rows, actions, outcomes / RESHUFFLES


print(compare(["greedy", MonteCarloPlanner()], VARIANT, deals=DEALS))
