"""TD(lambda) on afterstates in plain PyTorch.

The network values the position that a move leads to, before any card that the move shows is seen. The agent makes
the move whose reward and value add up to most.

python examples/afterstate_td.py [STEPS]
"""

import sys

import numpy as np
import torch
from torch import nn

import solitaire_agents
from solitaire_env import VALIDATION_DEALS, GameBatch
from solitaire_training import compare

STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 1_500_000
VARIANT, OPTIONS = "gilbert", {"stock": "direct"}
GAMES, ROLLOUT, BATCH = 512, 16, 512
LAMBDA, EXPLORATION, RATE = 0.7, 0.01, 2e-3

torch.manual_seed(0)
torch.set_num_threads(1)
chance = np.random.default_rng(0)


def new_games(count):
    return GameBatch(VARIANT, chance.integers(VALIDATION_DEALS.stop, 2**32, count), **OPTIONS)


inputs = new_games(1).observations().shape[1]
network = nn.Sequential(
    nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 32), nn.ReLU(), nn.Linear(32, 1), nn.Flatten(0)
)
optimiser = torch.optim.Adam(network.parameters(), RATE)


@torch.no_grad()
def weigh_moves(games):
    """The afterstates, and a table of each action's reward plus value."""
    after = games.afterstates()
    scores = np.full(games.masks().shape, -np.inf)
    scores[after.parents, after.actions] = (
        after.rewards + ~after.won * network(torch.from_numpy(after.observations)).numpy()
    )
    return after, scores


def collect(games):
    """Play a rollout, and return the afterstates that were chosen, with their lambda-returns."""
    steps = []
    for _ in range(ROLLOUT):
        while games.ended.any():  # a batch has no autoreset, and a deal may have no move at all
            games[games.ended] = new_games(games.ended.sum())
        after, scores = weigh_moves(games)
        actions = (scores + EXPLORATION * chance.standard_normal((GAMES, scores.shape[1]), np.float32)).argmax(axis=1)
        observations = after.observations[after.actions == actions[after.parents]]
        rewards = games.step(actions)
        steps.append((observations, scores.max(axis=1), rewards, ~games.ended))
    targets, ahead = [], np.where(games.ended, 0, weigh_moves(games)[1].max(axis=1))
    for _, best_score, rewards, going_on in reversed(steps):
        targets.insert(0, going_on * ahead)
        ahead = (1 - LAMBDA) * best_score + LAMBDA * (rewards + targets[0])
    return torch.from_numpy(np.concatenate([step[0] for step in steps])), torch.from_numpy(
        np.concatenate(targets)
    ).float()


class TdAgent(solitaire_agents.Agent):
    def scores(self, games):
        return weigh_moves(games)[1]


games = new_games(GAMES)
for done in range(0, STEPS, GAMES * ROLLOUT):
    optimiser.param_groups[0]["lr"] = RATE * (1 - done / STEPS)
    observations, targets = collect(games)
    for rows in torch.randperm(len(targets)).split(BATCH):
        optimiser.zero_grad()
        nn.functional.mse_loss(network(observations[rows]), targets[rows]).backward()
        optimiser.step()
print(compare(["greedy", TdAgent("afterstate TD", VARIANT, **OPTIONS)], VARIANT, deals=min(2000, STEPS // 100)))
