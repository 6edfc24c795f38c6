"""95% intervals over deals."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Z = NormalDist().inv_cdf(0.975)


class Estimate(NamedTuple):
    """A share, or a difference of shares, with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.1%} [{100 * self.low:.1f}, {100 * self.high:.1f}]"

    def as_points(self) -> str:
        return f"{100 * self.value:+.1f} [{100 * self.low:+.1f}, {100 * self.high:+.1f}]"


def wilson(wins: int, games: int) -> Estimate:
    """Wilson's score interval, which stays sensible near 0% and 100%."""
    return score_interval(wins / games, games)


def score_interval(share: float, games: float) -> Estimate:
    centre = (share * games + Z**2 / 2) / (games + Z**2)
    reach = Z * math.sqrt(share * (1 - share) * games + Z**2 / 4) / (games + Z**2)
    low = centre - reach if share > 0 else 0.0
    high = centre + reach if share < 1 else 1.0
    return Estimate(share, low, high)


def paired_difference(won: NDArray[np.bool_], baseline_won: NDArray[np.bool_]) -> Estimate:
    """The difference in win rate on the same deals, with Agresti and Min's interval (half a game more a cell)."""
    better = int((won & ~baseline_won).sum())
    worse = int((baseline_won & ~won).sum())
    games = len(won)
    centre = (better - worse) / (games + 2)
    reach = Z * math.sqrt(better + worse + 1 - (better - worse) ** 2 / (games + 2)) / (games + 2)
    return Estimate((better - worse) / games, max(centre - reach, -1.0), min(centre + reach, 1.0))


def unpaired_difference(won: NDArray[np.bool_], others_won: NDArray[np.bool_]) -> Estimate:
    """The difference in win rate between two sets of deals, with Newcombe's interval built from Wilson's."""
    one = wilson(int(won.sum()), len(won))
    other = wilson(int(others_won.sum()), len(others_won))
    value = one.value - other.value
    below = math.hypot(one.value - one.low, other.high - other.value)
    above = math.hypot(one.high - one.value, other.value - other.low)
    return Estimate(value, value - below, value + above)


def mean_chance(chances: NDArray[np.float64]) -> Estimate:
    """Wilson's interval, for as many wins and losses as would scatter as little as these chances do."""
    mean = float(chances.mean())
    count = len(chances)
    variance = float(chances.var())
    variance_of_wins = mean * (1 - mean)
    if variance > 0:
        games_a_chance = min(variance_of_wins / variance, count)
    elif variance_of_wins > 0:
        games_a_chance = count
    else:
        games_a_chance = 1
    return score_interval(mean, count * games_a_chance)


def mean_difference(differences: NDArray[np.float64]) -> Estimate:
    """The normal interval, for paired chances."""
    mean = float(differences.mean())
    reach = Z * float(differences.std(ddof=1)) / math.sqrt(len(differences)) if len(differences) > 1 else 0.0
    return Estimate(mean, max(mean - reach, -1.0), min(mean + reach, 1.0))
