"""Teach a PPO policy to copy an agent's games before it learns from its own."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from solitaire_agents import Agent, load
from solitaire_env import VALIDATION_DEALS, SolitaireEnv
from solitaire_env.engine import NO_MOVE, game_action
from solitaire_env.game import positions_of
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
    env = SolitaireEnv(settings.variant, **settings.env_options)
    return [_demonstration(teacher, env, deal) for deal in deals]


def _demonstration(teacher: Agent, env: SolitaireEnv, deal: int) -> tuple[Any, ...]:
    """One game's observations, masks, actions and returns, at the steps that offered a choice."""
    observation, info = env.reset(options={"deal": deal})
    steps: list[tuple[Any, ...]] = []
    while info["ending"] == "playing" and len(steps) < env.rules.step_limit:
        move = teacher._decide(env.game)
        if move == NO_MOVE:
            break
        before = (observation, info["action_mask"], game_action(env._setups, positions_of(env.game), move))
        observation, reward, _, _, info = env.step(before[-1])
        steps.append((*before, reward))
    if not steps:
        return ()
    observations, masks, actions, rewards = map(np.array, zip(*steps, strict=True))
    returns, choices = rewards[::-1].cumsum()[::-1].astype(np.float32), masks.sum(axis=1) > 1
    return observations[choices], masks[choices], actions[choices], returns[choices]
