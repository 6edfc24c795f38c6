"""The solver, which sees every card. docs/proofs.md has the proofs."""

from solitaire_agents.solver.nodes import is_as_good_as_won
from solitaire_agents.solver.solution import DEFAULT_MEMORY_MB, check_limits, check_method, verdict_of
from solitaire_agents.solver.steps import UNKNOWN, UNWINNABLE, WINNABLE

__all__ = [
    "DEFAULT_MEMORY_MB",
    "UNKNOWN",
    "UNWINNABLE",
    "WINNABLE",
    "check_limits",
    "check_method",
    "is_as_good_as_won",
    "verdict_of",
]
