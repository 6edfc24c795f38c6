"""The base of policies that score only the moves of each position, and not every action id."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from solitaire_env import InputError

EXCLUDED = -1e8
# What Stable-Baselines3's own policies take to shape their networks.
NETWORK_OPTIONS = frozenset(
    {
        "net_arch",
        "activation_fn",
        "ortho_init",
        "features_extractor_class",
        "features_extractor_kwargs",
        "share_features_extractor",
    }
)


class PolicyOutput(NamedTuple):
    """Row i lists the moves of observation i, padded to the longest list."""

    log_probabilities: Tensor
    actions: Tensor
    values: Tensor


class MoveLists:
    """Moves that come row after row, with `counts` in each."""

    def __init__(self, counts: Tensor) -> None:
        self.row = torch.repeat_interleave(counts)
        self.place = torch.arange(len(self.row), device=counts.device) - (counts.cumsum(0) - counts)[self.row]
        self._shape = (len(counts), max(int(counts.max()), 1))

    def padded(self, values: Tensor, filler: float) -> Tensor:
        return values.new_full(self._shape, filler).index_put((self.row, self.place), values)


class ListedMovePolicy(MaskableActorCriticPolicy, ABC):
    @abstractmethod
    def _policy_output(self, observations: Any, masks: Any = None) -> PolicyOutput: ...

    @property
    def _action_count(self) -> int:
        space: Any = self.action_space
        return int(space.n)

    def _refuse_network_options(self, lr_schedule: Schedule, options: Mapping[str, Any]) -> None:
        asked = sorted(name for name in options.keys() & NETWORK_OPTIONS if options[name] is not None)
        if asked and lr_schedule is not self._dummy_schedule:  # a file from `policy.save` lists every default
            raise InputError(
                f"{type(self).__name__} has fixed layers, and cannot honour {', '.join(asked)}. "
                "Leave that out of policy_kwargs, or use 'MlpPolicy'."
            )

    def _refuse_tracing(self) -> None:
        jit: Any = torch.jit
        if jit.is_tracing() or getattr(torch.compiler, "is_exporting", bool)():  # older torches lack the second
            raise InputError(
                f"{type(self).__name__} lists moves outside torch, so a trace or an export would ignore its input. "
                "Keep it with model.save, or train an 'MlpPolicy' to export."
            )

    def _make_optimizer(self, lr_schedule: Schedule) -> None:
        optimizer_class: Any = self.optimizer_class
        self.optimizer = optimizer_class(self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs)

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_probabilities, actions, values = self._policy_output(obs, action_masks)
        picks = log_probabilities.argmax(1, keepdim=True) if deterministic else log_probabilities.exp().multinomial(1)
        return actions.gather(1, picks).squeeze(1), values, log_probabilities.gather(1, picks).squeeze(1)

    def evaluate_actions(self, obs: Tensor, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        log_probabilities, listed, values = self._policy_output(obs, action_masks)
        found, picks = (listed == actions.reshape(-1, 1)).byte().max(1, keepdim=True)
        entropy = -(log_probabilities.exp() * log_probabilities).sum(1)
        return values, log_probabilities.gather(1, picks).masked_fill(found == 0, EXCLUDED).squeeze(1), entropy

    def predict_values(self, obs: Any) -> Tensor:
        return self._policy_output(obs).values

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        log_probabilities, actions, _ = self._policy_output(obs, action_masks)
        logits = log_probabilities.new_full((len(actions), self._action_count), EXCLUDED)
        return self.action_dist.proba_distribution(logits.scatter_reduce(1, actions, log_probabilities, "amax"))
