"""Agents that look ahead."""

from solitaire_agents.search.planner import planning_for
from solitaire_agents.search.playouts import count_wins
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
    "Tree",
    "back_up",
    "count_wins",
    "describe_trials",
    "new_tree",
    "parent_of",
    "plan",
    "planning_for",
    "position_of",
    "spell_line",
    "try_game",
]
