"""Stable-Baselines3's DQN, made to respect the action mask.

The mask rides at the end of the observation, so the replay buffer keeps it and the target's maximum is masked too.
"""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import DQN
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import nn

_EXCLUDED = -1e8


class AppendMask(VecEnvWrapper):
    def __init__(self, venv: VecEnv) -> None:
        observations: Any = venv.observation_space
        actions: Any = venv.action_space
        super().__init__(venv, spaces.Box(-1, 1, (math.prod(observations.shape) + int(actions.n),), np.float32))

    def reset(self) -> Any:
        return self.with_masks(self.venv.reset())

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        for row in np.flatnonzero(dones):
            info = infos[row]
            info["terminal_observation"] = np.hstack([info["terminal_observation"].ravel(), info["action_mask"]])
        return self.with_masks(observations), rewards, dones, infos

    def with_masks(self, observations: Any) -> Any:
        return np.hstack([observations.reshape(self.num_envs, -1), self.venv.env_method("action_masks")])


class _DropMask(BaseFeaturesExtractor):
    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return observations[:, : self.features_dim]


class _MaskedQNetwork(QNetwork):
    """Dueling (Wang et al., 2016): one output values the position, and the others only say how each action differs.

    Moves differ by about a hundredth of a position's value. Were each action's output to learn that value by itself,
    from the few positions that allow the action, its error would decide the choice.
    """

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.state_value = nn.Linear(self.net_arch[-1], 1)
        for layer in (self.state_value, self.q_net[-1]):
            for parameter in layer.parameters():
                nn.init.zeros_(parameter)

    def forward(self, obs: Any) -> torch.Tensor:
        hidden = self.q_net[:-1](obs[:, : self.features_dim])
        allowed = obs[:, self.features_dim :]
        advantages = self.q_net[-1](hidden)
        mean_advantage = (advantages * allowed).sum(1, keepdim=True) / allowed.sum(1, keepdim=True).clamp(min=1)
        values: torch.Tensor = self.state_value(hidden) + advantages - mean_advantage
        return values.masked_fill(allowed == 0, _EXCLUDED)


class MaskedDQNPolicy(DQNPolicy):
    def make_q_net(self) -> QNetwork:
        observations: Any = self.observation_space
        actions: Any = self.action_space
        extractor = _DropMask(observations, observations.shape[0] - int(actions.n))
        return _MaskedQNetwork(**self._update_features_extractor(self.net_args, extractor)).to(self.device)


class MaskedDQN(DQN):
    """For an env wrapped in `AppendMask`, with `MaskedDQNPolicy`."""

    def _sample_action(self, learning_starts: int, action_noise: Any = None, n_envs: int = 1) -> tuple[Any, Any]:
        observations: Any = self._last_obs
        masks = observations[:, self.q_net.features_dim :]
        at_random = (masks * (1 + np.random.random(masks.shape))).argmax(axis=1)
        epsilon = 1 if self.num_timesteps < learning_starts else self.exploration_rate
        exploring = np.random.random(n_envs) < epsilon
        actions = np.where(exploring, at_random, self.policy.predict(observations, deterministic=True)[0])
        return actions, actions

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        # A resumed run starts with an empty buffer, and would overfit its first few steps.
        assert self.replay_buffer is not None
        if self.replay_buffer.size() * self.n_envs >= self.learning_starts:
            super().train(gradient_steps, batch_size)


def with_state_value(arrays: Mapping[str, Any]) -> dict[str, Any]:
    """The weights of 0.1.0 have no such output. The mean of their others stands in, and changes no choice."""
    last_layers = [name for name in arrays if re.fullmatch(r"q_net(_target)?\.q_net\.4\.\w+", name)]
    means = {name.replace("q_net.4", "state_value"): arrays[name].mean(axis=0, keepdims=True) for name in last_layers}
    return means | dict(arrays)
