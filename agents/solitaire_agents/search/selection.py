"""Choose among lines by a guide's playouts. All lines meet the same reshuffles of the unseen cards."""

import math
from statistics import NormalDist

import numpy as np

from solitaire_agents.lines import padded
from solitaire_agents.players.compiled import CompiledAgent
from solitaire_agents.search.planner import Line
from solitaire_agents.search.playouts import play_lines_out
from solitaire_env.engine import Integers, PackedMove, Records

_RESHUFFLES_IN_A_CALL = 200  # compiled code does not hear Ctrl-C
_GROWTH = 1.5  # of the reshuffles, from one round of halving to the next
_RESHUFFLES_IN_A_HEAT = 12
_FIRST_SIGHT = 75  # the playouts that the planner's own view of a line counts as
_NORMAL = NormalDist()


class Playoff:
    """For one position."""

    def __init__(self, guide: CompiledAgent, positions: Records, chance: np.random.Generator) -> None:
        self._guide, self._positions, self._chance = guide, positions, chance

    def wins(self, lines: list[list[PackedMove]], reshuffles: int) -> Integers:
        """Ones and zeros, with a row for each reshuffle and a column for each line."""
        wins, guide = np.zeros((reshuffles, len(lines)), np.int64), self._guide
        for done in range(0, reshuffles, _RESHUFFLES_IN_A_CALL):
            seed, rows = np.uint64(self._chance.integers(2**63)), wins[done : done + _RESHUFFLES_IN_A_CALL]
            play_lines_out(guide.players, guide.setups, self._positions, padded(lines), seed, rows)
        return wins

    def halve(self, lines: list[list[PackedMove]], reshuffles: int, head_start: float) -> list[PackedMove]:
        """Drop the worse half in each round. The first line has a head start, as a share of the first round."""
        totals = np.zeros(len(lines))
        totals[:1] = head_start * reshuffles
        while len(lines) > 1:
            totals += self.wins(lines, reshuffles).sum(axis=0)
            kept = np.argsort(-totals, kind="stable")[: (len(lines) + 1) // 2]
            lines, totals, reshuffles = [lines[index] for index in kept], totals[kept], round(reshuffles * _GROWTH)
        return lines[0] if lines else []

    def race(self, lines: list[Line], playouts: int, tolerance: float) -> Line:
        """Play heats. Drop a line once the expected loss in doing so is within the tolerance."""
        totals = _FIRST_SIGHT * np.array([line.chance for line in lines])
        both_won, count = np.zeros((len(lines), len(lines)), np.int64), 0  # for each pair of lines
        running = list(range(len(lines)))
        while len(running) > 1 and (playouts := playouts - _RESHUFFLES_IN_A_HEAT * len(running)) >= 0:
            wins = self.wins([lines[index].moves for index in running], _RESHUFFLES_IN_A_HEAT)
            totals[running] += wins.sum(axis=0)
            both_won[np.ix_(running, running)] += wins.T @ wins
            count += _RESHUFFLES_IN_A_HEAT
            best, *rivals = sorted(running, key=lambda index: -totals[index])
            differed = both_won.diagonal() + both_won[best, best] - 2 * both_won[best]
            running = [best] + [
                rival for rival in rivals if _regret(totals[best] - totals[rival], differed[rival], count) > tolerance
            ]
        return lines[running[0]]


def _regret(lead: float, differed: int, count: int) -> float:
    """The expected loss in dropping a line that is `lead` wins behind, and ended otherwise in `differed` of `count`."""
    weight, variance = count + _FIRST_SIGHT, (differed + 1) / (count + 2)
    gap, error = lead / weight, math.sqrt(variance / weight)
    return error * _NORMAL.pdf(gap / error) - gap * _NORMAL.cdf(-gap / error)
