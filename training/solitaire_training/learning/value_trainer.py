"""The value learner as a run drives it: rounds of self-play, on one network that all threads share."""

import itertools
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from solitaire_agents.players import (
    HIDDEN_WIDTH,
    SUM_WIDTH,
    VALUE,
    Arrays,
    new_value_network,
    value_arrays,
    value_network_from,
)
from solitaire_agents.search import planning_for
from solitaire_agents.trained import policy_agent
from solitaire_env import VALIDATION_DEALS, InputError
from solitaire_env.engine import Records
from solitaire_env.formats import read_pool
from solitaire_env.game import get_rules, make_setup
from solitaire_training.evaluation.playing import evaluate
from solitaire_training.learning.board import Board
from solitaire_training.learning.checkpoints import Checkpoint
from solitaire_training.learning.runs import Run
from solitaire_training.learning.self_play import SCHEDULE, Learning, play_and_learn
from solitaire_training.learning.settings import TrainingSettings
from solitaire_training.parallel.deals import Harness

_STEPS_IN_A_ROUND = 10_000  # for each thread
_REPLAY_SAMPLES = 30_000
_LAST_RATE = 0.03  # of the first
# A new network wins too seldom to learn from wins. At first the search favours progress, and a lost game earns credit.
_PROGRESS_BONUS, _CREDIT = 0.5, 0.3
_MOST_STEPS_OF_HELP, _MOST_SHARE_OF_HELP = 1_500_000, 0.4
_PLAY_BUDGET_RATIO = 4  # of the budget in play to that in training
_BIAS = 0.1


class ValueTrainer:
    shipped_agent = "planner"

    def __init__(self, settings: TrainingSettings, device: str, threads: int) -> None:
        if device not in ("cpu", "auto"):
            raise InputError(f"The value learner runs on the CPU, not on {device!r}. Use --threads for more cores.")
        rules, budget = get_rules(settings.variant), settings.budget or 1
        self._settings, self._setups = settings, make_setup(rules, settings.moves or "all")
        self._plannings, self._schedules = planning_for(budget), np.zeros(1, SCHEDULE)
        self._plannings["patience"] = 2 * budget
        self._networks = _fresh_network(np.random.default_rng(settings.seed))
        pool = read_pool(rules, settings.pool)
        self._learnings = [new_learning(self._plannings, _REPLAY_SAMPLES, pool) for _ in range(threads)]
        self.description = {"policy": VALUE, "options": settings.env_options, "budget": _PLAY_BUDGET_RATIO * budget}
        self._play_and_learn(self._learnings[0], 0)  # compile now, and not in the minutes that were asked for
        agent: Any = policy_agent("warm-up", rules, self.description, self.weights(), 0)
        evaluate(agent, rules, VALIDATION_DEALS[:1])

    def weights(self) -> dict[str, Any]:
        return value_arrays(self._networks, in_eight_bits=False)

    def set_weights(self, arrays: Arrays) -> None:
        try:
            self._networks = value_network_from(arrays)
        except (KeyError, ValueError):
            raise InputError("Those weights are not a value network's. Give the learner that made them.") from None

    def snapshot(self) -> Checkpoint:
        return Checkpoint({}, {f"weights/{name}": array for name, array in self.weights().items()})

    def restore(self, checkpoint: Checkpoint) -> None:
        self.set_weights(checkpoint.group("weights/"))

    def prepare(self, harness: Harness) -> None:
        pass

    def learn(self, run: Run, board: Board, pause: Callable[[], None]) -> None:
        # The steps already taken are in the seed, so that a resumed run meets new deals.
        seeds = np.random.SeedSequence([self._settings.seed, run.steps]).generate_state(len(self._learnings), np.uint64)
        for learning, seed in zip(self._learnings, seeds, strict=True):
            learning.workers["generator"]["random_state"] = seed
        with ThreadPoolExecutor(len(self._learnings)) as threads:
            pause()
            while run.share_done < 1:
                self._follow_schedule(run)
                left = self._settings.steps - run.steps if self._settings.steps else math.inf
                steps = math.ceil(min(_STEPS_IN_A_ROUND, left / len(self._learnings)))
                moves, games, wins = np.sum(
                    list(threads.map(self._play_and_learn, self._learnings, itertools.repeat(steps))), axis=0
                ).tolist()
                run.steps += moves
                board.record({"rollout/success_rate": wins / games, "rollout/ep_len_mean": moves / games}, run.steps)
                pause()

    def _follow_schedule(self, run: Run) -> None:
        settings, schedule = self._settings, self._schedules
        weaned = max(run.steps / _MOST_STEPS_OF_HELP, run.share_done / _MOST_SHARE_OF_HELP)
        help_left = 0 if settings.start_from else max(1 - weaned, 0)
        schedule["learning_rate"] = (settings.learning_rate or 0) * (1 - (1 - _LAST_RATE) * run.share_done)
        schedule["td_lambda"], schedule["credit"] = settings.td_lambda, _CREDIT * help_left
        self._plannings["progress_bonus"] = _PROGRESS_BONUS * help_left

    def _play_and_learn(self, learning: Learning, steps: int) -> tuple[int, int, int]:
        return play_and_learn(self._networks, self._setups, self._plannings, self._schedules, learning, steps)


def _fresh_network(chance: np.random.Generator) -> Records:
    """Its rows are zero, so those that no position switches on need not be stored."""
    networks = new_value_network()
    networks["row_bias"], networks["hidden_bias"] = chance.normal(_BIAS, _BIAS, SUM_WIDTH), _BIAS
    networks["hidden_weights"] = chance.normal(0, math.sqrt(2 / SUM_WIDTH), (SUM_WIDTH, HIDDEN_WIDTH))
    networks["output_weights"] = chance.normal(0, math.sqrt(1 / HIDDEN_WIDTH), HIDDEN_WIDTH)
    return networks
