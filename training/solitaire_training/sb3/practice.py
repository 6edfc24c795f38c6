"""Improve a move scorer with the search's playouts: in its own games it tries its likely moves, and compares them.

PPO sees one move's outcome, luck and all. Here the moves meet the same cards, so most of the luck cancels.
"""

import copy
import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from solitaire_agents.networks.move_scorer import MOVE_WIDTH, TABLE_WIDTH
from solitaire_agents.players import CompiledAgent
from solitaire_agents.search import MOVES_TRIED, TRIAL, describe_trials, try_game
from solitaire_env.engine import FIRST_TRAINING_DEAL, TRAINING_DEAL_COUNT, Integers, Records
from solitaire_env.game.tally import UNCOUNTED_STEPS, note
from solitaire_training.sb3.listed_moves import EXCLUDED
from solitaire_training.sb3.move_scorer import MoveScorerPolicy

_TRIALS_IN_A_ROUND = 2048
_MOST_GAMES_IN_A_ROUND = 1000
_MOST_TRIALS_IN_A_GAME = 500
_SCORE_RANGE = 6.0  # moves scored further below the favourite are not tried
_SOFTENING = 0.3  # of the scores at the start, which brings more moves into that range
_BATCH_SIZE = 512
_LEARNING_RATE = 2e-3
_WEIGHT_DECAY = 0.1
_ENTROPY_BONUS = 0.02
# Each trial is noisy, so a few must not be learnt by heart, and the games are played by an average of recent weights.
_USES_OF_A_TRIAL = 6
_TRIALS_FOR_FULL_USE = 60_000
_MOST_TRIALS_KEPT = 400_000
_AVERAGING = 0.1


class _RecentTrials:
    """The later half of the trials, up to a limit."""

    def __init__(self) -> None:
        self.trials = np.zeros(_MOST_TRIALS_KEPT, TRIAL)
        self.added = 0

    def add(self, trials: Records) -> None:
        self.trials[(self.added + np.arange(len(trials))) % _MOST_TRIALS_KEPT] = trials
        self.added += len(trials)

    def sample(self) -> Integers:
        wanted = max(self.added // 2, _TRIALS_FOR_FULL_USE)
        kept = min(wanted, self.added, _MOST_TRIALS_KEPT)
        ages: Integers = torch.randint(kept, (_BATCH_SIZE,)).numpy()
        return (self.added - 1 - ages) % _MOST_TRIALS_KEPT


def practise(
    policy: MoveScorerPolicy, player: Callable[[], CompiledAgent], pool: Integers, done: int, games: int
) -> Iterator[int]:
    """Change the policy round by round, and yield the games played so far. `player` gives the policy as an agent."""
    note(UNCOUNTED_STEPS)
    if done == 0:
        policy.score_layer.weight.data *= _SOFTENING
    student = copy.deepcopy(policy)
    recent = _RecentTrials()
    optimiser = torch.optim.AdamW(student.parameters(), weight_decay=_WEIGHT_DECAY)
    while done < games:
        agent = player()
        played, trials = _play_round(agent, pool, min(games - done, _MOST_GAMES_IN_A_ROUND))
        recent.add(trials)
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * (1 - done / games)
        uses = _USES_OF_A_TRIAL * min(recent.added / _TRIALS_FOR_FULL_USE, 1)
        for _ in range(int(np.ceil(uses * len(trials) / _BATCH_SIZE))):
            optimiser.zero_grad()
            _loss(student, agent.setups, recent.trials, recent.sample()).backward()
            optimiser.step()
        for average, latest in zip(policy.parameters(), student.parameters(), strict=True):
            average.data.lerp_(latest.data, _AVERAGING)
        done += played
        yield done


def _play_round(agent: CompiledAgent, pool: Integers, most_games: int) -> tuple[int, Records]:
    trials = np.zeros(_TRIALS_IN_A_ROUND + _MOST_TRIALS_IN_A_GAME, TRIAL)
    deals = pool if len(pool) else range(FIRST_TRAINING_DEAL, FIRST_TRAINING_DEAL + TRAINING_DEAL_COUNT)
    count = 0
    played = 0
    while played < most_games and count < _TRIALS_IN_A_ROUND:
        deal = int(deals[int(torch.randint(len(deals), ()))])
        count += try_game(agent.players, agent.setups, deal, _SCORE_RANGE, trials[count:])
        played += 1
    return played, trials[:count]


def _loss(policy: MoveScorerPolicy, setups: Records, trials: Records, rows: Integers) -> Any:
    """Minus the outcome to be expected from choosing among each trial's moves by the softmax of their scores."""
    counts = trials["count"][rows].astype(np.int64)
    tables = np.empty((len(rows), TABLE_WIDTH), np.float32)
    moves = np.empty((counts.sum(), MOVE_WIDTH), np.float32)
    describe_trials(setups, trials, rows, tables, moves)
    tensor = functools.partial(torch.as_tensor, device=policy.device)
    tried = tensor(np.arange(MOVES_TRIED) < counts[:, np.newaxis])
    owners = tensor(np.repeat(np.arange(len(rows)), counts))
    outcomes = tensor(trials["outcomes"][rows])
    scores, _ = policy.score_moves(tensor(tables), tensor(moves), owners)
    log_probabilities = scores.new_full(tried.shape, EXCLUDED).masked_scatter(tried, scores).log_softmax(1)
    return (log_probabilities.exp() * (_ENTROPY_BONUS * log_probabilities - outcomes)).sum(1).mean()
