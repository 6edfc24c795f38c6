"""Teach a PPO policy to copy an agent's games before it learns from its own."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from solitaire_agents import Agent
from solitaire_env import GameBatch, InputError
from solitaire_training.parallel.deals import Harness, over_deals

_EPOCHS = 6
_BATCH_SIZE = 512
_LEARNING_RATE = 2e-3
# Left sure of its teacher's moves, a policy would no longer explore.
_ENTROPY_BONUS = 0.05


class _Examples(NamedTuple):
    """Steps at which the teacher had a choice, a row for each."""

    observations: Any
    masks: Any
    actions: Any
    returns: Any


def imitate(policy: Any, teacher: Agent, options: Mapping[str, Any], deals: Sequence[int], harness: Harness) -> None:
    work = functools.partial(_demonstrations, teacher, options)
    games = [game for game in over_deals(work, deals, f"{teacher.name}'s games", None, harness) if game is not None]
    if not any(len(game.actions) for game in games):
        raise InputError(f"{teacher.name}'s games offered no choice to learn from. Raise imitation_games.")
    observations, masks, actions, returns = (torch.from_numpy(array).to(policy.device) for array in _joined(games))
    optimiser = torch.optim.Adam(policy.parameters(), _LEARNING_RATE)
    for _ in range(_EPOCHS):
        for rows in torch.split(torch.randperm(len(actions)), _BATCH_SIZE):
            values, likelihood, entropy = policy.evaluate_actions(observations[rows], actions[rows], masks[rows])
            loss = (values.flatten() - returns[rows]) ** 2 / 2 - likelihood - _ENTROPY_BONUS * entropy
            optimiser.zero_grad()
            loss.mean().backward()
            optimiser.step()


def _demonstrations(teacher: Agent, options: Mapping[str, Any], deals: Sequence[int]) -> list[_Examples | None]:
    """The examples from each game, or None for each if all were over before any step."""
    games = GameBatch(teacher.rules, deals, **options)
    steps = []
    rows_by_step = []
    rewards_by_step = []
    while not games.ended.all():
        actions = teacher.act(games)
        masks = games.masks()
        rows = np.flatnonzero((masks.sum(axis=1) > 1) & (actions >= 0))
        steps.append((games[rows].observations(), masks[rows], actions[rows]))
        rows_by_step.append(rows)
        rewards_by_step.append(games.step(actions))
    if not steps:
        return [None] * len(deals)
    returns_by_step = np.cumsum(rewards_by_step[::-1], axis=0)[::-1].astype(np.float32)
    examples = _joined(
        [
            _Examples(*step, returns[rows])
            for step, returns, rows in zip(steps, returns_by_step, rows_by_step, strict=True)
        ]
    )
    owners = np.concatenate(rows_by_step)
    return [_Examples(*(array[owners == row] for array in examples)) for row in range(len(deals))]


def _joined(parts: Sequence[_Examples]) -> _Examples:
    return _Examples(*map(np.concatenate, zip(*parts, strict=True)))
