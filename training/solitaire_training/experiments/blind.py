"""The learner that never looks, which is the floor of a task.

It keeps one score for each action id, always plays the highest in the mask, and fits the scores by the cross-entropy
method. What it wins comes from the mask and the numbering of the actions alone.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents import Policy
from solitaire_env import GameBatch
from solitaire_env.engine import FIRST_TRAINING_DEAL, TRAINING_DEAL_COUNT

_CANDIDATES = 40
_ELITE = 8
_GENERATIONS = 25  # to aim for: each has as many deals as its share of the steps pays for
_FEWEST_DEALS = 2
_SMOOTHING = 0.7  # the weight of the elite in the next mean and spread
_LEAST_SPREAD = 0.1


def learn_blindly(
    variant: str, options: Mapping[str, Any], steps: int, pool: Sequence[int] | None, seed: int
) -> Policy:
    """Train for about this many env steps, on the pool or else on all training deals."""
    rng = np.random.default_rng(seed)
    deals_to_train_on = pool or range(FIRST_TRAINING_DEAL, FIRST_TRAINING_DEAL + TRAINING_DEAL_COUNT)
    action_count = GameBatch(variant, [FIRST_TRAINING_DEAL], **options).masks().shape[1]
    mean = np.zeros(action_count)
    spread = np.ones(action_count)
    deal_count = _FEWEST_DEALS
    steps_taken = 0
    while steps_taken < steps:
        candidates = mean + spread * rng.standard_normal((_CANDIDATES, action_count))
        deals = [deals_to_train_on[index] for index in rng.integers(len(deals_to_train_on), size=deal_count)]
        fitness, steps_used = _play(candidates, GameBatch(variant, deals * _CANDIDATES, **options))
        elite = candidates[np.argsort(-fitness, kind="stable")[:_ELITE]]
        mean += _SMOOTHING * (elite.mean(axis=0) - mean)
        spread = np.maximum(spread + _SMOOTHING * (elite.std(axis=0, ddof=1) - spread), _LEAST_SPREAD)
        steps_taken += steps_used
        steps_a_deal = steps_used / deal_count
        next_steps = min(steps / _GENERATIONS, steps - steps_taken)
        deal_count = max(round(next_steps / steps_a_deal), _FEWEST_DEALS)
    ranks = _ranks(mean)
    return Policy(lambda _, masks: (masks * ranks).argmax(axis=1), batched=True, name="blind", **options)


def _ranks(scores: NDArray[np.float64]) -> NDArray[np.int16]:
    """From 1 up, so that the highest in a mask is the highest of mask times rank."""
    return (scores.argsort(axis=-1).argsort(axis=-1) + 1).astype(np.int16)


def _play(candidates: NDArray[np.float64], games: GameBatch) -> tuple[NDArray[np.float64], int]:
    """Each candidate plays its equal share of the games. Return the sum of its returns, and the steps taken."""
    ranks = _ranks(candidates)
    owners = np.repeat(np.arange(len(candidates)), len(games) // len(candidates))
    fitness = np.zeros(len(candidates))
    steps = 0
    while not games.ended.all():
        owners = owners[~games.ended]
        games = games[~games.ended]
        rewards = games.step((games.masks() * ranks[owners]).argmax(axis=1))
        fitness += np.bincount(owners, rewards, len(candidates))
        steps += len(games)
    return fitness, steps
