"""Give an outside model the inputs and the scaling that it was trained on, or say why that cannot be done."""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from solitaire_env import VARIANTS, InputError
from solitaire_env.engine import Floats
from solitaire_env.families import spaces_of
from solitaire_env.game import ACTION_KINDS, OBSERVATION_LEVELS, AnyRules, brief


class _Spaces(NamedTuple):
    """The env's spaces under some options."""

    observation: str
    stock: str
    actions: str
    shape: tuple[int, ...]
    action_count: int

    @classmethod
    def of(cls, rules: AnyRules, observation: str, stock: str, actions: str) -> "_Spaces":
        shape, count = spaces_of(rules, observation=observation, stock=stock, actions=actions)
        return cls(observation, stock, actions, shape, count)

    def __str__(self) -> str:
        text = f"observation={self.observation!r}, stock={self.stock!r}"
        return text if self.actions == "places" else f"{text}, actions={self.actions!r}"


class InputMaker:
    """Turns a batch's observations and masks into a model's inputs: flattened, put in a dict and scaled, as it needs.

    `normalize` is what `scaling_of` gave. A user's function gets the plain observations, and may make a dict itself.
    """

    def __init__(self, model: Any, normalize: Any, rules: AnyRules, options: Mapping[str, Any]) -> None:
        ours = _Spaces.of(rules, options["observation"], options["stock"], options["actions"])
        self._normalize = normalize
        self._space: Any = getattr(model, "observation_space", None)
        self._observation_key: str | None = None
        self._mask_key: str | None = None
        shape = getattr(self._space, "shape", None)
        is_users_function = normalize is not None and not hasattr(normalize, "normalize_obs")
        if isinstance(self._space, spaces.Dict | spaces.Tuple) and not is_users_function:
            self._observation_key, self._mask_key = _dict_keys(self._space)
            shape = _part_shape(self._space, self._observation_key)
        _check_fit(shape, getattr(getattr(model, "action_space", None), "n", None), ours, rules)
        if self._mask_key is not None and _part_shape(self._space, self._mask_key) != (ours.action_count,):
            raise _dict_error(self._space)
        self._shape = shape or ours.shape

    def __call__(self, observations: Floats, masks: Any) -> Any:
        observations = observations.reshape(len(observations), *self._shape)
        if self._observation_key is None:
            return self._scale(observations)
        inputs = {self._observation_key: observations}
        if self._mask_key is not None:
            inputs[self._mask_key] = masks.astype(self._space[self._mask_key].dtype)
        return self._scale(inputs)

    def _scale(self, inputs: Any) -> Any:
        if self._normalize is None:
            return inputs
        return getattr(self._normalize, "normalize_obs", self._normalize)(inputs)


def _dict_keys(space: Any) -> tuple[str, str | None]:
    """The keys of the observation and of the mask, as `MaskInObservation` would give them."""
    keys = list(space.spaces) if isinstance(space, spaces.Dict) else []
    masks = [key for key in keys if "mask" in key.lower()]
    others = [key for key in keys if key not in masks]
    if len(others) != 1 or len(masks) > 1 or not isinstance(space[others[0]], spaces.Box):
        raise _dict_error(space)
    return others[0], masks[0] if masks else None


def _part_shape(space: Any, key: str) -> Any:
    return space[key].shape


def _dict_error(space: Any) -> InputError:
    parts = f"the keys {', '.join(space.spaces)}" if isinstance(space, spaces.Dict) else f"{len(space)} parts"
    return InputError(
        f"The model takes {type(space).__name__} observations with {parts}, which a wrapper made. Only a Dict of the "
        "env's observation and its mask can be made again. Give a function of (observation, mask) that builds the rest."
    )


def _check_fit(shape: tuple[int, ...] | None, count: int | None, ours: _Spaces, rules: AnyRules) -> None:
    if _fits(shape, count, ours):
        return
    raise InputError(
        f"The model has observations of shape {shape} and {count} actions, which are not those of {rules.name} with "
        f"{ours}. {_cause_of_misfit(shape, count, ours, rules)}"
    )


def _fits(shape: tuple[int, ...] | None, count: int | None, env: _Spaces) -> bool:
    flattened = (math.prod(env.shape),)
    return shape in (None, env.shape, flattened) and count in (None, env.action_count)


def _cause_of_misfit(shape: tuple[int, ...] | None, count: int | None, ours: _Spaces, rules: AnyRules) -> str:
    choices = list(_every_choice(rules, ours))
    for env in choices:
        if _fits(shape, count, env):
            return f"Pass the options that it was trained with: {env}."
    same_actions = [env for env in choices if count in (None, env.action_count)]
    for env in same_actions:
        frames = _stacked_frames(shape, env.shape)
        if frames:
            return (
                f"It was trained on {frames} stacked frames of {env}, and is given one at a time. Wrap it in an object "
                "whose predict keeps the earlier frames in the state that it returns, or train with observation='full'."
            )
    for variant in VARIANTS.values():
        if any(_fits(shape, count, env) for env in _every_choice(variant, ours)):
            return f"It was trained on another game, such as {variant.name}."
    if same_actions:
        return (
            "Its actions fit, so a wrapper may have changed its observations. "
            "Give a function of (observation, mask) that makes the same change and calls the model."
        )
    return "No option makes them fit, so it was trained on another game, or under a wrapper that changed its actions."


def _every_choice(rules: AnyRules, first: _Spaces) -> Iterator[_Spaces]:
    """The spaces under each choice of options that the rules allow, those most like `first` first."""
    levels = (first.observation, *OBSERVATION_LEVELS)
    for observation, stock, actions in itertools.product(levels, (first.stock, "draw", "direct"), ACTION_KINDS):
        try:
            yield _Spaces.of(rules, observation, stock, actions)
        except InputError:
            continue


def _stacked_frames(shape: tuple[int, ...] | None, frame: tuple[int, ...]) -> int | None:
    """How many frames a shape holds, on a new axis or end to end, if it is such a stack."""
    if not shape:
        return None
    frames = math.prod(shape) // math.prod(frame)
    stacks = [
        (frames, *frame),
        (frames, math.prod(frame)),
        (frames * math.prod(frame),),
        (frames * frame[0], *frame[1:]),
        (*frame[:-1], frames * frame[-1]),
    ]
    return frames if shape in stacks else None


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
