"""Players that look one move ahead: random, greedy and the heuristic."""

from solitaire_agents.players.built_in import BuiltInAgent, CompiledAgent, considered_moves, picks_from_stock
from solitaire_agents.players.entries import BASELINE
from solitaire_agents.players.heuristic import (
    HABITS,
    HEURISTIC,
    best_stock_option,
    heuristic_agent,
    save_heuristic,
    shipped_heuristic,
)

__all__ = [
    "BASELINE",
    "HABITS",
    "HEURISTIC",
    "BuiltInAgent",
    "CompiledAgent",
    "best_stock_option",
    "considered_moves",
    "heuristic_agent",
    "picks_from_stock",
    "save_heuristic",
    "shipped_heuristic",
]
