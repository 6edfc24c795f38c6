"""95% intervals for training runs, which carry the luck of the seeds and that of the test deals.

Runs are arrays [seeds, deals] of wins. All rows of a report played the same deals, so whatever is set against another
is paired by deal. Variances are split as in a two-way analysis of variance. Student's reach for the seeds and the
normal one for the deals are then added in quadrature. A bootstrap would be much too narrow under about ten seeds.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solitaire_training.evaluation.statistics import Estimate, Z, score_interval

FEWEST_SEEDS = 3  # for an interval, and for any claim that one learner is better than another
_CANDIDATE_CHANCES = np.linspace(0, 1, 2001)

Wins: TypeAlias = NDArray[np.float64]  # [seeds, deals] for runs, and [deals] for a reference agent
RatesByTask: TypeAlias = Sequence[Sequence[float]]


class SeedEstimate(NamedTuple):
    """A value with its interval. It has none if the seeds are too few, or nothing varied."""

    value: float
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        if self.low is None or self.high is None:
            return f"{self.value:.1%}"
        return str(Estimate(self.value, self.low, self.high))

    def as_score(self, sign: str = "") -> str:
        return self._written(1, f"{sign}.2f")

    def as_points(self) -> str:
        return self._written(100, "+.1f")

    def _written(self, scale: int, form: str) -> str:
        value, *ends = (format(scale * each, form) for each in self if each is not None)
        return f"{value} [{', '.join(ends)}]" if ends else value


def scores_of(wins: Wins, floor: Wins, ceiling: Wins) -> Wins:
    """[seeds, deals] Each row's mean is that run's score: 0 at the floor and 1 at the ceiling.

    A score is a ratio, and these are its first-order terms, so that the luck of the floor and the ceiling counts too.
    """
    span = ceiling - floor
    score = (wins.mean() - floor.mean()) / span.mean()
    terms: Wins = score + (wins - floor - score * span) / span.mean()
    return terms


def mean_score(scores: Sequence[Wins]) -> SeedEstimate:
    """The mean over tasks, which weigh equally, of what `scores_of` gives for each."""
    return _sum_of_means([each / len(scores) for each in scores])


def score_difference(ones: Sequence[Wins], others: Sequence[Wins]) -> SeedEstimate | None:
    """One learner's mean score less another's on the same tasks."""
    if min(map(len, [*ones, *others])) < FEWEST_SEEDS:
        return None
    return _sum_of_means([*(each / len(ones) for each in ones), *(-each / len(others) for each in others)])


def mean_win_rate(wins: Wins) -> SeedEstimate:
    """The deals' part is Wilson's interval, which stays sensible near 0% and 100%."""
    value = float(wins.mean())
    seeds, deals = wins.shape
    if seeds < FEWEST_SEEDS:
        return SeedEstimate(value)
    seed_reach = _seed_reach([wins.mean(axis=1)])
    if value in (0, 1):
        _, low, high = score_interval(value, deals)
    elif variance := _deal_variance([wins]):
        _, low, high = score_interval(value, value * (1 - value) / variance)
    else:
        low = high = value
    below = math.hypot(seed_reach, value - low)
    above = math.hypot(seed_reach, high - value)
    return SeedEstimate(value, max(value - below, 0.0), min(value + above, 1.0))


def gap_between(pool_wins: Wins, test_wins: Wins) -> SeedEstimate:
    """The mean on one set of deals less that on another, for the same seeds."""
    gaps = pool_wins.mean(axis=1) - test_wins.mean(axis=1)
    if len(gaps) < FEWEST_SEEDS:
        return SeedEstimate(float(gaps.mean()))
    return _around(gaps.mean(), _seed_reach([gaps]), _deal_variance([pool_wins]) + _deal_variance([test_wins]))


def across_seeds(rates: Sequence[float]) -> SeedEstimate:
    """Student's interval, for rates of which the deals are not kept."""
    if len(rates) < FEWEST_SEEDS:
        return SeedEstimate(float(np.mean(rates)))
    return _around(float(np.mean(rates)), _seed_reach([np.array(rates)]), 0)


