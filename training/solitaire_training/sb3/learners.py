"""Build a learner from the settings, and move its weights to and from plain arrays."""

from collections.abc import Mapping
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecMonitor

from solitaire_agents.networks import CARD_NETWORK, MLP, MOVE_SCORER
from solitaire_env import InputError
from solitaire_training.learning.sb3_settings import (
    DQN_BUFFER_STEPS,
    DqnSettings,
    PpoCardsSettings,
    PpoMlpSettings,
    PpoScorerSettings,
    PpoSettings,
    Sb3Settings,
)
from solitaire_training.learning.settings import mixed_seed
from solitaire_training.sb3.card_policy import CardPolicy
from solitaire_training.sb3.masked_dqn import AppendMask, MaskedDQN, MaskedDQNPolicy, with_state_value
from solitaire_training.sb3.move_scorer import MoveScorerPolicy
from solitaire_training.sb3.vec_env import SolitaireVecEnv

Learner = MaskablePPO | MaskedDQN

_MLP_LAYERS = [128, 128]
_DQN_SETTINGS: dict[str, Any] = {
    "buffer_size": DQN_BUFFER_STEPS,
    "learning_starts": 20_000,
    "train_freq": 1,
    "n_steps": 5,
    "target_update_interval": 20_000,
    "exploration_fraction": 0.2,
    "exploration_final_eps": 0.02,
}
_DESCRIPTIONS: dict[str, dict[str, Any]] = {
    PpoScorerSettings.name: {"policy": MOVE_SCORER},
    PpoCardsSettings.name: {"policy": CARD_NETWORK},
    PpoMlpSettings.name: {
        "policy": MLP,
        "layers": ["mlp_extractor.policy_net.0", "mlp_extractor.policy_net.2", "action_net"],
        "activation": "tanh",
    },
    DqnSettings.name: {
        "policy": MLP,
        "layers": ["q_net.q_net.0", "q_net.q_net.2", "q_net.q_net.4"],
        "activation": "relu",
    },
}


def make_learner(settings: Sb3Settings, device: str) -> Learner:
    _check_device(device)
    options = settings.env_options | {"deals": settings.pool, "forced_moves": settings.forced_moves}
    env = VecMonitor(SolitaireVecEnv(settings.variant, settings.envs, **options))
    shared: dict[str, Any] = {
        "learning_rate": LinearSchedule(settings.learning_rate, 0.0, 1.0),
        "batch_size": settings.batch_size,
        "gamma": settings.gamma,
        "seed": mixed_seed(settings.seed),
        "device": device,
    }
    network: dict[str, Any] = {"net_arch": _MLP_LAYERS}
    if not isinstance(settings, PpoSettings):
        return MaskedDQN(MaskedDQNPolicy, AppendMask(env), policy_kwargs=network, **shared, **_DQN_SETTINGS)
    policies: dict[str, tuple[Any, dict[str, Any]]] = {
        PpoScorerSettings.name: (MoveScorerPolicy, {"variant": settings.variant, "moves": settings.moves}),
        PpoMlpSettings.name: ("MlpPolicy", network),
        PpoCardsSettings.name: (CardPolicy, {}),
    }
    policy, options = policies[settings.name]
    return MaskablePPO(
        policy,
        env,
        policy_kwargs=options,
        n_steps=settings.rollout,
        n_epochs=settings.epochs,
        gae_lambda=settings.gae_lambda,
        ent_coef=settings.entropy,
        **shared,
    )


def describe(settings: Sb3Settings) -> dict[str, Any]:
    """What an agent needs to know to play the weights."""
    return _DESCRIPTIONS[settings.name] | {"options": settings.env_options}


def weights_of(learner: Learner) -> dict[str, Any]:
    return {name: tensor.cpu().numpy().copy() for name, tensor in learner.policy.state_dict().items()}


def set_weights(learner: Learner, arrays: Mapping[str, Any]) -> None:
    arrays = with_state_value(arrays)
    shapes = {name: tuple(tensor.shape) for name, tensor in learner.policy.state_dict().items()}
    if shapes != {name: array.shape for name, array in arrays.items()}:
        raise InputError("Those weights are for another learner or observation. Give the ones that made them.")
    learner.policy.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})


def _check_device(device: str) -> None:
    try:
        if device != "auto":
            torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"torch cannot use the device {device!r}: {str(error).splitlines()[0]}. Try cpu.") from None
