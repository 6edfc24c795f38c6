"""A run's TensorBoard log. It needs only the tensorboard package."""

import time
from collections.abc import Mapping
from pathlib import Path


class Board:
    """Scalars by step. `first_step` is where this sitting starts: readers drop what an earlier one logged from there.

    That matters after a hard kill, when the log has run ahead of the last checkpoint.
    """

    def __init__(self, folder: Path, first_step: int = 0) -> None:
        from tensorboard.compat.proto.event_pb2 import Event, SessionLog
        from tensorboard.summary.writer.event_file_writer import EventFileWriter

        self._writer = EventFileWriter(str(folder))
        start = SessionLog(status=SessionLog.START)
        self._writer.add_event(Event(wall_time=time.time(), step=first_step, session_log=start))

    def record(self, values: Mapping[str, float], step: int) -> None:
        from tensorboard.compat.proto.event_pb2 import Event

        event = Event(wall_time=time.time(), step=step)
        for name, value in values.items():
            # `EventAccumulator` lists only a `simple_value` as a scalar, and tensorboard's own Writer writes tensors.
            event.summary.value.add(tag=name, simple_value=float(value))
        self._writer.add_event(event)
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()
