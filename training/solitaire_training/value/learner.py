"""The value learner: rounds of self-play, on one network that all threads share without locks.

Positions on the lines that the planner plays get TD(lambda) targets, and a few others that it searched get the values
backed up to them. After each game the network takes a step of plain SGD for each new sample, on recent samples.
"""

import itertools
import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from solitaire_agents.networks import VALUE, Arrays
from solitaire_agents.networks.nnue import (
    HIDDEN_WIDTH,
    ROW_COUNT,
    SUM_WIDTH,
    new_value_network,
    value_arrays,
    value_network_from,
)
from solitaire_agents.players import best_stock_option
from solitaire_agents.search import new_tree, planning_for
from solitaire_env import InputError, Rules
from solitaire_env.engine import GENERATOR, Floats, Integers, Records
from solitaire_env.formats import read_pool
from solitaire_env.game import make_setup
from solitaire_env.game.tally import UNCOUNTED_STEPS, note, note_pool
from solitaire_training.run import training
from solitaire_training.run.folder import Board
from solitaire_training.run.loop import Report
from solitaire_training.run.settings import EvaluationDeals, Evaluations, Share, TimedSettings, record
from solitaire_training.value.self_play import (
    MOST_SAMPLES_IN_A_GAME,
    SAMPLE,
    SCHEDULE,
    Replay,
    SelfPlayer,
    play_and_learn,
)

# A game with limited passes is long, and each draw in its first pass ends a search.
_DEFAULTS_FOR_LIMITED_PASSES = {"learning_rate": 3e-3, "td_lambda": 0.75, "budget": 40}
_STEPS_IN_A_ROUND = 10_000  # for each thread
_REPLAY_SAMPLES = 30_000
_LAST_RATE = 0.03  # of the first
# A new network wins too seldom to learn from wins. At first the search favours progress, and a lost game earns credit.
_PROGRESS_BONUS = 0.4
_CREDIT = 0.3
# That help has faded out after this many steps, or this share of the run, whichever comes first.
_MOST_STEPS_OF_HELP = 1_000_000
_MOST_SHARE_OF_HELP = 0.3
# These are multiples of the budget in training.
_PLAY_BUDGET_RATIO = 4
_PATIENCE_RATIO = 4
_BIAS = 0.1
# A row that few positions switch on takes larger steps, as under Adagrad.
_USUAL_USE = 0.1
_RARITY_POWER = 0.35
_MOST_ROW_RATE = 6
_USES_KEPT = 0.99


@record
class ValueSettings(TimedSettings):
    """TD(lambda) on the planner's own games. Every plain move is a step.

    Attributes:
        td_lambda: the lambda of TD(lambda).
        budget: the positions that a decision values in training. The trained planner values four times as many.
    """

    moves: str = "all"
    observation: Literal["full"] = "full"
    actions: Literal["places"] = "places"
    learning_rate: Share = 2e-3
    evaluations: Evaluations = 4
    evaluation_deals: EvaluationDeals = 1000
    td_lambda: Share = 0.3
    budget: Annotated[int, Field(ge=1, le=10_000)] = 80

    @classmethod
    def defaults_for(cls, rules: Rules, given: Mapping[str, Any]) -> dict[str, Any]:
        defaults = super().defaults_for(rules, given) | {"stock": best_stock_option(rules)}
        return defaults if rules.passes is None else defaults | _DEFAULTS_FOR_LIMITED_PASSES

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.stock != best_stock_option(self.rules):
            raise InputError(f"The value learner has stock={best_stock_option(self.rules)!r} here. Leave it out.")


