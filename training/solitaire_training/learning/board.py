"""A run's TensorBoard log. It needs only the tensorboard package."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_FILE_VERSION = "brain.Event:2"  # the first in which readers heed a restart


class Board:
    """Scalars by step. `first_step` is where this sitting starts: readers drop what an earlier one logged from there.

    That matters after a hard kill, when the log has run ahead of the last checkpoint.
    """

    def __init__(self, folder: Path, first_step: int = 0) -> None:
        from tensorboard.compat.proto.event_pb2 import SessionLog
        from tensorboard.summary.writer.record_writer import RecordWriter

        # Readers take the files in order of name, and tensorboard's own names do not sort by time within a second.
        path = folder / f"events.out.tfevents.{time.time():.6f}"
        folder.mkdir(parents=True, exist_ok=True)
        self._writer = RecordWriter(path.open("ab"))
        self._write_event(file_version=_FILE_VERSION)
        self._write_event(step=first_step, session_log=SessionLog(status=SessionLog.START))

    def record(self, values: Mapping[str, float], step: int) -> None:
        from tensorboard.compat.proto.summary_pb2 import Summary

        # `EventAccumulator` lists only a `simple_value` as a scalar, and tensorboard's own Writer writes tensors.
        scalars = [Summary.Value(tag=name, simple_value=float(value)) for name, value in values.items()]
        self._write_event(step=step, summary=Summary(value=scalars))

    def close(self) -> None:
        self._writer.close()

    def _write_event(self, **fields: Any) -> None:
        from tensorboard.compat.proto.event_pb2 import Event

        self._writer.write(Event(wall_time=time.time(), **fields).SerializeToString())
        self._writer.flush()
