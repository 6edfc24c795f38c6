"""Checkpoints: all that a run needs to go on, as plain arrays and JSON in one .npz file."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from solitaire_agents._weights import MAX_WEIGHTS_BYTES, pack_arrays, unpack_arrays
from solitaire_env._batch import Batch
from solitaire_env._files import JsonFormat, read_limited, write_atomically
from solitaire_training._progress import notify
from solitaire_training.sb3._learners import Learner, set_weights, weights_of
from solitaire_training.sb3._masked_dqn import AppendMask

_FORMAT = JsonFormat("checkpoint", 1)
_PATTERN = "checkpoint-*.npz"
_KEPT = 2  # so that one damaged file loses little
_COUNTERS = ("num_timesteps", "_n_updates", "_n_calls", "_episode_num", "exploration_rate")


class Checkpoint(NamedTuple):
    state: dict[str, Any]
    arrays: dict[str, Any]

    def group(self, prefix: str) -> dict[str, Any]:
        return {name.removeprefix(prefix): array for name, array in self.arrays.items() if name.startswith(prefix)}


def checkpoints_in(folder: Path) -> list[Path]:
    """Newest first."""
    return sorted(folder.glob(_PATTERN), reverse=True)


def _batch_of(learner: Learner) -> Batch:
    env: Any = learner.env
    batch: Batch = env.unwrapped._batch
    return batch


def write_checkpoint(folder: Path, learner: Learner, run: dict[str, Any]) -> None:
    batch = _batch_of(learner)
    generator: Any = np.random.get_state()
    state = {
        "run": run,
        "counters": {name: getattr(learner, name) for name in _COUNTERS if hasattr(learner, name)},
        "numpy_random": [generator[0], generator[1].tolist(), *generator[2:]],
        "layouts": [batch.game(row).layout() for row in range(batch.size)],
    }
    arrays = {"state": np.frombuffer(json.dumps(_FORMAT.stamped(state)).encode(), np.uint8)}
    arrays |= {f"weights/{name}": array for name, array in weights_of(learner).items()}
    for index, moments in learner.policy.optimizer.state_dict()["state"].items():
        arrays |= {f"optimiser/{index}/{name}": tensor.cpu().numpy() for name, tensor in moments.items()}
    arrays |= {f"episodes/{field}": batch.episodes[field] for field in batch.episodes.dtype.names or ()}
    arrays["torch_random"] = torch.get_rng_state().numpy()
    if learner.device.type == "cuda":
        arrays["cuda_random"] = torch.cuda.get_rng_state(learner.device).numpy()
    order = learner.num_timesteps + run["practice_games"]
    write_atomically(folder / _PATTERN.replace("*", f"{order:014d}"), pack_arrays(arrays))
    for old in checkpoints_in(folder)[_KEPT:]:
        old.unlink()


def read_checkpoint(folder: Path) -> Checkpoint | None:
    """The newest one that is whole, or None if none was ever written."""
    paths, damaged = checkpoints_in(folder), []
    for path in paths:
        try:
            arrays = unpack_arrays(read_limited(path, MAX_WEIGHTS_BYTES))
            text = arrays.pop("state").tobytes()
        except (ValueError, KeyError):
            damaged.append(path)
            continue
        checkpoint = Checkpoint(_FORMAT.parse(text, path), arrays)
        for newer in damaged:
            notify(f"{newer} is damaged. It is set aside, and {path.name} is used.")
            newer.replace(newer.with_suffix(".damaged"))
        return checkpoint
    if paths:
        raise ValueError(
            f"Every checkpoint in {folder} is damaged. Restore one, or start a new run from the best weights "
            f"with --start-from {folder}."
        )
    return None


def restore(learner: Learner, checkpoint: Checkpoint) -> None:
    state, batch, optimiser = checkpoint.state, _batch_of(learner), learner.policy.optimizer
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
    observations = batch.reset(batch.every_row, None, None, state["layouts"]).observations
    for field, values in checkpoint.group("episodes/").items():
        batch.episodes[field] = values
    env.unwrapped._masks = None
    learner._last_obs = env.with_masks(observations) if isinstance(env, AppendMask) else observations
    learner._last_episode_starts = batch.episodes["steps"] == 0

    np.random.set_state(tuple(state["numpy_random"]))
    torch.set_rng_state(torch.from_numpy(checkpoint.arrays["torch_random"]))
    if learner.device.type == "cuda" and "cuda_random" in checkpoint.arrays:
        torch.cuda.set_rng_state(torch.from_numpy(checkpoint.arrays["cuda_random"]), learner.device)