class Trainer(training.Trainer):
    shipped_agent = "planner"

    def __init__(self, settings: ValueSettings, device: str, threads: int) -> None:
        if device not in ("cpu", "auto"):
            raise InputError(f"The value learner runs on the CPU, not on {device!r}. Leave the device out.")
        rules = settings.rules
        budget = settings.budget
        self._settings = settings
        self._setups = make_setup(rules, settings.moves)
        self._plannings = planning_for(rules, budget, _PATIENCE_RATIO * budget)
        self._schedules = np.zeros(1, SCHEDULE)
        self._usual_bonus = float(self._plannings["progress_bonus"][0])
        # Where passes are limited a game has many more decisions, and fewer samples from each serve better.
        self._schedules["on_line"] = 0.2 if rules.passes else 0.4
        self._schedules["off_line"] = 0.05 if rules.passes else 0.1
        self._networks = fresh_network(np.random.default_rng(settings.seed))
        pool = read_pool(rules, settings.pool)
        self._row_rates = np.ones(ROW_COUNT, np.float32)
        self._workers = [new_worker(_PATIENCE_RATIO * budget, pool, self._row_rates) for _ in range(threads)]
        note_pool(pool)

    @property
    def description(self) -> dict[str, Any]:
        settings = self._settings
        return {"policy": VALUE, "options": settings.env_options, "budget": _PLAY_BUDGET_RATIO * settings.budget}

    def warm_up(self) -> None:
        self._play_and_learn(self._workers[0], 0)

    def weights(self) -> dict[str, Any]:
        return value_arrays(self._networks, in_eight_bits=False)

    def set_weights(self, arrays: Arrays) -> None:
        try:
            self._networks = value_network_from(arrays)
        except (KeyError, ValueError):
            raise InputError("Those weights are not a value network's. Give the learner that made them.") from None

    def learn(self, report: Report, board: Board) -> None:
        note(UNCOUNTED_STEPS)
        steps = report.steps
        # The steps already taken are in the seed, so that a resumed run meets new deals.
        seeds = np.random.SeedSequence([self._settings.seed, steps]).generate_state(len(self._workers), np.uint64)
        for (player, _), seed in zip(self._workers, seeds, strict=True):
            player.generators["random_state"] = seed
        with ThreadPoolExecutor(len(self._workers)) as threads:
            report(steps, self)
            while report.share_done < 1:
                self._follow_schedule(report)
                left = self._settings.steps - steps if self._settings.steps else math.inf
                each = math.ceil(min(_STEPS_IN_A_ROUND, left / len(self._workers)))
                counts = list(threads.map(self._play_and_learn, self._workers, itertools.repeat(each)))
                moves, games, wins = np.sum(counts, axis=0).tolist()
                steps += moves
                board.record({"rollout/success_rate": wins / games, "rollout/ep_len_mean": moves / games}, steps)
                report(steps, self)

    def _follow_schedule(self, report: Report) -> None:
        settings = self._settings
        schedule = self._schedules
        help_faded = max(report.steps / _MOST_STEPS_OF_HELP, report.share_done / _MOST_SHARE_OF_HELP)
        help_left = 0 if settings.start_from else max(1 - help_faded, 0)
        schedule["learning_rate"] = settings.learning_rate * (1 - (1 - _LAST_RATE) * report.share_done)
        schedule["td_lambda"] = settings.td_lambda
        schedule["credit"] = _CREDIT * help_left
        uses = np.sum([replay.row_uses for _, replay in self._workers], axis=0) + 1
        self._row_rates[:] = np.minimum((_USUAL_USE * uses.max() / uses) ** _RARITY_POWER, _MOST_ROW_RATE)
        for _, replay in self._workers:
            replay.row_uses[:] *= _USES_KEPT
        self._plannings["progress_bonus"] = self._usual_bonus + _PROGRESS_BONUS * help_left

    def _play_and_learn(self, worker: tuple[SelfPlayer, Replay], steps: int) -> tuple[int, int, int]:
        return play_and_learn(self._networks, self._setups, self._plannings, self._schedules, *worker, steps)


def new_worker(most_nodes: int, pool: Integers, row_rates: Floats) -> tuple[SelfPlayer, Replay]:
    player = SelfPlayer(np.zeros(1, GENERATOR), pool, new_tree(most_nodes), np.zeros(MOST_SAMPLES_IN_A_GAME, SAMPLE))
    replay = Replay(
        samples=np.zeros(_REPLAY_SAMPLES, SAMPLE),
        added=np.zeros(1, np.int64),
        row_uses=np.zeros_like(row_rates),
        row_rates=row_rates,
    )
    return player, replay


def fresh_network(rng: np.random.Generator) -> Records:
    """A network to start from. Its rows are zero, so those that no position switches on need not be stored."""
    networks = new_value_network()
    networks["row_bias"] = rng.normal(_BIAS, _BIAS, SUM_WIDTH)
    networks["hidden_bias"] = _BIAS
    networks["hidden_weights"] = rng.normal(0, math.sqrt(2 / SUM_WIDTH), (SUM_WIDTH, HIDDEN_WIDTH))
    networks["output_weights"] = rng.normal(0, math.sqrt(1 / HIDDEN_WIDTH), HIDDEN_WIDTH)
    return networks
