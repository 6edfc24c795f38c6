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
VARIANT = "gilbert"
OPTIONS = {"stock": "direct"}
GAMES = 512
ROLLOUT = 16
BATCH = 512
LAMBDA = 0.7
EXPLORATION = 0.01  # the noise added to each score
RATE = 2e-3

torch.manual_seed(0)
torch.set_num_threads(1)
rng = np.random.default_rng(0)


def new_games(count):
    return GameBatch(VARIANT, rng.integers(VALIDATION_DEALS.stop, 2**32, count), **OPTIONS)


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
    values = network(torch.from_numpy(after.observations)).numpy()
    scores[after.parents, after.actions] = after.rewards + np.where(after.won, 0, values)
    return after, scores


def collect(games):
    """Play a rollout, and return the afterstates that were chosen, with their lambda-returns."""
    chosen = []
    steps = []
    for _ in range(ROLLOUT):
        while games.ended.any():  # a batch has no autoreset, and a deal may have no move at all
            games[games.ended] = new_games(games.ended.sum())
        after, scores = weigh_moves(games)
        noise = EXPLORATION * rng.standard_normal(scores.shape, np.float32)
        actions = (scores + noise).argmax(axis=1)
        chosen.append(after.observations[after.actions == actions[after.parents]])
        rewards = games.step(actions)
        steps.append((scores.max(axis=1), rewards, games.ended.copy()))

    _, scores = weigh_moves(games)
    next_return = scores.max(axis=1)
    targets = []
    for best_score, rewards, ended in reversed(steps):
        target = np.where(ended, 0, next_return)
        targets.insert(0, target)
        next_return = (1 - LAMBDA) * best_score + LAMBDA * (rewards + target)
    return torch.from_numpy(np.concatenate(chosen)), torch.from_numpy(np.concatenate(targets)).float()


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
