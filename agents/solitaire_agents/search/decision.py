"""One decision of `search`: its candidate lines, and the rules by which it selects among them.

| stock | evaluator | selection rule |
| --- | --- | --- |
| Passes are unlimited | `LookaheadEvaluator` | `DeepeningHalving` |
| The first of limited passes | `PlayoutEvaluator` | `Race` |
| A later pass | `PlayoutEvaluator` | `SequentialHalving` |
"""

import dataclasses
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.maxims.narrowing import is_untouched
from solitaire_agents.players.built_in import CompiledAgent
from solitaire_agents.search.config import SearchConfig
from solitaire_agents.search.evaluators import Evaluator, LookaheadEvaluator, PlayoutEvaluator
from solitaire_agents.search.planner import Line, Planner, has_seen_stock
from solitaire_agents.solver.shortening import winning_moves
from solitaire_agents.solver.steps import WINNABLE
from solitaire_agents.solver.strategy import search
from solitaire_env.engine import PackedMove, Records, game_key
from solitaire_env.game import game_holding, plain_moves, positions_of

_NORMAL = NormalDist()


class SelectionRule(Protocol):
    def select(self, lines: Sequence[Line]) -> Line:
        """The best of one or more lines."""


@dataclass(frozen=True)
class SequentialHalving(SelectionRule):
    """Drop the worse half in each round, and give the rest more reshuffles."""

    config: SearchConfig
    evaluator: Evaluator
    reshuffles: int  # in the first round
    head_start: float  # of the first line, as a share of that round

    def select(self, lines: Sequence[Line]) -> Line:
        reshuffles = self.reshuffles
        totals = np.zeros(len(lines))
        totals[0] = self.head_start * reshuffles
        while len(lines) > 1:
            totals += self.evaluator.evaluate(lines, reshuffles).sum(axis=0)
            lines, totals = _better_half(lines, totals)
            reshuffles = round(reshuffles * self.config.playout_growth)
        return lines[0]


@dataclass(frozen=True)
class DeepeningHalving(SelectionRule):
    """Drop the worse half in each round, and look twice as far ahead for the rest. Each round counts the same."""

    config: SearchConfig
    evaluator: LookaheadEvaluator  # for the first round
    nodes: int  # for all rounds together

    def select(self, lines: Sequence[Line]) -> Line:
        evaluator = self.evaluator
        nodes_left = self.nodes
        totals = self.config.prior_rounds * _priors(lines)
        while len(lines) > 1:
            rounds_left = math.ceil(math.log2(len(lines)))
            cost = len(lines) * evaluator.nodes_per_reshuffle
            reshuffles = self._reshuffles_to_use(evaluator, affordable=nodes_left // (rounds_left * cost))
            if reshuffles:
                totals += evaluator.evaluate(lines, reshuffles).mean(axis=0)
                nodes_left -= reshuffles * cost
            lines, totals = _better_half(lines, totals)
            evaluator = dataclasses.replace(evaluator, depth=2 * evaluator.depth)
        return lines[0]

    def _reshuffles_to_use(self, evaluator: LookaheadEvaluator, affordable: int) -> int:
        """Whole Latin squares if it can afford one, and no more than there are ways for the cards to turn."""
        if affordable < self.config.fewest_reshuffles:
            return 0
        square = len(evaluator.unseen)
        if affordable >= square:
            affordable -= affordable % square
        return min(affordable, int(square**evaluator.depth))


@dataclass(frozen=True)
class Race(SelectionRule):
    """Play heats, and drop a line once the expected loss in doing so is within a tolerance. For wins and losses."""

    config: SearchConfig
    evaluator: Evaluator
    playouts: int  # the most, of all lines together
    tolerance: float

    def select(self, lines: Sequence[Line]) -> Line:
        heat = self.config.reshuffles_in_a_heat
        totals = self.config.prior_playouts * _priors(lines)
        both_won = np.zeros((len(lines), len(lines)))  # for each pair of lines
        running = list(range(len(lines)))
        playouts_left = self.playouts
        reshuffles = 0
        while len(running) > 1 and playouts_left >= heat * len(running):
            wins = self.evaluator.evaluate([lines[index] for index in running], heat)
            playouts_left -= wins.size
            reshuffles += heat
            totals[running] += wins.sum(axis=0)
            both_won[np.ix_(running, running)] += wins.T @ wins
            leader, *rivals = sorted(running, key=lambda index: -totals[index])
            running = [leader]
            for rival in rivals:
                lead = totals[leader] - totals[rival]
                differed = both_won[leader, leader] + both_won[rival, rival] - 2 * both_won[leader, rival]
                if self._expected_loss(lead, differed, reshuffles) > self.tolerance:
                    running.append(rival)
        return lines[running[0]]

    def _expected_loss(self, lead: float, differed: float, reshuffles: int) -> float:
        """Of dropping a line that is `lead` wins behind, and ended otherwise in `differed` of the reshuffles."""
        weight = reshuffles + self.config.prior_playouts
        variance = (differed + 1) / (reshuffles + 2)
        gap = lead / weight
        error = math.sqrt(variance / weight)
        return error * _NORMAL.pdf(gap / error) - gap * _NORMAL.cdf(-gap / error)


def _priors(lines: Sequence[Line]) -> NDArray[np.float64]:
    return np.array([line.win_probability for line in lines])


def _better_half(lines: Sequence[Line], totals: NDArray[np.float64]) -> tuple[list[Line], NDArray[np.float64]]:
    """The lines with the highest totals, best first, and those totals."""
    kept = np.argsort(-totals, kind="stable")[: math.ceil(len(lines) / 2)]
    return [lines[index] for index in kept], totals[kept]


_SOLVER_MEMORY = 64 * 10**6


def solved_win(planner: Planner, positions: Records, nodes: int) -> list[PackedMove]:
    """The moves of a win that keeps to the planner's maxims. Empty if the solver finds none."""
    finding = search(planner.setups, positions, nodes, math.inf, _SOLVER_MEMORY)
    if finding.verdict != WINNABLE:
        return []
    moves = winning_moves(planner.setups, positions, finding.steps, math.inf)
    if len(planner.maxims) and not is_untouched(planner.maxims, planner.setups, positions, np.array(moves, np.int64)):
        return []
    return moves


def opening_of_a_win(planner: Planner, positions: Records, nodes: int, seed: int) -> Line | None:
    """The solver's win in one reshuffle, up to the first card that it turns."""
    sample = game_holding(planner.rules, positions, None).resample(seed)
    unseen_at_first = len(planner.unseen_cards(positions))
    opening = []
    for move in solved_win(planner, positions_of(sample), nodes):
        opening.append(move)
        for plain_move in plain_moves(move):
            sample.play(plain_move)
        if len(planner.unseen_cards(positions_of(sample))) < unseen_at_first:
            break
    return Line(opening, planner.afterstate(positions, opening)) if opening else None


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
