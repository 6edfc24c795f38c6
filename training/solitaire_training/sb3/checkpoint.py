"""The whole state of a Stable-Baselines3 learner, as a checkpoint holds it."""

from typing import Any

import numpy as np
import torch

from solitaire_env import Game, GameBatch
from solitaire_env.game import state_of
from solitaire_training.learning.checkpoints import Checkpoint
from solitaire_training.sb3.learners import Learner, set_weights, weights_of
from solitaire_training.sb3.masked_dqn import AppendMask
from solitaire_training.sb3.vec_env import restore_games

_COUNTERS = ("num_timesteps", "_n_updates", "_n_calls", "_episode_num", "exploration_rate")


def snapshot(learner: Learner) -> Checkpoint:
    env: Any = learner.env
    games = env.unwrapped.games
    episodes = state_of(games).episodes
    generator: Any = np.random.get_state()
    state = {
        "counters": {name: getattr(learner, name) for name in _COUNTERS if hasattr(learner, name)},
        "numpy_random": [generator[0], generator[1].tolist(), *generator[2:]],
        "layouts": [game.layout() for game in games],
    }
    arrays = {f"weights/{name}": array for name, array in weights_of(learner).items()}
    for index, moments in learner.policy.optimizer.state_dict()["state"].items():
        arrays |= {f"optimiser/{index}/{name}": tensor.cpu().numpy() for name, tensor in moments.items()}
    arrays |= {f"episodes/{field}": episodes[field] for field in episodes.dtype.names or ()}
    arrays["torch_random"] = torch.get_rng_state().numpy()
    if learner.device.type == "cuda":
        arrays["cuda_random"] = torch.cuda.get_rng_state(learner.device).numpy()
    return Checkpoint(state, arrays)


def restore(learner: Learner, checkpoint: Checkpoint) -> None:
    state = checkpoint.state
    optimiser = learner.policy.optimizer
    set_weights(learner, checkpoint.group("weights/"))
    moments: dict[int, dict[str, torch.Tensor]] = {}
    for key, array in checkpoint.group("optimiser/").items():
        index, name = key.split("/")
        moments.setdefault(int(index), {})[name] = torch.from_numpy(array)
    optimiser.load_state_dict({**optimiser.state_dict(), "state": moments})
    for name in state["counters"].keys() & _COUNTERS:
        setattr(learner, name, state["counters"][name])

    env: Any = learner.env
    env.reset()
    rules = env.unwrapped.games.rules
    games = GameBatch.of([Game.from_layout(rules, layout) for layout in state["layouts"]])
    observations = restore_games(env.unwrapped, games, checkpoint.group("episodes/"))
    learner._last_obs = env.with_masks(observations) if isinstance(env, AppendMask) else observations
    learner._last_episode_starts = checkpoint.arrays["episodes/steps"] == 0

    np.random.set_state(tuple(state["numpy_random"]))
    torch.set_rng_state(torch.from_numpy(checkpoint.arrays["torch_random"]))
    if learner.device.type == "cuda" and "cuda_random" in checkpoint.arrays:
        torch.cuda.set_rng_state(torch.from_numpy(checkpoint.arrays["cuda_random"]), learner.device)
