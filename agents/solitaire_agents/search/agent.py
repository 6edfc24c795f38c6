"""The agents `planner` and `search`."""

import dataclasses
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.lines import LineMemory, actions_towards, padded
from solitaire_agents.maxims.narrowing import NO_MAXIMS
from solitaire_agents.players.built_in import BuiltInAgent, CompiledAgent, picks_from_stock
from solitaire_agents.players.heuristic import best_stock_option
from solitaire_agents.search.calibration import calibrated
from solitaire_agents.search.config import MAX_SEARCH_BUDGET, SearchConfig, TrainedValues, checked_budget
from solitaire_agents.search.decision import Decision
from solitaire_agents.search.evaluators import PlayoutEvaluator
from solitaire_agents.search.planner import Line, Planner
from solitaire_agents.solver.solution import compile_solver
from solitaire_env import Game, GameBatch, Rules
from solitaire_env.engine import (
    DRAW,
    ENDING_NAMES,
    NO_MOVES,
    Floats,
    Integers,
    PackedMove,
    Records,
    look_through_game_stock,
)
from solitaire_env.game import game_holding, make_setup, options_of, packed_moves, positions_of, state_of, whole_number
from solitaire_env.game.tally import UNCOUNTED_STEPS, note

_STOCK_SAMPLES = 8  # reshuffles that value a position whose stock is yet to be looked through


class PlannerAgent(BuiltInAgent, trusted=True):
    """It plays the planner's best line. `budget` is the number of positions valued for one decision."""

    def __init__(self, name: str, rules: Rules, trained: TrainedValues, budget: int | None, moves: str) -> None:
        super().__init__(name, rules, moves, best_stock_option(rules))
        budget = trained.budget if budget is None else checked_budget(budget)
        self._planner = Planner(rules, make_setup(rules, moves), trained, budget, NO_MAXIMS)

    @property
    def planner(self) -> Planner:
        """Its planner, which follows the same rules of thumb."""
        if len(self.maxims):
            return dataclasses.replace(self._planner, maxims=self.maxims)
        return self._planner

    def values(self, games: GameBatch) -> NDArray[np.float64]:
        """Each game's chance of being won, on what has been seen. A game that has ended has 1 or 0."""
        self._check_variant(games)
        values = games.won.astype(np.float64)
        out_of_moves = games.endings == ENDING_NAMES[NO_MOVES]  # a wider mask than the batch's may have one
        rows = np.flatnonzero(~games.ended | out_of_moves)
        values[rows] = _for_each(state_of(games).positions.take(rows), self._value, options_of(games).num_threads)
        return values

    def identity(self) -> bytes:
        planner = self.planner
        return planner.trained.networks.tobytes() + planner.maxims.tobytes() + repr(planner.budget).encode()

    def warm_up(self) -> None:
        positions = positions_of(Game(self.rules))
        self.planner.load_code(positions)
        self._memory.warm_up(positions)

    def _new_memory(self) -> LineMemory:
        return LineMemory(self.rules, picks_from_stock(self), plans=True)

    def _find_lines(self, positions: Records, threads: int = 1) -> Integers:
        return padded(_for_each(positions, self._draw_or_decide, threads))

    def _draw_or_decide(self, positions: Records) -> list[PackedMove]:
        return [DRAW] if self._planner.must_see_stock(positions) else self._decide(positions)

    def _decide(self, positions: Records) -> list[PackedMove]:
        lines = self.planner.best_lines(positions, self._planner.budget)
        return lines[0].moves if lines else []

    def _value(self, positions: Records) -> float:
        planner = calibrated(self.planner, positions)
        if not planner.must_see_stock(positions):
            return planner.win_probability(positions)
        game = game_holding(self.rules, positions, None)
        samples = state_of(GameBatch.of([game] * _STOCK_SAMPLES).resample()).positions
        for sample in samples[:, np.newaxis]:
            look_through_game_stock(planner.setups, sample)
        return float(np.mean(_for_each(samples, planner.win_probability, threads=1)))

    def _score(self, setups: Records, positions: Records, scores: Floats) -> None:
        """A move's score is the chance of winning after it."""
        for position, row in zip(positions[:, np.newaxis], scores, strict=True):
            planner = calibrated(self.planner, position)
            if planner.must_see_stock(position):
                continue
            game = game_holding(self.rules, position, None)
            moves = packed_moves(game, self.play_terms.options.moves, self.play_terms.options.stock)
            actions = np.empty(len(moves), np.int64)
            actions_towards(setups, position.repeat(len(moves)), np.array(moves, np.int64), actions)
            chances = [planner.win_probability(planner.afterstate(position, [move])) for move in moves]
            np.maximum.at(row, actions, chances)


class SearchAgent(PlannerAgent, trusted=True):
    """It weighs the planner's best lines in reshuffles of the unseen cards.

    Its `values`, and its scores for the moves that it does not choose, are the planner's.
    """

    def __init__(
        self,
        rules: Rules,
        trained: TrainedValues,
        seed: int,
        budget: int | None,
        moves: str,
        playout_policy: CompiledAgent,
    ) -> None:
        super().__init__("search", rules, trained, None, moves)
        self._config = SearchConfig()
        if budget is not None:
            self._config = SearchConfig(budget=whole_number("budget", budget, 1, MAX_SEARCH_BUDGET))
        self._seed = seed
        self._playout_policy = playout_policy

    def identity(self) -> bytes:
        return super().identity() + repr((self._config.budget, self._seed)).encode()

    def warm_up(self) -> None:
        super().warm_up()
        compile_solver()
        positions = positions_of(Game(self.rules))
        draw = Line([DRAW], self.planner.afterstate(positions, [DRAW]))
        PlayoutEvaluator(self._playout_policy, positions, np.random.default_rng(0)).evaluate([draw], 1)
        self.planner.look_ahead(positions, np.zeros((0, 0), np.int64), depth=1, budget=1)

    def _decide(self, positions: Records) -> list[PackedMove]:
        return Decision(self._config, self.planner, self._playout_policy, self._seed, positions).moves()


def _for_each(positions: Records, work: Callable[[Records], Any], threads: int) -> list[Any]:
    """Call `work` with an array of one position, for each."""
    note(UNCOUNTED_STEPS)
    singles = positions[:, np.newaxis]
    if threads == 1:
        return [work(single) for single in singles]
    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(work, singles))
    finally:
        pool.shutdown(cancel_futures=True)
