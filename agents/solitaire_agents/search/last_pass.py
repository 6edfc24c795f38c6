"""Decisions for a stock that is known, but cannot be turned at will.

A line may then run through dozens of draws, further than the value network can judge. So lines come from the solver
as well as from the planner, and playouts judge them.
"""

import numpy as np

from solitaire_agents.lines import padded
from solitaire_agents.players.compiled import CompiledAgent
from solitaire_agents.search.foresight import Foresight, Line
from solitaire_agents.search.playouts import count_wins
from solitaire_env.engine import DRAW, Integers, PackedMove, Records

# Shares of a decision's nodes: for the planner, for each solve, and as playouts of each line in the first round.
_PLANNING, _SOLVING, _PLAYING_OUT = 0.03, 0.25, 0.001
_LEAST_PLANNING, _FEWEST_PLAYOUTS, _PLAYOUTS_IN_A_CALL = 70, 8, 200
_LEAVES_READ, _LEAF_RANGE, _PLANNERS_LINES = 40, 1.5, 5
_SOLVES, _SOLVES_AT_A_DEAD_END = 6, 16
_SURE_CHANCE, _SURE_PLAYOUTS = 0.985, 0.96
_HEAD_START, _GROWTH = 0.07, 1.5  # the planner's choice gets the first, as a share of a round's playouts


class LastPass:
    """One decision."""

    def __init__(
        self, foresight: Foresight, guide: CompiledAgent, positions: Records, nodes: int, chance: np.random.Generator
    ) -> None:
        self._foresight, self._guide, self._positions, self._chance = foresight, guide, positions, chance
        self._nodes, self._playouts = nodes, max(round(nodes * _PLAYING_OUT), _FEWEST_PLAYOUTS)

    def best_line(self) -> list[PackedMove]:
        budget = max(round(self._nodes * _PLANNING), _LEAST_PLANNING)
        planned = self._foresight.lines(self._positions, budget, _LEAVES_READ, _LEAF_RANGE)
        if planned and self._is_sure(planned[0]):
            return planned[0].moves
        lines = _unlike_each_other(planned)[:_PLANNERS_LINES]
        for seed in self._chance.integers(2**63, size=_SOLVES if planned else _SOLVES_AT_A_DEAD_END).tolist():
            opening = self._foresight.opening_of_a_win(self._positions, round(self._nodes * _SOLVING), seed)
            if opening and opening not in lines:
                lines.append(opening)
        return self._halve(lines, _HEAD_START * bool(planned))

    def warm_up(self) -> None:
        self._wins([[DRAW]], 1)

    def _is_sure(self, line: Line) -> bool:
        return line.chance > _SURE_CHANCE or bool(
            self._wins([line.moves], self._playouts)[0] >= _SURE_PLAYOUTS * self._playouts
        )

    def _halve(self, lines: list[list[PackedMove]], head_start: float) -> list[PackedMove]:
        totals, count = np.zeros(len(lines)), self._playouts
        totals[:1] = head_start * count
        while len(lines) > 1:
            totals += self._wins(lines, count)
            kept = np.argsort(-totals, kind="stable")[: (len(lines) + 1) // 2]
            lines, totals, count = [lines[index] for index in kept], totals[kept], round(count * _GROWTH)
        return lines[0] if lines else []

    def _wins(self, lines: list[list[PackedMove]], count: int) -> Integers:
        wins, guide = np.zeros(len(lines), np.int64), self._guide
        for done in range(0, count, _PLAYOUTS_IN_A_CALL):  # compiled code does not hear Ctrl-C
            seed, size = np.uint64(self._chance.integers(2**63)), min(_PLAYOUTS_IN_A_CALL, count - done)
            count_wins(guide.players, guide.setups, self._positions, padded(lines), seed, size, wins)
        return wins


def _unlike_each_other(lines: list[Line]) -> list[list[PackedMove]]:
    """The best line for each column turned and each state of the talon."""
    by_kind: dict[tuple[bytes, ...], list[PackedMove]] = {}
    for line in lines:
        kind = tuple(line.reached[field].tobytes() for field in ("face_down", "talon_size", "waste_size"))
        by_kind.setdefault(kind, line.moves)
    return list(by_kind.values())
