"""Find the scaling that an outside model's observations need, and notice when it has been lost."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from solitaire_env import InputError
from solitaire_env.game import brief

__all__ = ["scaling_of"]

_BOUND = 1  # of the size of every value in the env's observations
_SCALING_REMEDY = (
    "Give it as Policy(model, normalize=VecNormalize.load(path, env)), with the statistics saved in its training, "
    "or with normalize= a function that scales observations. If it needs none, say normalize=np.asarray."
)


def scaling_of(model: Any, normalize: Any) -> Any:
    """The `VecNormalize` or function that scales a model's observations, or None. A wrong one is refused or warned of.

    A saved Stable-Baselines3 model keeps neither its env nor the statistics of a `VecNormalize`, only traces of them.
    """
    if normalize is not None and not hasattr(normalize, "normalize_obs"):
        if not callable(normalize):
            raise InputError(f"normalize must be a VecNormalize or a function of observations, not {brief(normalize)}")
        return normalize
    if normalize is None and hasattr(model, "get_vec_normalize_env"):
        normalize = model.get_vec_normalize_env()
    was_scaled = _was_trained_scaled(model)
    if normalize is None or not getattr(normalize, "norm_obs", True):
        if was_scaled:
            raise InputError(
                f"The model was trained on scaled observations, and has lost the scaling. {_SCALING_REMEDY}"
            )
        if was_scaled is None and normalize is None and _may_have_been_scaled(model):
            _warn("The model was trained under VecNormalize or another scaling wrapper, and has lost it")
    elif getattr(model, "num_timesteps", 0) > 0:
        _check_statistics(model, normalize, was_scaled)
    return normalize


def _check_statistics(model: Any, normalize: Any, was_scaled: bool | None) -> None:
    """Check that a `VecNormalize` can be the one that a model was trained under."""
    statistics = getattr(normalize, "obs_rms", None)
    if statistics is None:
        return
    seen = min(each.count for each in _parts(statistics))
    if seen < 1:  # it scales nothing
        if was_scaled or (was_scaled is None and _met_vec_normalize(model) is not False):
            raise InputError(f"The model has a new VecNormalize, which has lost the scaling. {_SCALING_REMEDY}")
    elif _met_vec_normalize(model) is False and not was_scaled:
        _warn("The model was trained without VecNormalize, and is given observations that one has scaled")
    elif not _was_last_trained_under(model, normalize) and seen < model.num_timesteps / 2:
        _warn(
            f"The model was trained for {model.num_timesteps:,} steps, and its VecNormalize has seen only {seen:,.0f}, "
            "so that may not be the scaling of its training"
        )


def _was_trained_scaled(model: Any) -> bool | None:
    """As the last observation of its training shows. Loading a model onto an env wipes that, which gives None."""
    last_seen = getattr(model, "_last_obs", None)
    if last_seen is None:
        return None
    return any(np.abs(np.asarray(part, np.float32)).max() > _BOUND for part in _env_observations(last_seen))


def _met_vec_normalize(model: Any) -> bool | None:
    """Whether it was trained under one, if only for its rewards. An off-policy model does not tell."""
    if hasattr(model, "replay_buffer"):
        return None
    return getattr(model, "_last_original_obs", None) is not None


def _may_have_been_scaled(model: Any) -> bool:
    """Gymnasium's scaling wrappers leave their trace in the bounds of the observation space."""
    if not getattr(model, "num_timesteps", 0):
        return False
    space = getattr(model, "observation_space", None)
    boxes = _env_observations(space.spaces if isinstance(space, spaces.Dict) else space)
    has_other_bounds = any(
        isinstance(box, spaces.Box) and ((box.low != -_BOUND).any() or (box.high != _BOUND).any()) for box in boxes
    )
    return has_other_bounds or bool(_met_vec_normalize(model))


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


def _warn(problem: str) -> None:
    warnings.warn(f"{problem}. Its win rate may be far from the truth. {_SCALING_REMEDY}", stacklevel=2)
