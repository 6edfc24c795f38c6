"""Teach a PPO policy to copy an agent's games before it learns from its own."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from solitaire_agents import Agent, load
from solitaire_env import VALIDATION_DEALS, GameBatch, InputError
from solitaire_training.learning.settings import TrainingSettings
from solitaire_training.parallel.deals import Harness, over_deals
from solitaire_training.sb3.learners import Learner

_EPOCHS, _BATCH_SIZE, _LEARNING_RATE = 6, 512, 2e-3
# Left sure of its teacher's moves, a policy would no longer explore.
_ENTROPY_BONUS = 0.05


def load_teacher(settings: TrainingSettings) -> Agent:
    assert settings.imitate is not None
    return load(settings.imitate, settings.variant, settings.seed, moves=settings.moves, stock=settings.stock)


def imitate(learner: Learner, teacher: Agent, settings: TrainingSettings, harness: Harness) -> None:
    first = VALIDATION_DEALS.stop + settings.seed * settings.imitation_games
    deals = range(first, first + settings.imitation_games)
    games = over_deals(
        functools.partial(_demonstrations, teacher, settings), deals, f"{teacher.name}'s games", None, harness
    )
    if not any(len(actions) for _, _, actions, _ in filter(None, games)):
        raise InputError(f"{teacher.name}'s games offered no choice to learn from. Raise imitation_games.")
    observations, masks, actions, returns = (
        torch.from_numpy(np.concatenate(part)).to(learner.device) for part in zip(*filter(None, games), strict=True)
    )
    policy: Any = learner.policy
    optimiser = torch.optim.Adam(policy.parameters(), _LEARNING_RATE)
    for _ in range(_EPOCHS):
        for rows in torch.split(torch.randperm(len(actions)), _BATCH_SIZE):
            values, likelihood, entropy = policy.evaluate_actions(observations[rows], actions[rows], masks[rows])
            loss = (values.flatten() - returns[rows]) ** 2 / 2 - likelihood - _ENTROPY_BONUS * entropy
            optimiser.zero_grad()
            loss.mean().backward()
            optimiser.step()


def _demonstrations(teacher: Agent, settings: TrainingSettings, deals: Sequence[int]) -> list[Any]:
    """For each game its observations, masks, actions and returns, at the steps that offered a choice."""
    games, steps = GameBatch(settings.variant, deals, **settings.env_options), []
    while not games.ended.all():
        actions, masks = teacher.act(games), games.masks()
        rows = ((masks.sum(axis=1) > 1) & (actions >= 0)).nonzero()[0]
        steps.append((rows, games[rows].observations(), masks[rows], actions[rows], games.step(actions)))
    if not steps:
        return [()] * len(deals)
    returns = np.array([step[-1] for step in steps])[::-1].cumsum(axis=0)[::-1].astype(np.float32)
    owners, *columns = (np.concatenate([step[part] for step in steps]) for part in range(4))
    columns.append(np.concatenate([returns[index, step[0]] for index, step in enumerate(steps)]))
    return [tuple(column[owners == row] for column in columns) for row in range(len(deals))]
