"""Weigh a line on what a player knows. Hints, grades and reviews all do so here."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from solitaire_env import Move
from solitaire_training.coach.information_sets import InformationSet
from solitaire_training.coach.judges import Candidate, Chances, Judge
from solitaire_training.coach.lines import without_detours
from solitaire_training.evaluation.statistics import Estimate, mean_chance, mean_difference


class SampledLine(NamedTuple):
    """A line with its independent samples, which pair up with those of any line weighed with the same seed."""

    moves: list[Move]
    samples: Chances
    is_proved: bool = False

    @property
    def mean(self) -> float:
        return float(self.samples.mean())

    @property
    def chance(self) -> Estimate:
        return Estimate(self.mean, self.mean, self.mean) if self.is_proved else mean_chance(self.samples)

    def lead_over(self, other: "SampledLine") -> Estimate:
        return mean_difference(self.samples - other.samples)


def playable(position: InformationSet, candidate: Candidate, fixed: int = 0) -> Candidate:
    """A judge's line as a player can use it: up to any forgotten card, and with no detour after `fixed` moves."""
    if position.has_forgotten_cards:
        return Candidate(position.until_a_forgotten_card(candidate.moves))
    return candidate._replace(moves=without_detours(position.game, candidate.moves, fixed))


def weigh(judge: Judge, position: InformationSet, line: Candidate, count: int, seed: Sequence[int]) -> SampledLine:
    """Try a line in `count` reshuffles."""
    if line.outcome is not None:
        return SampledLine(line.moves, np.full(count, line.outcome), is_proved=True)
    if not position.has_forgotten_cards:
        return SampledLine(line.moves, judge.sample(position.game, line.moves, count, seed).chances)
    # The reshuffles of one game share its forgotten cards, so only the games are independent samples.
    means = []
    for index, game in enumerate(position.games[:count]):
        share = len(range(index, count, len(position.games)))
        means.append(judge.sample(game, line.moves, share, [*seed, index]).chances.mean())
    return SampledLine(line.moves, np.array(means))
