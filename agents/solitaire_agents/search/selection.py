"""Selection rules share out an evaluator's work among lines, and pick one. Ties go to the earlier line."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.search.config import SearchConfig
from solitaire_agents.search.evaluators import Evaluator, LookaheadEvaluator
from solitaire_agents.search.planner import Line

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
