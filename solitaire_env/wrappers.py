"""Put the action mask where other libraries look for it."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from solitaire_env.game.checks import one_of

__all__ = ["MaskInObservation"]

# The observation's key, the mask's key and the mask's type.
_CONVENTIONS: dict[str, tuple[str, str, Any]] = {
    "rllib": ("observations", "action_mask", np.float32),
    "torchrl": ("observation", "action_mask", np.int8),
    "tianshou": ("obs", "mask", np.bool_),
}


class MaskInObservation(gymnasium.Wrapper[dict[str, Any], Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Make each observation a dict of the flat observation and the mask.

    | library | observation | mask |
    | --- | --- | --- |
    | "rllib" | `observations` | `action_mask`, float32 |
    | "torchrl" | `observation` | `action_mask`, int8 |
    | "tianshou" | `obs` | `mask`, bool |
    """

    def __init__(self, env: gymnasium.Env[Any, Any], library: str) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, library=library)
        gymnasium.Wrapper.__init__(self, env)
        self._observation_key, self._mask_key, self._dtype = _CONVENTIONS[one_of("library", library, _CONVENTIONS)]
        assert isinstance(env.action_space, spaces.Discrete)
        size = int(env.action_space.n)
        mask_space = spaces.MultiBinary(size) if self._dtype is np.int8 else spaces.Box(0, 1, (size,), self._dtype)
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
