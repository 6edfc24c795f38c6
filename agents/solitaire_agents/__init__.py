"""Agents and a solver for solitaire-env. None of them needs torch."""

from solitaire_agents.agent import Agent
from solitaire_agents.following import forbid, prefer
from solitaire_agents.loading import AGENTS, load
from solitaire_agents.policy import Policy
from solitaire_agents.solver.solution import Solution, solve

__all__ = ["AGENTS", "Agent", "Policy", "Solution", "forbid", "load", "prefer", "solve"]
