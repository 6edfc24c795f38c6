"""Put the action mask where other libraries look for it."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from solitaire_env.errors import InputError
from solitaire_env.game.checks import brief, one_of

__all__ = ["MaskInObservation"]

# The observation's key, the mask's key and the mask's type.
_CONVENTIONS: dict[str, tuple[str, str, Any]] = {
    "rllib": ("observations", "action_mask", np.float32),
    "torchrl": ("observation", "action_mask", np.int8),
    "tianshou": ("obs", "mask", np.bool_),
}


class MaskInObservation(gymnasium.Wrapper[dict[str, Any], Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Make each observation a dict of the flat observation and the mask. Given a vector env, it is a vector wrapper.

    | library | observation | mask |
    | --- | --- | --- |
    | "rllib" | `observations` | `action_mask`, float32 |
    | "torchrl" | `observation` | `action_mask`, int8 |
    | "tianshou" | `obs` | `mask`, bool |
    """

    def __new__(cls, env: Any = None, library: Any = None, *args: Any, **kwargs: Any) -> Any:
        """The defaults are for unpickling, and the further arguments for a subclass."""
        if isinstance(env, VectorEnv):
            return _VectorMaskInObservation(env, library, *args, **kwargs)
        return super().__new__(cls)

    def __init__(self, env: Any, library: str) -> None:
        if not isinstance(env, gymnasium.Env):
            raise InputError(f"MaskInObservation wraps what gymnasium.make or make_vec returns, not {brief(env)}")
        gymnasium.utils.RecordConstructorArgs.__init__(self, library=library)
        gymnasium.Wrapper.__init__(self, env)
        self._observation_key, self._mask_key, self._dtype = _CONVENTIONS[one_of("library", library, _CONVENTIONS)]
        mask_space = _mask_space(env.action_space, self._dtype)
        self.observation_space = spaces.Dict({self._observation_key: env.observation_space, self._mask_key: mask_space})

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._joined(observation, info), info

    def step(self, action: Any) -> tuple[dict[str, Any], Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._joined(observation, info), reward, terminated, truncated, info

    def _joined(self, observation: Any, info: dict[str, Any]) -> dict[str, Any]:
        return {self._observation_key: observation, self._mask_key: info["action_mask"].astype(self._dtype)}


class _VectorMaskInObservation(VectorWrapper):
    def __init__(self, env: VectorEnv[Any, Any, Any], library: str) -> None:
        super().__init__(env)
        self._observation_key, self._mask_key, self._dtype = _CONVENTIONS[one_of("library", library, _CONVENTIONS)]
        self.autoreset_mode = env.metadata["autoreset_mode"]  # TorchRL looks for it on the outermost wrapper
        mask_space = _mask_space(env.single_action_space, self._dtype)
        self.single_observation_space = spaces.Dict(self._joined(env.single_observation_space, mask_space))
        self.observation_space = spaces.Dict(self._joined(env.observation_space, batch_space(mask_space, env.num_envs)))
        self._library = library
        self._masks: Any = 0

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=options)
        # After a reset of some envs, the info has no masks for the others.
        self._masks = np.where(info["_action_mask"][:, None], info["action_mask"], self._masks)
        return self._joined(observations, self._masks.astype(self._dtype)), info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        self._masks = info["action_mask"].copy()
        if "final_obs" in info:
            info = info | {"final_obs": self._final(info["final_obs"], info["final_info"]["action_mask"])}
        return self._joined(observations, self._masks.astype(self._dtype)), rewards, terminated, truncated, info

    def _final(self, observations: Any, masks: Any) -> Any:
        if observations.dtype != object:  # info="numeric"
            if self._library == "torchrl":  # it cannot read a dict here, and takes the mask from final_info
                return observations
            return self._joined(observations, masks.astype(self._dtype))
        pairs = zip(observations, masks.astype(self._dtype), strict=True)
        return np.array([None if each is None else self._joined(each, mask) for each, mask in pairs], object)

    def _joined(self, observation: Any, mask: Any) -> dict[str, Any]:
        return {self._observation_key: observation, self._mask_key: mask}


def _mask_space(actions: spaces.Space[Any], dtype: Any) -> spaces.Space[Any]:
    if not isinstance(actions, spaces.Discrete):
        raise InputError(
            f"A mask needs the env's own Discrete actions, not {actions}. Wrap the env before they change."
        )
    return spaces.MultiBinary(int(actions.n)) if dtype is np.int8 else spaces.Box(0, 1, (int(actions.n),), dtype)
