"""Whether a game has any way on, by any legal move. No answer rests on an unseen card."""

from typing import NamedTuple, cast

import numpy as np

from solitaire_agents import load, solve
from solitaire_agents.search import PlannerAgent
from solitaire_agents.solver import UNKNOWN, UNWINNABLE, WINNABLE
from solitaire_env import Game, Move
from solitaire_env.game import positions_of
from solitaire_training.coach.judges import SOLVER_NODES, unpacked
from solitaire_training.coach.lines import DRAW, hides_nothing, unseen_in_stock, without_detours

OPEN, LOST = "open", "lost"
_SEARCH_BUDGET = 50_000


class WayOn(NamedTuple):
    """What `way_on` found.

    Attributes:
        verdict: "winnable" or "lost", which are proved; "open" if a new card can be shown; or "unknown".
        moves: that win, or that show the card.
    """

    verdict: str
    moves: list[Move]


def way_on(game: Game) -> WayOn:
    """Look for a win where nothing is hidden, and otherwise for a line that shows a new card."""
    if hides_nothing(game):
        solution = solve(game, nodes=SOLVER_NODES)
        verdicts = {WINNABLE: WINNABLE, UNWINNABLE: LOST, UNKNOWN: UNKNOWN}
        return WayOn(verdicts[solution.verdict], solution.moves)
    if unseen_in_stock(game):
        return WayOn(OPEN, [DRAW])

    planner = cast("PlannerAgent", load("planner", game.rules, moves="all")).planner
    positions = positions_of(game)
    # The planner's own choice may stop short of a card. The line after it never does.
    for line in planner.best_lines(positions, _SEARCH_BUDGET, 2):
        if planner.is_about_to_turn(planner.afterstate(positions, line.moves)):
            return WayOn(OPEN, without_detours(game, unpacked(line.moves)))
    any_order = planner.unseen_cards(positions)[np.newaxis]
    searched = planner.look_ahead(planner.afterstate(positions, []), any_order, 1, _SEARCH_BUDGET).nodes
    # A search that finds no card ends early only when it has run out of positions.
    return WayOn(LOST if searched < _SEARCH_BUDGET else UNKNOWN, [])
