"""The env behind gymnax's calling convention. It does not need gymnax."""

import dataclasses
import importlib
import importlib.util
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from solitaire_env.engine import DRAW_ACTION
from solitaire_env.engine.episode import PLAYING, STEP_LIMIT
from solitaire_env.errors import InputError, brief
from solitaire_env.jax.env import Env, State, with_own_buffers, without_step_limit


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


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class EnvParams:
    max_steps_in_episode: int

    def replace(self, **changes: Any) -> "EnvParams":
        return dataclasses.replace(self, **changes)


class GymnaxEnv:
    """An env that deals anew by itself when a game ends, for code written for gymnax, such as PureJaxRL's.

    The mask is `state.legal_action_mask`. A step's `info` has `action_mask` for the observation returned, and of the
    game just stepped `is_success`, `terminated`, `truncated`, `discount` and `final_observation`.

    A deal with no move at all has `draw` in its mask, and its first step loses it. So no mask is ever empty.

    Args:
        env: from `make`. Its step limit becomes `default_params.max_steps_in_episode`.
        split_done: return `terminated, truncated` in place of `done`, as gymnax does from 1.0 on.
    """

    def __init__(self, env: Env, *, split_done: bool = False) -> None:
        self._env, step_limit = without_step_limit(env)
        self._split_done = split_done
        self.default_params = EnvParams(step_limit)
        self.name = env.rules.name
        self.num_actions = env.num_actions

    def reset(self, key: Array, params: EnvParams | None = None) -> tuple[Array, State]:
        """`observation, state`"""
        self._step_limit(params)
        state = _with_a_move(self._env.init(key))
        return jnp.copy(state.observation), state

    def step(self, key: Array, state: State, action: ArrayLike, params: EnvParams | None = None) -> tuple[Any, ...]:
        """`observation, state, reward, done, info`"""
        stepped = self._env.step(state, action)
        is_cut_off = (stepped.ending == PLAYING) & (stepped.steps >= self._step_limit(params))
        stepped = stepped._replace(ending=jnp.where(is_cut_off, STEP_LIMIT, stepped.ending))
        state = _with_a_move(self._env.reset_if_ended(stepped, key))
        observation, mask = with_own_buffers((state.observation, state.legal_action_mask))
        info = {
            "action_mask": mask,
            "is_success": stepped.won,
            "terminated": stepped.terminated,
            "truncated": stepped.truncated,
            "discount": 1 - stepped.terminated.astype(jnp.float32),
            "final_observation": stepped.observation,
        }
        if self._split_done:
            return observation, state, stepped.reward, stepped.terminated, stepped.truncated, info
        return observation, state, stepped.reward, stepped.terminated | stepped.truncated, info

    def action_space(self, params: EnvParams | None = None) -> Any:
        return _space(Discrete)(self.num_actions)

    def observation_space(self, params: EnvParams | None = None) -> Any:
        return _space(Box)(-1.0, 1.0, self._env.observation_shape, jnp.float32)

    def _step_limit(self, params: Any) -> Any:
        params = self.default_params if params is None else params
        if not hasattr(params, "max_steps_in_episode"):
            raise InputError(f"Give env.default_params, or what its `replace` returns, not {brief(params)}")
        return params.max_steps_in_episode


def _space(kind: type) -> Any:
    """Gymnax's wrappers insist on its own classes, so those are used where it is installed."""
    if importlib.util.find_spec("gymnax") is None:
        return kind
    return getattr(importlib.import_module("gymnax.environments.spaces"), kind.__name__)


def _with_a_move(state: State) -> State:
    mask = state.legal_action_mask
    return state._replace(legal_action_mask=mask.at[DRAW_ACTION].set(mask[DRAW_ACTION] | ~mask.any()))
