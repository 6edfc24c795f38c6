"""Agents that look ahead.

The planner (`planner`, `best_first`, `tree`, `afterstates`) finds lines up to the next unseen card. `search`
(`decision`) weighs them in reshuffles (`playouts`), with one of the `evaluators`.
"""

from solitaire_agents.search.agent import PlannerAgent
from solitaire_agents.search.best_first import plan, position_of, principal_variation
from solitaire_agents.search.calibration import CALIBRATION_GAMES, calibrated
from solitaire_agents.search.config import planning_for
from solitaire_agents.search.evaluators import LookaheadEvaluator
from solitaire_agents.search.planner import Line, Planner
from solitaire_agents.search.tree import LOSS, NO_NODE, Tree, back_up, new_tree, parent_of
from solitaire_agents.search.trials import MOVES_TRIED, TRIAL, describe_trials, try_game

__all__ = [
    "CALIBRATION_GAMES",
    "LOSS",
    "MOVES_TRIED",
    "NO_NODE",
    "TRIAL",
    "Line",
    "LookaheadEvaluator",
    "Planner",
    "PlannerAgent",
    "Tree",
    "back_up",
    "calibrated",
    "describe_trials",
    "new_tree",
    "parent_of",
    "plan",
    "planning_for",
    "position_of",
    "principal_variation",
    "try_game",
]
