"""Agents and a solver for solitaire-env. None of them needs torch."""

from solitaire_agents._agent import Agent
from solitaire_agents._load import AGENTS, load
from solitaire_agents._solve import Solution, solve

__all__ = ["AGENTS", "Agent", "Solution", "load", "solve"]
