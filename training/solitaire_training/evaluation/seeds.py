"""95% intervals across the seeds of training runs.

Each function takes a list of scores for each task, and weighs the tasks equally. The seeds are what is sampled: the
tasks and the deals are fixed. A bootstrap is not used, as it is much too narrow with fewer than about ten seeds.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from solitaire_training.evaluation.statistics import Estimate, Z

FEWEST_SEEDS = 3  # for an interval
_CANDIDATE_CHANCES = np.linspace(0, 1, 2001)

ScoresByTask = Sequence[Sequence[float]]


class SeedEstimate(NamedTuple):
    """A value with its interval. It has none if the seeds are too few, or all scored the same."""

    value: float
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        if self.low is None or self.high is None:
            return f"{self.value:.1%}"
        return str(Estimate(self.value, self.low, self.high))

    def as_score(self, sign: str = "") -> str:
        text = f"{self.value:{sign}.2f}"
        if self.low is None or self.high is None:
            return text
        return f"{text} [{self.low:{sign}.2f}, {self.high:{sign}.2f}]"


def mean_score(scores: ScoresByTask) -> SeedEstimate:
    """The mean over tasks of the mean over seeds. For one task the interval is Student's."""
    return _weighted_sum(scores, [1 / len(scores)] * len(scores))


def mean_win_rate(rates: Sequence[float]) -> SeedEstimate:
    """The mean on one task, with Student's interval cut off at 0 and 1."""
    value, low, high = mean_score([rates])
    if low is None or high is None:
        return SeedEstimate(value)
    return SeedEstimate(value, max(low, 0.0), min(high, 1.0))


def score_difference(ones: ScoresByTask, others: ScoresByTask) -> SeedEstimate:
    """One learner's mean score less another's on the same tasks. For one task the interval is Welch's."""
    weights = [1 / len(ones)] * len(ones) + [-1 / len(others)] * len(others)
    return _weighted_sum([*ones, *others], weights)


def _weighted_sum(samples: ScoresByTask, weights: Sequence[float]) -> SeedEstimate:
    """A weighted sum of the samples' means. Its t interval has Welch and Satterthwaite's degrees of freedom."""
    from scipy.special import stdtrit  # slow to import

    value = float(np.dot(weights, [np.mean(sample) for sample in samples]))
    counts = np.array([len(sample) for sample in samples])
    if counts.min() < FEWEST_SEEDS or all(min(sample) == max(sample) for sample in samples):
        return SeedEstimate(value)
    variances = np.square(weights) * [np.var(sample, ddof=1) for sample in samples] / counts
    degrees_of_freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
    reach = float(stdtrit(degrees_of_freedom, 0.975)) * math.sqrt(variances.sum())
    return SeedEstimate(value, value - reach, value + reach)


def interquartile_mean(rates: ScoresByTask) -> SeedEstimate:
    """The mean of the middle half of all runs.

    On one task it estimates the same centre as the mean, if the seeds are spread evenly about that. So it is given
    the mean's interval, stretched to hold it. Across tasks it has none.
    """
    runs = np.sort(np.concatenate([np.asarray(each) for each in rates]))
    cut = len(runs) // 4
    value = float(runs[cut : len(runs) - cut].mean())
    _, low, high = mean_win_rate(rates[0])
    if len(rates) > 1 or low is None or high is None:
        return SeedEstimate(value)
    return SeedEstimate(value, min(low, value), max(high, value))


def chance_of_improvement(ones: ScoresByTask, others: ScoresByTask) -> SeedEstimate:
    """The chance that a run of one learner beats a run of another, on a task drawn at random. A tie counts half.

    The interval is a score interval, as Wilson's is: it holds each chance from which the one observed is within 1.96
    standard errors, less a continuity correction. So it keeps its width when one learner won every time.
    """
    tasks = list(zip(ones, others, strict=True))
    value = float(np.mean([(np.sign(np.subtract.outer(one, other)).mean() + 1) / 2 for one, other in tasks]))
    if min(map(len, [*ones, *others])) < FEWEST_SEEDS:
        return SeedEstimate(value)
    variances = np.sum([_mann_whitney_variances(len(one), len(other)) for one, other in tasks], axis=0)
    standard_errors = np.sqrt(variances) / len(tasks)
    correction = max(0.5 / (len(one) * len(other)) for one, other in tasks) / len(tasks)
    plausible = _CANDIDATE_CHANCES[np.abs(_CANDIDATE_CHANCES - value) - correction <= Z * standard_errors]
    return SeedEstimate(value, float(plausible.min(initial=value)), float(plausible.max(initial=value)))


def _mann_whitney_variances(count: int, other_count: int) -> np.ndarray:
    """The variance of the share of pairs won, at each candidate chance.

    It is Hanley and McNeil's formula, with the mean of the two counts for each, so that the learners can change places.
    """
    chance = _CANDIDATE_CHANCES
    shared_runs = (count + other_count) / 2 - 1
    dependence = shared_runs * ((1 - chance) / (2 - chance) + chance / (1 + chance))
    variances: np.ndarray = chance * (1 - chance) * (1 + dependence) / (count * other_count)
    return variances
