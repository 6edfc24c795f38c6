"""The solver, which sees every card. docs/solver.md has the proofs."""

from solitaire_agents.solver.finding import UNKNOWN, UNWINNABLE, WINNABLE
from solitaire_agents.solver.nodes import is_as_good_as_won
from solitaire_agents.solver.solution import DEFAULT_MEMORY_MB, check_limits, check_method, verdict_of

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
