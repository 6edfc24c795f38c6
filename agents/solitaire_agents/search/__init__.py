"""Agents that look ahead."""

from solitaire_agents.search.foresight import Foresight, Line, latin_reshuffles
from solitaire_agents.search.planner import PlannerAgent, planning_for
from solitaire_agents.search.practice import MOVES_TRIED, TRIAL, describe_trials, try_game
from solitaire_agents.search.tree import (
    LOSS,
    NO_NODE,
    Tree,
    back_up,
    new_tree,
    parent_of,
    plan,
    position_of,
    spell_line,
)

__all__ = [
    "LOSS",
    "MOVES_TRIED",
    "NO_NODE",
    "TRIAL",
    "Foresight",
    "Line",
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
    "spell_line",
    "try_game",
]
