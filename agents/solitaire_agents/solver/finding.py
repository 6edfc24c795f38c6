"""What a piece of the solver's work has found."""

from typing import NamedTuple

from solitaire_agents.solver.steps import Step

WINNABLE = "winnable"
UNWINNABLE = "unwinnable"
UNKNOWN = "unknown"


class Finding(NamedTuple):
    verdict: str
    steps: list[Step]  # for a win: up to where only runs are left
    nodes: int
