"""Find the scaling that an outside model's observations need, and notice when it has been lost."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from solitaire_env import InputError
from solitaire_env.game import brief

_BOUND = 1  # of the size of every value in the env's observations
_ONLY_NEGATIVE = -1 / 8  # the value of a colour or a suit
_SCALING_REMEDY = (
    "Give it as Policy(model, normalize=VecNormalize.load(path, env)), with the statistics saved in its training, "
    "or with normalize= a function that scales observations. If it needs none, say normalize=np.asarray."
)


def scaling_of(model: Any, normalize: Any) -> Any:
    """The `VecNormalize` or function that scales a model's observations, or None. A wrong one is refused.

    A saved Stable-Baselines3 model keeps neither its env nor the statistics of a `VecNormalize`, only traces of them.
    """
    if normalize is not None and not hasattr(normalize, "normalize_obs"):
        if not callable(normalize):
            raise InputError(f"normalize must be a VecNormalize or a function of observations, not {brief(normalize)}")
        return normalize
    if normalize is None and hasattr(model, "get_vec_normalize_env"):
        normalize = model.get_vec_normalize_env()
    is_trained = getattr(model, "num_timesteps", 0) > 0
    is_bare_policy = hasattr(model, "features_extractor_class")
    fault = _fault_of_scaling(model, normalize) if is_trained or is_bare_policy else None
    if fault:
        raise InputError(f"The model {fault}. {_SCALING_REMEDY}")
    return normalize


def _fault_of_scaling(model: Any, normalize: Any) -> str | None:
    was_scaled = _was_trained_scaled(model)
    is_scaled = normalize is not None and getattr(normalize, "norm_obs", True)
    if not is_scaled and (was_scaled or _has_other_bounds(model)):
        return "was trained on scaled observations, and has lost the scaling"
    if normalize is None:
        has_lost_it = was_scaled is None and _met_vec_normalize(model)
        return "was trained under VecNormalize, and has lost it" if has_lost_it else None
    statistics = getattr(normalize, "obs_rms" if is_scaled else "ret_rms", None)
    if statistics is None or _was_last_trained_under(model, normalize):
        return None
    seen = min(each.count for each in _parts(statistics))
    if was_scaled is False or (not was_scaled and _met_vec_normalize(model) is False):
        return "was trained on plain observations, and is given scaled ones" if is_scaled and seen >= 1 else None
    if seen < 1:
        return "has a new VecNormalize, which has lost the scaling"
    steps = getattr(model, "num_timesteps", 0)
    if seen < steps / 2:
        return f"was trained for {steps:,} steps, and its VecNormalize has seen only {seen:,.0f}"
    return None


def _was_trained_scaled(model: Any) -> bool | None:
    """As the last observation of its training shows. Loading a model onto an env wipes that, which gives None."""
    last_seen = getattr(model, "_last_obs", None)
    if last_seen is None:
        return None
    parts = [np.asarray(part, np.float32) for part in _env_observations(last_seen)]
    return any(part.max() > _BOUND or (part[part < 0] != _ONLY_NEGATIVE).any() for part in parts)


def _met_vec_normalize(model: Any) -> bool | None:
    """Whether it was trained under one, if only for its rewards. An off-policy model or a bare policy does not tell."""
    if hasattr(model, "replay_buffer") or not hasattr(model, "num_timesteps"):
        return None
    return getattr(model, "_last_original_obs", None) is not None


def _has_other_bounds(model: Any) -> bool:
    """Gymnasium's scaling wrappers leave their trace in the bounds of the observation space."""
    space = getattr(model, "observation_space", None)
    boxes = _env_observations(space.spaces if isinstance(space, spaces.Dict) else space)
    boxes = [box for box in boxes if isinstance(box, spaces.Box)]
    return any((box.low != -_BOUND).any() or (box.high != _BOUND).any() for box in boxes)


def _was_last_trained_under(model: Any, normalize: Any) -> bool:
    has_kept_env = getattr(model, "_last_obs", None) is not None and hasattr(model, "get_vec_normalize_env")
    return has_kept_env and model.get_vec_normalize_env() is normalize


def _parts(value: Any) -> list[Any]:
    return list(value.values()) if isinstance(value, Mapping) else [value]


def _env_observations(value: Any) -> list[Any]:
    """The value itself, or the parts of a dict other than the mask."""
    if isinstance(value, Mapping):
        return [part for key, part in value.items() if "mask" not in key.lower()]
    return [value]
