"""Intervals over seeds and deals cover as often as they say."""

import numpy as np
import pytest
from scipy import stats

from solitaire_training.evaluation.seeds import (
    across_seeds,
    chance_of_improvement,
    gap_between,
    interquartile_mean,
    mean_score,
    mean_win_rate,
    score_difference,
    scores_of,
)

TRIALS = 600
DEALS = 500
FLOOR = -0.3
CEILING = 1.5
SEEDS = pytest.mark.parametrize("seeds", [3, 5, 10])
SPREADS = pytest.mark.parametrize("spread", [0, 0.03, 0.2])  # of the seeds' skill
DEAL_SPREAD = 2  # so that most deals are won by every run or by none, as in the real games


def wins(rng, ease, skill, seeds, spread=0):
    """A run wins a deal if its skill, the deal's ease and its luck in that game add up to more than 0."""
    skills = skill + spread * rng.standard_normal((seeds, 1))
    return (skills + ease + rng.standard_normal((seeds, len(ease))) > 0).astype(float)


def true_rate(skill, spread=0):
    return stats.norm.cdf(skill / np.sqrt(1 + DEAL_SPREAD**2 + spread**2))


def true_score(skill, spread):
    return (true_rate(skill, spread) - true_rate(FLOOR)) / (true_rate(CEILING) - true_rate(FLOOR))


def coverage(estimate, truth, trials=TRIALS):
    """`estimate` is given a generator and the ease of new deals."""
    rng = np.random.default_rng(0)
    estimates = [estimate(rng, DEAL_SPREAD * rng.standard_normal(DEALS)) for _ in range(trials)]
    return np.mean([each.low <= truth <= each.high for each in estimates])


@SEEDS
@SPREADS
@pytest.mark.parametrize("skill", [0.5, -4])
@pytest.mark.slow
def test_a_win_rates_interval_covers(seeds, spread, skill):
    def estimate(rng, ease):
        return mean_win_rate(wins(rng, ease, skill, seeds, spread))

    assert 0.93 <= coverage(estimate, true_rate(skill, spread)) < 1


def test_an_interval_across_seeds_alone_would_not():
    assert coverage(lambda rng, ease: across_seeds(wins(rng, ease, 0.5, 5).mean(axis=1)), true_rate(0.5), 200) < 0.7


@SEEDS
@SPREADS
@pytest.mark.slow
def test_the_intervals_of_scores_cover_on_tasks_that_share_their_deals(seeds, spread):
    def scores(rng, ease, *skills):
        (floor,), (ceiling,) = wins(rng, ease, FLOOR, 1), wins(rng, ease, CEILING, 1)
        return [scores_of(wins(rng, ease, skill, seeds, spread), floor, ceiling) for skill in skills]

    def difference(rng, ease):
        one, other = scores(rng, ease, 1.2, 0)
        return score_difference([one], [other])

    low, high = true_score(0, spread), true_score(1.2, spread)
    assert 0.93 <= coverage(lambda *trial: mean_score(scores(*trial, 0, 1.2)), (low + high) / 2) < 1
    assert 0.93 <= coverage(difference, high - low) < 1


@SEEDS
@pytest.mark.slow
def test_a_net_gap_covers_0_for_a_learner_that_gains_nothing_from_its_pool(seeds):
    def gap(rng, ease):
        net = wins(rng, ease, 0.5, seeds, 0.1) - wins(rng, ease, 0.2, 3).mean(axis=0)
        return gap_between(net[:, :100], net[:, 100:])

    assert 0.93 <= coverage(gap, 0) < 1


@pytest.mark.slow
@SEEDS
@pytest.mark.parametrize(("tasks", "lead"), [(1, 0), (1, 1), (3, 0), (3, 2)])
def test_the_interval_of_a_chance_of_improvement_covers(seeds, tasks, lead):
    def chance(rng, _):
        ones, others = rng.normal(size=(2, tasks, seeds))
        return chance_of_improvement(ones + lead, others)

    assert coverage(chance, stats.norm.cdf(lead / np.sqrt(2))) >= 0.93


def test_a_learner_that_wins_every_time_is_told_from_an_equal_at_five_seeds():
    assert chance_of_improvement([[6, 7, 8, 9, 10]], [[1, 2, 3, 4, 5]]).low > 0.5


def test_the_values_agree_with_scipy():
    ones, others = np.random.default_rng(0).integers(10, size=(2, 3, 5)) / 10
    alike_deals, other_deals = (np.repeat(rates[..., None], 4, axis=2) for rates in (ones, others))
    welch = stats.ttest_ind(ones[0], others[0], equal_var=False).confidence_interval()
    assert interquartile_mean(alike_deals).value == pytest.approx(stats.trim_mean(ones.ravel(), 0.25))
    assert score_difference(alike_deals[:1], other_deals[:1])[1:] == pytest.approx(tuple(welch))
    alike_seeds = np.tile([1.0] * 3 + [0] * 7, (5, 1))
    assert mean_win_rate(alike_seeds)[1:] == pytest.approx(
        stats.binomtest(3, 10).proportion_ci(method="wilson"), abs=0.02
    )
    share_of_pairs = stats.mannwhitneyu(ones, others, axis=1).statistic.mean() / 25
    assert chance_of_improvement(ones, others).value == pytest.approx(share_of_pairs)


def test_nothing_is_claimed_from_two_seeds():
    two, three = np.eye(2, 4), np.eye(3, 4)
    assert {each.low for each in (mean_score([two]), mean_win_rate(two), gap_between(two, two))} == {None}
    assert score_difference([three], [two]) is chance_of_improvement([[3, 4, 5]], [[1, 2]]) is None
    assert str(mean_win_rate(two)) == "25.0%"
