"""A vector env's `info`, in Gymnasium's form: an array for each key, and under `_key` the envs that gave it."""

from typing import Any

import numpy as np

from solitaire_env.engine.batched import Outputs
from solitaire_env.engine.episode import WON
from solitaire_env.engine.records import Integers
from solitaire_env.game.batch import ending_names

_PRESENCE_KEYS = ("_action_mask", "_is_success", "_illegal_action", "_ending", "_deal")


def _values(out: Outputs, numeric: bool) -> dict[str, Any]:
    return {
        "action_mask": out.masks,
        "is_success": out.endings == WON,
        "illegal_action": out.illegal,
        "ending": out.endings.astype(np.int64) if numeric else ending_names(out.endings),
        "deal": out.deals,
    }


def full_info(out: Outputs, numeric: bool) -> dict[str, Any]:
    info = _values(out, numeric)
    everywhere = np.empty(len(out.deals), np.bool_)
    everywhere.fill(True)
    for key in _PRESENCE_KEYS:
        info[key] = everywhere.copy()
    return info


def partial_info(out: Outputs, rows: Integers, numeric: bool) -> dict[str, Any]:
    """The info of some envs, with zeros or None for the others."""
    info = {}
    for key, values in _values(out, numeric).items():
        info[key] = np.full_like(values, None) if values.dtype == object else np.zeros_like(values)
        info[f"_{key}"] = np.zeros(len(values), np.bool_)
        info[key][rows] = values[rows]
        info[f"_{key}"][rows] = True
    return info


def final_info(out: Outputs, rows: Integers, numeric: bool) -> dict[str, Any]:
    """What SameStep adds about the episodes that have just ended."""
    observations = np.zeros_like(out.observations) if numeric else np.full(len(out.deals), None, object)
    for row in rows:
        observations[row] = out.observations[row].copy()
    ended = out.terminated | out.truncated
    info = partial_info(out, rows, numeric)
    return {"final_obs": observations, "_final_obs": ended, "final_info": info, "_final_info": ended.copy()}
