"""The whole state of a Stable-Baselines3 model, as a checkpoint holds it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO

from solitaire_env import Game, GameBatch, InputError
from solitaire_env.game import state_of
from solitaire_training.run.folder import Checkpoint
from solitaire_training.sb3.masked_dqn import AppendMask, MaskedDQN, with_state_value
from solitaire_training.sb3.vec_env import restore_games

Model = MaskablePPO | MaskedDQN

_COUNTERS = ("num_timesteps", "_n_updates", "_n_calls", "_episode_num", "exploration_rate")


def weights_of(model: Model) -> dict[str, Any]:
    return {name: tensor.cpu().numpy().copy() for name, tensor in model.policy.state_dict().items()}


def set_weights(model: Model, arrays: Mapping[str, Any]) -> None:
    arrays = with_state_value(arrays)
    shapes = {name: tuple(tensor.shape) for name, tensor in model.policy.state_dict().items()}
    if shapes != {name: array.shape for name, array in arrays.items()}:
        raise InputError("Those weights are for another learner or observation. Give the ones that made them.")
    model.policy.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})


def snapshot(model: Model) -> Checkpoint:
    env: Any = model.env
    games = env.unwrapped.games
    episodes = state_of(games).episodes
    generator: Any = np.random.get_state()
    state: dict[str, Any] = {
        "counters": {name: getattr(model, name) for name in _COUNTERS if hasattr(model, name)},
        "numpy_random": [generator[0], generator[1].tolist(), *generator[2:]],
        "layouts": [game.layout() for game in games],
    }
    arrays = {f"weights/{name}": array for name, array in weights_of(model).items()}
    state["optimiser"] = _with_names(model.policy.optimizer.state_dict(), "optimiser", arrays)
    arrays |= {f"episodes/{field}": episodes[field] for field in episodes.dtype.names or ()}
    arrays["torch_random"] = torch.get_rng_state().numpy()
    if model.device.type == "cuda":
        arrays["cuda_random"] = torch.cuda.get_rng_state(model.device).numpy()
    return Checkpoint(state, arrays)


def restore(model: Model, checkpoint: Checkpoint) -> None:
    state = checkpoint.state
    optimiser = model.policy.optimizer
    set_weights(model, checkpoint.group("weights/"))
    optimiser.load_state_dict(optimiser.state_dict() | _optimiser_state(checkpoint))
    for name in state["counters"].keys() & _COUNTERS:
        setattr(model, name, state["counters"][name])

    env: Any = model.env
    env.reset()
    rules = env.unwrapped.games.rules
    games = GameBatch.of([Game.from_layout(rules, layout) for layout in state["layouts"]])
    observations = restore_games(env.unwrapped, games, checkpoint.group("episodes/"))
    model._last_obs = env.with_masks(observations) if isinstance(env, AppendMask) else observations
    model._last_episode_starts = checkpoint.arrays["episodes/steps"] == 0

    np.random.set_state(tuple(state["numpy_random"]))
    torch.set_rng_state(torch.from_numpy(checkpoint.arrays["torch_random"]))
    if model.device.type == "cuda" and "cuda_random" in checkpoint.arrays:
        torch.cuda.set_rng_state(torch.from_numpy(checkpoint.arrays["cuda_random"]), model.device)


def _with_names(value: Any, path: str, arrays: dict[str, Any]) -> Any:
    """As JSON, with each tensor moved to `arrays` and its name there left in its place."""
    if isinstance(value, torch.Tensor):
        arrays[path] = value.cpu().numpy()
        return path
    if isinstance(value, dict):
        return {str(key): _with_names(part, f"{path}/{key}", arrays) for key, part in value.items()}
    if isinstance(value, list):
        return [_with_names(part, f"{path}/{index}", arrays) for index, part in enumerate(value)]
    return value


def _with_tensors(value: Any, arrays: Mapping[str, Any]) -> Any:
    if isinstance(value, dict):
        return {int(key) if key.isdigit() else key: _with_tensors(part, arrays) for key, part in value.items()}
    if isinstance(value, list):
        return [_with_tensors(part, arrays) for part in value]
    return torch.from_numpy(arrays[value]) if isinstance(value, str) and value in arrays else value


def _optimiser_state(checkpoint: Checkpoint) -> Any:
    if "optimiser" in checkpoint.state:
        return _with_tensors(checkpoint.state["optimiser"], checkpoint.arrays)
    moments: dict[int, dict[str, torch.Tensor]] = {}  # up to 0.3.0 only Adam's were stored
    for key, array in checkpoint.group("optimiser/").items():
        index, name = key.split("/")
        moments.setdefault(int(index), {})[name] = torch.from_numpy(array)
    return {"state": moments}
