"""One decision of `search`. The state of the stock says where the lines come from, and how they are weighed.

| stock | evaluator | selection rule |
| --- | --- | --- |
| Passes are unlimited | `LookaheadEvaluator` | `DeepeningHalving` |
| The first of limited passes | `PlayoutEvaluator` | `Race` |
| A later pass | `PlayoutEvaluator` | `SequentialHalving` |
"""

import math
from collections.abc import Callable

import numpy as np

from solitaire_agents.players.built_in import CompiledAgent
from solitaire_agents.search.config import SearchConfig
from solitaire_agents.search.evaluators import LookaheadEvaluator, PlayoutEvaluator
from solitaire_agents.search.planner import Line, Planner, has_seen_stock
from solitaire_agents.search.selection import DeepeningHalving, Race, SelectionRule, SequentialHalving
from solitaire_agents.search.solver_lines import opening_of_a_win, solved_win
from solitaire_env.engine import PackedMove, Records, game_key


class Decision:
    """Its random numbers depend only on the seed and on what has been seen."""

    def __init__(
        self, config: SearchConfig, planner: Planner, playout_policy: CompiledAgent, seed: int, positions: Records
    ) -> None:
        self._config = config
        self._planner = planner
        self._positions = positions
        self._unseen = planner.unseen_cards(positions)
        self._rng = np.random.default_rng([seed, int(game_key(planner.setups, positions))])
        self._playouts = PlayoutEvaluator(playout_policy, positions, self._rng)
        self._late_nodes = config.budget * config.late_nodes

    def moves(self) -> list[PackedMove]:
        """The moves to make. Empty to give up."""
        if len(self._unseen) <= 1:  # a last unseen card can be named, so nothing is hidden
            win = solved_win(self._planner, self._positions, self._late_nodes)
            if win:
                return win
        if self._planner.rules.passes is None:
            line = self._weigh_planned_lines(self._config.lookahead_candidate_nodes, self._lookahead_halving)
        elif not has_seen_stock(self._positions):
            line = self._weigh_planned_lines(self._config.race_candidate_nodes, self._playout_race)
        else:
            line = self._weigh_late_lines()
        return line.moves if line else []

    def _weigh_planned_lines(self, candidate_nodes: float, rule_for: Callable[[float], SelectionRule]) -> Line | None:
        """`rule_for` is given the share of the full effort that the decision deserves."""
        config = self._config
        lines = self._plan(config.budget * candidate_nodes, config.most_candidates, config.candidate_range)
        if not lines:
            return None
        if len(lines) == 1 or len(self._unseen) == 0:
            return lines[0]
        variance = lines[0].win_probability * (1 - lines[0].win_probability)
        effort = min(variance / config.full_effort_variance, 1)
        return rule_for(effort).select(lines)

    def _lookahead_halving(self, effort: float) -> SelectionRule:
        config = self._config
        full_nodes = config.budget * config.lookahead_nodes
        inner_budget = max(round(full_nodes * config.inner_budget_share), config.least_planner_budget)
        inner_budget = min(inner_budget, config.most_inner_budget)
        evaluator = LookaheadEvaluator(self._planner, self._unseen, self._rng, inner_budget)
        return DeepeningHalving(config, evaluator, nodes=round(full_nodes * effort))

    def _playout_race(self, effort: float) -> SelectionRule:
        config = self._config
        playouts = round(config.budget * config.race_playouts * effort)
        return Race(config, self._playouts, playouts, tolerance=config.race_tolerance / math.sqrt(config.budget))

    def _weigh_late_lines(self) -> Line | None:
        """A line may run through dozens of draws, further than the network can judge, so the solver adds its own."""
        config = self._config
        reshuffles = max(round(self._late_nodes * config.late_playouts_share), config.fewest_late_playouts)
        planned = self._plan(self._late_nodes * config.late_planner_share, config.late_leaves, config.late_leaf_range)
        if planned and self._is_sure(planned[0], reshuffles):
            return planned[0]
        lines = _distinct(planned)[: config.late_planner_lines]
        lines = self._with_solver_lines(lines, config.solver_calls if planned else config.solver_calls_at_dead_end)
        if not lines:
            return None
        head_start = config.head_start if planned else 0
        return SequentialHalving(config, self._playouts, reshuffles, head_start).select(lines)

    def _plan(self, nodes: float, most: int, within: float) -> list[Line]:
        budget = max(round(nodes), self._config.least_planner_budget)
        return self._planner.best_lines(self._positions, budget, most, within)

    def _is_sure(self, line: Line, reshuffles: int) -> bool:
        if line.win_probability > self._config.sure_win_probability:
            return True
        return bool(self._playouts.evaluate([line], reshuffles).mean() >= self._config.sure_playout_share)

    def _with_solver_lines(self, lines: list[Line], calls: int) -> list[Line]:
        nodes = round(self._late_nodes * self._config.late_solver_share)
        lines = list(lines)
        for seed in self._rng.integers(2**63, size=calls).tolist():
            opening = opening_of_a_win(self._planner, self._positions, nodes, seed)
            if opening and all(opening.moves != line.moves for line in lines):
                lines.append(opening)
        return lines


def _distinct(lines: list[Line]) -> list[Line]:
    """The first line for each column turned and each state of the talon."""
    by_kind: dict[tuple[bytes, ...], Line] = {}
    for line in lines:
        kind = tuple(line.afterstate[field].tobytes() for field in ("face_down", "talon_size", "waste_size"))
        by_kind.setdefault(kind, line)
    return list(by_kind.values())