def interquartile_mean(wins: Sequence[Wins]) -> SeedEstimate:
    """The mean of the middle half of all runs.

    On one task it estimates the same centre as the mean, if the seeds are spread evenly about that. So it is given
    the mean's interval, stretched to hold it. Across tasks it has none.
    """
    runs = np.sort(np.concatenate([each.mean(axis=1) for each in wins]))
    cut = len(runs) // 4
    value = float(runs[cut : len(runs) - cut].mean())
    _, low, high = mean_win_rate(wins[0])
    if len(wins) > 1 or low is None or high is None:
        return SeedEstimate(value)
    return SeedEstimate(value, min(low, value), max(high, value))


def chance_of_improvement(ones: RatesByTask, others: RatesByTask) -> SeedEstimate | None:
    """The chance that a run of one learner beats a run of another on these deals, on a task drawn at random.

    A tie counts half. The interval is a score interval, as Wilson's is: it holds each chance from which the one
    observed is within 1.96 standard errors, less a continuity correction. So it has width even at 0 and 1.
    """
    if min(map(len, [*ones, *others])) < FEWEST_SEEDS:
        return None
    tasks = list(zip(ones, others, strict=True))
    value = float(np.mean([(np.sign(np.subtract.outer(one, other)).mean() + 1) / 2 for one, other in tasks]))
    variances = np.sum([_mann_whitney_variances(len(one), len(other)) for one, other in tasks], axis=0)
    standard_errors = np.sqrt(variances) / len(tasks)
    correction = max(0.5 / (len(one) * len(other)) for one, other in tasks) / len(tasks)
    plausible = _CANDIDATE_CHANCES[np.abs(_CANDIDATE_CHANCES - value) - correction <= Z * standard_errors]
    return SeedEstimate(value, float(plausible.min(initial=value)), float(plausible.max(initial=value)))


def _sum_of_means(parts: Sequence[Wins]) -> SeedEstimate:
    """The parts have seeds of their own, and share their deals."""
    value = float(sum(part.mean() for part in parts))
    if min(map(len, parts)) < FEWEST_SEEDS:
        return SeedEstimate(value)
    return _around(value, _seed_reach([part.mean(axis=1) for part in parts]), _deal_variance(parts))


def _around(value: float, seed_reach: float, deal_variance: float) -> SeedEstimate:
    value = float(value)
    reach = math.hypot(seed_reach, Z * math.sqrt(deal_variance))
    return SeedEstimate(value, value - reach, value + reach) if reach > 1e-12 else SeedEstimate(value)


def _seed_reach(samples: Sequence[NDArray[np.float64]]) -> float:
    """Half the t interval of a sum of the samples' means, with Welch and Satterthwaite's degrees of freedom."""
    from scipy.special import stdtrit  # slow to import

    counts = np.array([len(sample) for sample in samples])
    variances = np.array([np.var(sample, ddof=1) for sample in samples]) / counts
    if variances.sum() < 1e-24:
        return 0.0
    degrees_of_freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
    return float(stdtrit(degrees_of_freedom, 0.975)) * math.sqrt(variances.sum())


def _deal_variance(parts: Sequence[Wins]) -> float:
    """What the deals add to the variance of a sum of means. The noise of single games is in the seeds' part already."""
    deals = parts[0].shape[1]
    if deals < 2:
        return 0.0
    by_deal = np.sum([part.mean(axis=0) for part in parts], axis=0)
    noise = 0.0
    for part in parts:
        residuals = part - part.mean(axis=0) - part.mean(axis=1, keepdims=True) + part.mean()
        noise += np.square(residuals).sum() / ((len(part) - 1) * (deals - 1) * len(part))
    return float(max(by_deal.var(ddof=1) - noise, 0) / deals)


def _mann_whitney_variances(count: int, other_count: int) -> np.ndarray:
    """The variance of the share of pairs won, at each candidate chance.

    It is Hanley and McNeil's formula, with the mean of the two counts for each, so that the learners can change places.
    """
    chance = _CANDIDATE_CHANCES
    shared_runs = (count + other_count) / 2 - 1
    dependence = shared_runs * ((1 - chance) / (2 - chance) + chance / (1 + chance))
    variances: np.ndarray = chance * (1 - chance) * (1 + dependence) / (count * other_count)
    return variances
