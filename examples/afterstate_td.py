"""TD(lambda) on afterstates in plain PyTorch, with no hand-made features. It is a baseline of the open tasks.

The network values the position that a move leads to, before any card that the move shows is seen. The agent makes
the move whose reward and value add up to most.

python examples/afterstate_td.py [STEPS]
solitaire benchmark examples.afterstate_td:learn --tasks open
"""

import sys

import numpy as np
import torch
from torch import nn

from solitaire_agents import Agent
from solitaire_env import VARIANTS
from solitaire_training import Task, compare

GAMES = 512
ROLLOUT = 16
BATCH = 512
LAMBDA = 0.7
EXPLORATION = 0.01  # the noise added to each score
RATE = 1.5e-3


class TdAgent(Agent):
    def __init__(self, variant, inputs, **options):
        super().__init__("afterstate TD", variant, **options)
        layers = [nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 32), nn.ReLU(), nn.Linear(32, 1)]
        self.network = nn.Sequential(*layers, nn.Flatten(0))

    def scores(self, games):
        return self.weigh_moves(games)[1]

    @torch.no_grad()
    def weigh_moves(self, games):
        """The afterstates, and a table of each action's reward plus value."""
        after = games.afterstates()
        scores = np.full(games.masks().shape, -np.inf, np.float32)
        values = self.network(torch.from_numpy(after.observations)).numpy()
        scores[after.parents, after.actions] = after.rewards + np.where(after.won, 0, values)
        return after, scores


def collect(agent, games, new_games, rng):
    """Play a rollout. Return the afterstates that were chosen, their lambda-returns, and the steps that it took."""
    chosen = []
    outcomes = []
    steps = 0
    for _ in range(ROLLOUT):
        while games.ended.any():  # a batch has no autoreset, and a deal may have no move at all
            games[games.ended] = new_games(games.ended.sum())
        after, scores = agent.weigh_moves(games)
        noisy = scores.copy()
        noisy[after.parents, after.actions] += EXPLORATION * rng.standard_normal(len(after.actions))
        actions = noisy.argmax(axis=1)
        chosen.append(after.observations[after.actions == actions[after.parents]])
        rewards = games.step(actions)
        outcomes.append((scores.max(axis=1), rewards, games.ended))
        steps += len(games) + len(after.actions)  # afterstates count as steps

    next_return = agent.scores(games).max(axis=1)
    targets = []
    for best_score, rewards, ended in reversed(outcomes):
        target = np.where(ended, 0, next_return)
        targets.insert(0, target)
        next_return = (1 - LAMBDA) * best_score + LAMBDA * (rewards + target)
    return torch.from_numpy(np.concatenate(chosen)), torch.from_numpy(np.concatenate(targets)).float(), steps


def learn(task, report):
    torch.manual_seed(task.seed)
    torch.set_num_threads(1)
    rng = np.random.default_rng(task.seed)
    seconds = task.settings.get("seconds", task.cpu_seconds)
    is_free_to_look = not task.options and VARIANTS[task.variant].passes is None  # an open task sets no options
    options = {"stock": "direct"} if is_free_to_look else {}

    def new_games(count):
        return task.make_batch(count, **options)

    games = new_games(GAMES)
    agent = TdAgent(task.variant, games.observations().shape[1], **task.options, **options)
    optimiser = torch.optim.Adam(agent.network.parameters())
    steps = 0
    reports = 0
    while (share_done := report.cpu_seconds / seconds if seconds else steps / task.steps) < 1:
        if 2 * share_done >= reports:  # at the start, and halfway
            report(steps, agent)
            reports += 1
        optimiser.param_groups[0]["lr"] = task.settings.get("learning_rate", RATE) * (1 - share_done)
        observations, targets, more_steps = collect(agent, games, new_games, rng)
        steps += more_steps
        for rows in torch.randperm(len(targets)).split(BATCH):
            optimiser.zero_grad()
            nn.functional.mse_loss(agent.network(observations[rows]), targets[rows]).backward()
            optimiser.step()
    return agent


if __name__ == "__main__":
    steps = int(sys.argv[1]) if len(sys.argv) > 1 else 6_000_000
    agent = learn(Task("gilbert", {}, seed=0, steps=steps), lambda steps, policy: None)
    print(compare(["blind", agent], "gilbert", deals=min(2000, steps // 100)))
