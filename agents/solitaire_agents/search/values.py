"""A trained value network, with its calibration and its default budget."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from solitaire_agents.networks.nnue.network import value_network_from
from solitaire_agents.networks.weights import Arrays
from solitaire_agents.search.config import MAX_PLANNER_BUDGET
from solitaire_agents.search.tree import MOST_LOGIT
from solitaire_env import InputError
from solitaire_env.engine import Records
from solitaire_env.game import brief, whole_number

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
