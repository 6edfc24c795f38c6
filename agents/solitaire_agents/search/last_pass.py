"""Decisions for a stock that is known, but cannot be turned at will.

A line may then run through dozens of draws, further than the value network can judge. So lines come from the solver
as well as from the planner, and playouts judge them.
"""

import os

import numpy as np

from solitaire_agents.lines import padded
from solitaire_agents.players.compiled import CompiledAgent
from solitaire_agents.search.foresight import Foresight
from solitaire_agents.search.playouts import MAX_CANDIDATES, count_wins
from solitaire_env.engine import Integers, PackedMove, Records

_P = dict(lines=4, solves=4, solver=0.15, sure=0.985, play=2.0, head=0.09, first=40, safe=0.96, judge=0, plan=0.03)
_P.update(eval("dict(" + os.environ.get("P", "") + ")"))


def decide_in_last_pass(
    foresight: Foresight, guide: CompiledAgent, positions: Records, nodes: int, chance: np.random.Generator
) -> list[PackedMove]:
    planned = foresight.lines(positions, max(round(nodes * _P["plan"]), 70), 40, 1.5)
    if planned and planned[0].chance > _P["sure"]:
        return planned[0].moves

    def wins_of(lines: list[list[PackedMove]], count: int) -> Integers:
        wins = np.zeros(len(lines), np.int64)
        if _P["judge"]:
            from solitaire_agents.search.foresight import latin_reshuffles

            wins = np.zeros(len(lines))
            for r in latin_reshuffles(foresight.unseen(positions), count, chance):
                wins += [
                    foresight.outlook(foresight.after(positions, l), r, 100, _P["judge"]).chances.sum() for l in lines
                ]
            return wins
        count_wins(
            guide.players, guide.setups, positions, padded(lines), np.uint64(chance.integers(2**63)), count, wins
        )
        return wins

    if planned and wins_of([planned[0].moves], _P["first"])[0] >= _P["safe"] * _P["first"]:
        return planned[0].moves
    by_kind = {}
    for line in planned:
        kind = tuple(line.reached[field].tobytes() for field in ("face_down", "talon_size", "waste_size"))
        by_kind.setdefault(kind, line.moves)
    lines = list(by_kind.values())[: _P["lines"]]
    for _ in range(_P["solves"] * (1 if planned else 3)):
        opening = foresight.opening_of_a_win(positions, round(nodes * _P["solver"]), int(chance.integers(2**63)))
        if opening and opening not in lines:
            lines.append(opening)
    lines, count = lines[:MAX_CANDIDATES], _P["first"]
    totals = np.zeros(len(lines))
    totals[: bool(planned)] = _P["head"] * count
    while len(lines) > 1:
        totals += wins_of(lines, count)
        kept = np.argsort(-totals, kind="stable")[: (len(lines) + 1) // 2]
        lines, totals, count = [lines[index] for index in kept], totals[kept], round(count * 1.5)
    return lines[0] if lines else []
