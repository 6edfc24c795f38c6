"""Agents that look ahead."""

from solitaire_agents.search.determinization import latin_reshuffles
from solitaire_agents.search.planner import Line, Planner, PlannerAgent, planning_for
from solitaire_agents.search.tree import (
    LOSS,
    NO_NODE,
    Tree,
    back_up,
    new_tree,
    parent_of,
    plan,
    position_of,
    principal_variation,
)
from solitaire_agents.search.trials import MOVES_TRIED, TRIAL, describe_trials, try_game

__all__ = [
    "LOSS",
    "MOVES_TRIED",
    "NO_NODE",
    "TRIAL",
    "Line",
    "Planner",
    "PlannerAgent",
    "Tree",
    "back_up",
    "describe_trials",
    "latin_reshuffles",
    "new_tree",
    "parent_of",
    "plan",
    "planning_for",
    "position_of",
    "principal_variation",
    "try_game",
]
