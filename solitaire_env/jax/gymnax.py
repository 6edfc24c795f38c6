"""The env behind gymnax's calling convention. It does not need gymnax."""

import importlib
import importlib.util
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from solitaire_env.errors import InputError
from solitaire_env.jax.env import Env, State


class Discrete(NamedTuple):
    n: int
    shape: tuple[int, ...] = ()
    dtype: Any = jnp.int32

    def sample(self, key: Array) -> Array:
        return jax.random.randint(key, self.shape, 0, self.n, self.dtype)


class Box(NamedTuple):
    low: float
    high: float
    shape: tuple[int, ...]
    dtype: Any = jnp.float32

    def sample(self, key: Array) -> Array:
        return jax.random.uniform(key, self.shape, self.dtype, self.low, self.high)


class GymnaxEnv:
    """An env that deals anew by itself when a game ends, for code written for gymnax, such as PureJaxRL's.

    The mask is `state.legal_action_mask`. A step's `info` has `action_mask` for the observation returned, and of the
    game just stepped `is_success`, `terminated`, `truncated`, `discount` and `final_observation`.

    Args:
        env: from `make`, which also sets the step limit. So `params` is always None.
        split_done: return `terminated, truncated` in place of `done`, as gymnax does from 1.0 on.
    """

    default_params = None

    def __init__(self, env: Env, *, split_done: bool = False) -> None:
        self._env = env
        self._split_done = split_done
        self.name = env.rules.name
        self.num_actions = env.num_actions

    def reset(self, key: Array, params: None = None) -> tuple[Array, State]:
        """`observation, state`"""
        _refuse(params)
        state = self._env.init(key)
        return state.observation, state

    def step(self, key: Array, state: State, action: ArrayLike, params: None = None) -> tuple[Any, ...]:
        """`observation, state, reward, done, info`"""
        _refuse(params)
        stepped = self._env.step(state, action)
        state = self._env.reset_if_ended(stepped, key)
        info = {
            "action_mask": state.legal_action_mask,
            "is_success": stepped.won,
            "terminated": stepped.terminated,
            "truncated": stepped.truncated,
            "discount": 1 - stepped.terminated.astype(jnp.float32),
            "final_observation": stepped.observation,
        }
        if self._split_done:
            return state.observation, state, stepped.reward, stepped.terminated, stepped.truncated, info
        return state.observation, state, stepped.reward, stepped.terminated | stepped.truncated, info

    def action_space(self, params: None = None) -> Any:
        return _space(Discrete)(self.num_actions)

    def observation_space(self, params: None = None) -> Any:
        return _space(Box)(-1.0, 1.0, self._env.observation_shape, jnp.float32)


def _space(kind: type) -> Any:
    """Gymnax's wrappers insist on its own classes, so those are used where it is installed."""
    if importlib.util.find_spec("gymnax") is None:
        return kind
    return getattr(importlib.import_module("gymnax.environments.spaces"), kind.__name__)


def _refuse(params: Any) -> None:
    if params is not None:
        raise InputError("This env has no params. Give its options to `make`, and pass env.default_params here.")
