"""Agents that look ahead."""

from solitaire_agents.search.playouts import count_wins
from solitaire_agents.search.practice import MOVES_TRIED, TRIAL, describe_trials, try_game

__all__ = ["MOVES_TRIED", "TRIAL", "count_wins", "describe_trials", "try_game"]
