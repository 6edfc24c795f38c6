"""Intervals across seeds cover as often as they say."""

import numpy as np
import pytest
from scipy import stats

from solitaire_training.evaluation.seeds import (
    chance_of_improvement,
    interquartile_mean,
    mean_score,
    mean_win_rate,
    score_difference,
)

TRIALS = 1500
SEEDS = pytest.mark.parametrize("seeds", [3, 5, 10])


def coverage(estimates, truth):
    return np.mean([each.low <= truth <= each.high for each in estimates])


@SEEDS
@pytest.mark.parametrize("estimate", [mean_win_rate, lambda rates: interquartile_mean([rates])])
@pytest.mark.slow
def test_one_tasks_interval_covers_and_is_as_wide_as_students(seeds, estimate):
    trials = np.random.default_rng(seeds).normal(0.5, 0.03, (TRIALS, seeds))
    estimates = [estimate(rates) for rates in trials.tolist()]
    low, high = stats.t.interval(0.95, seeds - 1, trials.mean(axis=1), stats.sem(trials, axis=1))
    assert coverage(estimates, 0.5) >= 0.93
    assert np.mean([each.high - each.low for each in estimates]) == pytest.approx(np.mean(high - low), rel=0.02)


@pytest.mark.slow
@SEEDS
@pytest.mark.parametrize("spreads", [[0.05] * 4, [0.01, 0.02, 0.05, 0.1]])
def test_the_interval_across_tasks_covers(seeds, spreads):
    centres = np.array([[0.1], [0.4], [0.5], [1.0]])
    trials = np.random.default_rng(seeds).normal(centres, np.array(spreads)[:, None], (TRIALS, 4, seeds))
    assert 0.93 <= coverage([mean_score(scores) for scores in trials.tolist()], 0.5) <= 0.98


@pytest.mark.slow
@SEEDS
@pytest.mark.parametrize(("tasks", "lead"), [(1, 0), (1, 1), (3, 0), (3, 2)])
def test_the_intervals_between_two_learners_cover(seeds, tasks, lead):
    ones, others = np.random.default_rng(seeds).normal(size=(2, TRIALS // 2, tasks, seeds))
    trials = list(zip((ones + lead).tolist(), others.tolist(), strict=True))
    chances = [chance_of_improvement(*trial) for trial in trials]
    assert coverage(chances, stats.norm.cdf(lead / np.sqrt(2))) >= 0.93
    assert all(each.low < each.high for each in chances)
    assert coverage([score_difference(*trial) for trial in trials], lead) >= 0.93


def test_a_learner_that_wins_every_time_is_told_from_an_equal_at_five_seeds():
    assert chance_of_improvement([[6, 7, 8, 9, 10]], [[1, 2, 3, 4, 5]]).low > 0.5


def test_the_values_agree_with_scipy():
    ones, others = np.random.default_rng(0).integers(10, size=(2, 3, 5)) / 10
    welch = stats.ttest_ind(ones[0], others[0], equal_var=False).confidence_interval()
    assert interquartile_mean(ones).value == pytest.approx(stats.trim_mean(ones.ravel(), 0.25))
    assert score_difference(ones[:1], others[:1])[1:] == pytest.approx(tuple(welch))
    share_of_pairs = stats.mannwhitneyu(ones, others, axis=1).statistic.mean() / 25
    assert chance_of_improvement(ones, others).value == pytest.approx(share_of_pairs)


def test_there_is_no_interval_from_two_seeds_or_from_equal_ones():
    two, three = [[0.1, 0.2]], [[0.3, 0.4, 0.5]]
    estimates = [mean_score(two), score_difference(three, two), chance_of_improvement(three, two)]
    assert {each.low for each in [*estimates, mean_win_rate([0.1] * 5)]} == {None}
    assert str(mean_win_rate(two[0])) == "15.0%"
