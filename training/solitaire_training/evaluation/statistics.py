"""95% intervals."""

import math
from collections.abc import Sequence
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
    centre = (wins + Z**2 / 2) / (games + Z**2)
    reach = Z * math.sqrt(wins * (games - wins) / games + Z**2 / 4) / (games + Z**2)
    return Estimate(wins / games, centre - reach if wins else 0.0, centre + reach if wins < games else 1.0)


def paired_difference(won: NDArray[np.bool_], baseline_won: NDArray[np.bool_]) -> Estimate:
    """The difference in win rate on the same deals, with Agresti and Min's interval (half a game more a cell)."""
    better, worse, games = int((won & ~baseline_won).sum()), int((baseline_won & ~won).sum()), len(won)
    centre = (better - worse) / (games + 2)
    reach = Z * math.sqrt(better + worse + 1 - (better - worse) ** 2 / (games + 2)) / (games + 2)
    return Estimate((better - worse) / games, max(centre - reach, -1.0), min(centre + reach, 1.0))


def unpaired_difference(won: NDArray[np.bool_], others_won: NDArray[np.bool_]) -> Estimate:
    """The difference in win rate between two sets of deals, with Newcombe's interval built from Wilson's."""
    one, other = (wilson(int(games.sum()), len(games)) for games in (won, others_won))
    value = one.value - other.value
    below, above = (
        math.hypot(one.value - one.low, other.high - other.value),
        math.hypot(one.high - one.value, other.value - other.low),
    )
    return Estimate(value, value - below, value + above)


def across_seeds(rates: Sequence[float]) -> Estimate:
    """The mean of win rates with Student's t interval. One seed says nothing of the spread, so it gives [0, 1]."""
    from scipy.stats import t

    mean = float(np.mean(rates))
    if len(rates) < 2:
        return Estimate(mean, 0.0, 1.0)
    reach = float(t.ppf(0.975, len(rates) - 1) * np.std(rates, ddof=1)) / math.sqrt(len(rates))
    return Estimate(mean, max(mean - reach, 0.0), min(mean + reach, 1.0))
