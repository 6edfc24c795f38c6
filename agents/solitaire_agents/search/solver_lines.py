"""Lines that come from the solver. It sees every card, so it is given a reshuffle, or a position that hides none."""

import math

import numpy as np

from solitaire_agents.maxims.narrowing import is_untouched
from solitaire_agents.search.planner import Line, Planner
from solitaire_agents.solver.shortening import winning_moves
from solitaire_agents.solver.steps import WINNABLE
from solitaire_agents.solver.strategy import search
from solitaire_env.engine import PackedMove, Records
from solitaire_env.game import game_holding, plain_moves, positions_of

_SOLVER_MEMORY = 64 * 10**6


def solved_win(planner: Planner, positions: Records, nodes: int) -> list[PackedMove]:
    """The moves of a win that keeps to the planner's maxims. Empty if the solver finds none."""
    finding = search(planner.setups, positions, nodes, math.inf, _SOLVER_MEMORY)
    if finding.verdict != WINNABLE:
        return []
    moves = winning_moves(planner.setups, positions, finding.steps, math.inf)
    if len(planner.maxims) and not is_untouched(planner.maxims, planner.setups, positions, np.array(moves, np.int64)):
        return []
    return moves


def opening_of_a_win(planner: Planner, positions: Records, nodes: int, seed: int) -> Line | None:
    """The solver's win in one reshuffle, up to the first card that it turns."""
    sample = game_holding(planner.rules, positions, None).resample(seed)
    unseen_at_first = len(planner.unseen_cards(positions))
    opening = []
    for move in solved_win(planner, positions_of(sample), nodes):
        opening.append(move)
        for plain_move in plain_moves(move):
            sample.play(plain_move)
        if len(planner.unseen_cards(positions_of(sample))) < unseen_at_first:
            break
    return Line(opening, planner.afterstate(positions, opening)) if opening else None
