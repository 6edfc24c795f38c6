"""Checkpoints: all that a run needs to go on, as plain arrays and JSON in one .npz file."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from solitaire_agents.networks import MAX_WEIGHTS_BYTES, pack_arrays, unpack_arrays
from solitaire_env import InputError
from solitaire_env.formats import JsonFormat, read_limited, write_atomically
from solitaire_training.learning.runs import Run
from solitaire_training.parallel.progress import notify

_FORMAT = JsonFormat("checkpoint", 1)
_PATTERN = "checkpoint-*.npz"
_KEPT = 2  # so that one damaged file loses little


class Checkpoint(NamedTuple):
    state: dict[str, Any]
    arrays: dict[str, Any]

    def group(self, prefix: str) -> dict[str, Any]:
        """The arrays whose names start with the prefix, by the rest of their names."""
        return {name.removeprefix(prefix): array for name, array in self.arrays.items() if name.startswith(prefix)}


def checkpoints_in(folder: Path) -> list[Path]:
    """Newest first."""
    return sorted(folder.glob(_PATTERN), reverse=True)


def write_checkpoint(folder: Path, checkpoint: Checkpoint, run: Run) -> None:
    state = json.dumps(_FORMAT.stamped({"run": run.as_json(), **checkpoint.state})).encode()
    path = folder / _PATTERN.replace("*", f"{run.steps + run.practice_games:014d}")
    write_atomically(path, pack_arrays({"state": np.frombuffer(state, np.uint8), **checkpoint.arrays}))
    for old in checkpoints_in(folder)[_KEPT:]:
        old.unlink()


def read_checkpoint(folder: Path) -> Checkpoint | None:
    """The newest one that is whole, or None if none was ever written."""
    paths = checkpoints_in(folder)
    damaged = []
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
        raise InputError(
            f"Every checkpoint in {folder} is damaged. Restore one, or start a new run from the best weights "
            f"with --start-from {folder}."
        )
    return None
