"""Decisions for a stock that is known, but cannot be turned at will.

A line may then run through dozens of draws, further than the value network can judge. So lines come from the solver
as well as from the planner, and playouts judge them.
"""

import numpy as np

from solitaire_agents.search.planner import Line, Planner
from solitaire_agents.search.selection import Playoff
from solitaire_env.engine import PackedMove, Records

# Shares of a decision's nodes: for the planner, for each solve, and as playouts of each line in the first round.
_PLANNING, _SOLVING, _PLAYING_OUT = 0.03, 0.17, 0.0006
_LEAST_PLANNING, _FEWEST_PLAYOUTS = 70, 8
_LEAVES_READ, _LEAF_RANGE, _PLANNERS_LINES = 40, 1.5, 5
_SOLVES, _SOLVES_AT_A_DEAD_END = 6, 16
_SURE_CHANCE, _SURE_PLAYOUTS = 0.985, 0.96
_HEAD_START = 0.07  # for the planner's choice


class LastPass:
    """One decision."""

    def __init__(
        self, planner: Planner, playoff: Playoff, positions: Records, nodes: int, chance: np.random.Generator
    ) -> None:
        self._planner, self._playoff, self._positions, self._chance = planner, playoff, positions, chance
        self._nodes, self._playouts = nodes, max(round(nodes * _PLAYING_OUT), _FEWEST_PLAYOUTS)

    def best_line(self) -> list[PackedMove]:
        budget = max(round(self._nodes * _PLANNING), _LEAST_PLANNING)
        planned = self._planner.best_lines(self._positions, budget, _LEAVES_READ, _LEAF_RANGE)
        if planned and self._is_sure(planned[0]):
            return planned[0].moves
        lines = _unlike_each_other(planned)[:_PLANNERS_LINES]
        for seed in self._chance.integers(2**63, size=_SOLVES if planned else _SOLVES_AT_A_DEAD_END).tolist():
            opening = self._planner.opening_of_a_win(self._positions, round(self._nodes * _SOLVING), seed)
            if opening and opening not in lines:
                lines.append(opening)
        return self._playoff.halve(lines, self._playouts, _HEAD_START * bool(planned))

    def _is_sure(self, line: Line) -> bool:
        return line.chance > _SURE_CHANCE or bool(
            self._playoff.wins([line.moves], self._playouts).mean() >= _SURE_PLAYOUTS
        )


def _unlike_each_other(lines: list[Line]) -> list[list[PackedMove]]:
    """The best line for each column turned and each state of the talon."""
    by_kind: dict[tuple[bytes, ...], list[PackedMove]] = {}
    for line in lines:
        kind = tuple(line.reached[field].tobytes() for field in ("face_down", "talon_size", "waste_size"))
        by_kind.setdefault(kind, line.moves)
    return list(by_kind.values())
