"""How the planner and the search spend a budget, and the trained value network that they share."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from solitaire_agents.networks.nnue.network import value_network_from
from solitaire_agents.networks.weights import Arrays
from solitaire_agents.search.tree import MOST_LOGIT
from solitaire_env import InputError, Rules
from solitaire_env.engine import Records
from solitaire_env.game import brief, whole_number

MAX_PLANNER_BUDGET = 200_000  # a plan is one compiled call, which does not hear Ctrl-C
MAX_SEARCH_BUDGET = 10**8

# The planner's settings are a record, as compiled code reads them.
PLANNING = np.dtype(
    [
        ("budget", np.int64),  # positions to value
        ("patience", np.int64),  # positions to value before giving up, while no line makes progress
        ("margin", np.float64),  # stop once every open position is this far below the best leaf
        ("leaf_bonus", np.float64),  # by which an open position must beat the best leaf to be played for
        ("step_cost", np.float64),  # in the search's order, for each step from the root
        ("return_cost", np.float64),  # more for a step that takes a card off a foundation
        # The share of those costs that a leaf bears. Long lines would otherwise seek out the network's errors.
        ("leaf_cost", np.float64),
        ("progress_bonus", np.float64),  # for each card turned or played from the talon
    ]
)
_LEAST_PATIENCE = 200
_MOST_PATIENCE = 400_000


def planning_for(rules: Rules, budget: int, patience: int | None = None) -> Records:
    """An array of one `PLANNING` record. Margins, bonuses and costs are in logits."""
    passes_are_limited = rules.passes is not None
    plannings = np.zeros(1, PLANNING)
    plannings["budget"] = budget
    plannings["patience"] = patience or min(4 * budget + _LEAST_PATIENCE, _MOST_PATIENCE)
    plannings["margin"] = 2.0
    plannings["leaf_bonus"] = 0.7
    plannings["step_cost"] = 0.02 if passes_are_limited else 0.03
    plannings["return_cost"] = 0.1
    plannings["leaf_cost"] = 0.5 if passes_are_limited else 1.0
    plannings["progress_bonus"] = 0.02 if passes_are_limited else 0
    return plannings


@dataclass(frozen=True)
class SearchConfig:
    """How `search` spends its effort on one decision. A node is a position that the planner or the solver looks at."""

    budget: int = 12_000
    """The unit of effort. Time grows in proportion to it."""
    least_planner_budget: int = 70
    """No plan gets fewer nodes, however small the budget."""

    # While some of the stock is unseen, or passes are unlimited.
    most_candidates: int = 8
    """The planner's lines that are weighed."""
    candidate_range: float = 0.6
    """How far a candidate may be below the planner's choice, in logits."""
    full_effort_variance: float = 0.2
    """The variance of a game's outcome from which a decision gets its full effort. A surer game gets less."""

    # Unlimited passes: lookahead, with halving.
    lookahead_candidate_nodes: float = 0.36
    """Nodes to find the candidates, for each unit of the budget."""
    lookahead_nodes: int = 12
    """Nodes to weigh them, for each unit of the budget."""
    inner_budget_share: float = 0.001
    """The share of those nodes that one decision in a reshuffle gets."""
    most_inner_budget: int = 600
    """The most nodes that such a decision gets."""
    fewest_reshuffles: int = 3
    """A round that cannot afford this many is left out."""
    prior_rounds: float = 0.5
    """The rounds that the planner's own estimate of a line counts as."""

    # The first of limited passes: playouts, in a race. Each draw shows a card, so there are far more decisions.
    race_candidate_nodes: float = 0.08
    """Nodes to find the candidates, for each unit of the budget."""
    race_playouts: float = 0.06
    """Playouts of all lines together, for each unit of the budget."""
    race_tolerance: float = 0.65
    """The expected loss at which a line is dropped, at a budget of 1. It falls with the budget's square root."""
    reshuffles_in_a_heat: int = 12
    """The playouts of each line between two checks."""
    prior_playouts: int = 75
    """The playouts that the planner's own estimate of a line counts as."""

    # Later passes: playouts, with halving.
    late_nodes: int = 10
    """A decision's nodes, for each unit of the budget. The solver gets them all when no card is hidden."""
    late_planner_share: float = 0.03
    """The share of those nodes that the planner gets."""
    late_solver_share: float = 0.17
    """The share that each call of the solver gets."""
    late_playouts_share: float = 0.0006
    """The playouts of each line in the first round, as a share of the nodes."""
    fewest_late_playouts: int = 8
    """The least that this comes to."""
    late_leaves: int = 40
    """The planner's leaves that are read, to find lines that differ."""
    late_leaf_range: float = 1.5
    """How far such a leaf may be below the planner's choice, in logits."""
    late_planner_lines: int = 5
    """The most lines that come from the planner."""
    solver_calls: int = 6
    """The reshuffles that the solver tries to win, each for one more line."""
    solver_calls_at_dead_end: int = 16
    """The same, where the planner has no line."""
    sure_win_probability: float = 0.985
    """The planner's choice is played unweighed if its estimate is above this."""
    sure_playout_share: float = 0.96
    """It is also played if it wins this share of one round of playouts."""
    head_start: float = 0.07
    """The lead that the planner's choice starts with, as a share of the first round's playouts."""
    playout_growth: float = 1.5
    """The factor by which each line's playouts grow from one round to the next."""


_CALIBRATION_LIMIT = 20  # the shipped slopes are near 1, and the offsets near 0


class TrainedValues(NamedTuple):
    """A value network, with what was settled when it was trained."""

    networks: Records
    budget: int  # the planner's default
    slope: float = 1.0  # Platt scaling: the chance of winning is the sigmoid of `slope * logit + offset`
    offset: float = 0.0
    is_for_these_rules: bool = True

    @classmethod
    def read(cls, description: Mapping[str, Any], arrays: Arrays) -> "TrainedValues":
        slope, offset = _checked_calibration(description.get("calibration", [1, 0]))
        return cls(value_network_from(arrays), checked_budget(description["budget"]), slope, offset)

    def win_probability(self, logit: float) -> float:
        if abs(logit) > MOST_LOGIT:  # the search has seen the end
            return 1.0 if logit > 0 else 0.0
        return 1 / (1 + math.exp(-self.slope * logit - self.offset))


def checked_budget(budget: Any) -> int:
    return whole_number("budget", budget, 1, MAX_PLANNER_BUDGET)


def _checked_calibration(calibration: Any) -> tuple[float, float]:
    """A slope of 0 or less would make every chance alike, or turn their order round."""
    match calibration:
        case [int() | float() as slope, int() | float() as offset]:
            if 0 < slope <= _CALIBRATION_LIMIT and abs(offset) <= _CALIBRATION_LIMIT:
                return float(slope), float(offset)
    raise InputError(
        f"the calibration must be a slope above 0 and an offset, both within {_CALIBRATION_LIMIT} of 0, "
        f"not {brief(calibration)}"
    )
