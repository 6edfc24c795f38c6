"""The files of a training run. A checkpoint holds all of the run, so the others can be made again from it."""

import contextlib
import json
import re
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from solitaire_agents.networks import MAX_WEIGHTS_BYTES, POLICY_FILE, pack_arrays, unpack_arrays, weights_files
from solitaire_env import InputError
from solitaire_env.formats import Folder, JsonFormat, read_limited, write_atomically
from solitaire_training.parallel.progress import notify

RUN_FILE = "run.json"
CPU_FILE = ".cpu-seconds"
RUN_FORMAT = JsonFormat("training run", 1, most_bytes=100 * 10**6)

_CHECKPOINT_FORMAT = JsonFormat("checkpoint", 1)
_MOST_CHECKPOINT_BYTES = 2 * MAX_WEIGHTS_BYTES  # it may hold the best weights too
_CHECKPOINTS_KEPT = 2  # so that one damaged file loses little
_NUMBERED = "checkpoint-" + 14 * "[0-9]"
_LOG_FOLDER = "tensorboard"
_LOG_NAME = re.compile(r"events\.out\.tfevents\.(\d+\.\d{6}|.*\.solitaire)")  # as 0.3.0 named them, or as we do


def output_of_run(path: Path) -> Folder:
    """The names under which a run may write."""
    return Folder(path, (RUN_FILE, POLICY_FILE, "weights-????????.npz", f"{_NUMBERED}.npz", _LOG_FOLDER))


class Checkpoint(NamedTuple):
    """Plain arrays and JSON, in one .npz file."""

    state: dict[str, Any]
    arrays: dict[str, Any]

    def group(self, prefix: str) -> dict[str, Any]:
        """The arrays whose names start with the prefix, by the rest of their names."""
        return {name.removeprefix(prefix): array for name, array in self.arrays.items() if name.startswith(prefix)}


class RunFolder:
    """It owns only the files that a run wrote. Their names follow from their content, so a user's copy is not one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._checkpoints: list[Path] | None = None

    def files(self) -> list[Path]:
        named = [self.path / name for name in (RUN_FILE, POLICY_FILE, CPU_FILE)]
        logs = [path for path in (self.path / _LOG_FOLDER).glob("*") if _LOG_NAME.fullmatch(path.name)]
        set_aside = self.path.glob(f"{_NUMBERED}.damaged")
        return [*filter(Path.exists, named), *weights_files(self.path), *self.checkpoints(), *set_aside, *logs]

    def check_names_are_ours(self) -> None:
        """Other programs write a run.json too."""
        for path in (self.path / RUN_FILE, self.path / POLICY_FILE):
            try:
                content = json.loads(read_limited(path, RUN_FORMAT.most_bytes))
            except (ValueError, RecursionError):  # missing or damaged
                continue
            if content and not (isinstance(content, dict) and content.keys() & {"format", "curve", "sha256"}):
                raise InputError(
                    f"{path} is not from solitaire-env, and a run would replace it. Choose another folder."
                )

    def clear(self) -> None:
        for path in self.files():
            path.unlink()
        self._checkpoints = []

    def stored_run(self) -> dict[str, Any]:
        """What run.json should hold. It is empty if no run has started here, or nothing of it can be read."""
        for _, checkpoint in self._read_checkpoints():
            if checkpoint:
                return dict(checkpoint.state["run"])
        with contextlib.suppress(InputError):
            content = RUN_FORMAT.read(self.path / RUN_FILE)
            if isinstance(content.get("settings"), dict):
                return content
        return {}

    def checkpoints(self) -> list[Path]:
        """Newest first, damaged ones too."""
        if self._checkpoints is None:
            self._checkpoints = [path for path, _ in self._read_checkpoints()]
        return self._checkpoints

    def write_run(self, run: Mapping[str, Any]) -> None:
        RUN_FORMAT.write(self.path / RUN_FILE, run)

    def write_checkpoint(self, checkpoint: Checkpoint) -> None:
        state = json.dumps(_CHECKPOINT_FORMAT.stamped(checkpoint.state)).encode()
        path = self.path / _name_of(checkpoint)
        known = sorted({path, *self.checkpoints()}, reverse=True)
        write_atomically(path, pack_arrays({"state": np.frombuffer(state, np.uint8), **checkpoint.arrays}))
        for old in known[_CHECKPOINTS_KEPT:]:
            old.unlink(missing_ok=True)
        self._checkpoints = known[:_CHECKPOINTS_KEPT]
        self.write_run(checkpoint.state["run"])

    def read_checkpoint(self) -> Checkpoint | None:
        """The newest one that is whole, or None if none was ever written."""
        self._checkpoints = None
        damaged: list[Path] = []
        for path, checkpoint in self._read_checkpoints():
            if checkpoint:
                for newer in damaged:
                    notify(f"{newer} is damaged. It is set aside, and {path.name} is used.")
                    newer.replace(newer.with_suffix(".damaged"))
                return checkpoint
            damaged.append(path)
        if damaged:
            raise InputError(f"Every checkpoint in {self.path} is damaged. Restore one, or {self.other_remedy}.")
        return None

    @property
    def other_remedy(self) -> str:
        return f"start a run in another folder with the setting start_from={self.path}"

    def _read_checkpoints(self) -> Iterator[tuple[Path, Checkpoint | None]]:
        for path in sorted(self.path.glob(f"{_NUMBERED}.npz"), reverse=True):
            try:
                arrays = unpack_arrays(read_limited(path, _MOST_CHECKPOINT_BYTES), _MOST_CHECKPOINT_BYTES)
                text = arrays.pop("state").tobytes()
            except (ValueError, KeyError):
                yield path, None
                continue
            checkpoint = Checkpoint(_CHECKPOINT_FORMAT.parse(text, path), arrays)
            if path.name == _name_of(checkpoint):
                yield path, checkpoint


def _name_of(checkpoint: Checkpoint) -> str:
    run = checkpoint.state["run"]
    return f"checkpoint-{run['steps'] + run.get('practice_games', 0):014d}.npz"


class Board:
    """A TensorBoard log. Readers drop what an earlier sitting logged from `first_step` on, as after a hard kill.

    It writes at once, and not in a thread as `SummaryWriter` does, so that a full disk is the run's error.
    """

    def __init__(self, run_folder: Path, first_step: int = 0) -> None:
        from tensorboardX import summary  # slow to import
        from tensorboardX.event_file_writer import EventsWriter
        from tensorboardX.proto import event_pb2

        self._summary = summary
        self._events = event_pb2
        folder = run_folder.absolute() / _LOG_FOLDER
        folder.mkdir(parents=True, exist_ok=True)
        # Readers take the files in order of name, and the library's own names tell only the second.
        self._writer = EventsWriter(str(folder / "events"), f".{time.time_ns()}.solitaire")
        self._write(first_step, session_log=event_pb2.SessionLog(status=event_pb2.SessionLog.START))

    def record(self, values: Mapping[str, float], step: int) -> None:
        for name, value in values.items():
            self._write(step, summary=self._summary.scalar(name, float(value)))
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()

    def _write(self, step: int, **fields: Any) -> None:
        self._writer.write_event(self._events.Event(wall_time=time.time(), step=step, **fields))
