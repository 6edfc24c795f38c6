"""A second process for the coach, so that neither its thinking nor its compiling holds up a move."""

import asyncio
import os
import threading
import traceback
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from solitaire_env import InputError
from solitaire_training.parallel import CONTEXT, Child, WorkerDiedError, stop_children

Result = TypeVar("Result")
Progress: TypeAlias = Callable[[float], None]  # takes the share that is done; it raises if the job is cancelled

_NICENESS = 5
_shared: dict[str, Any] = {}  # in the coach's process, the values that it shares with the server


class _CancelledError(Exception):
    pass


class Worker:
    """It runs one job at a time, in the order of asking. A job is a function whose first argument is a `Progress`."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._is_cancelled = CONTEXT.RawValue("b", False)
        self._share_done = CONTEXT.RawValue("d", 0.0)
        self._child: Child | None = None
        self._stopping = threading.Lock()  # the server and a job's thread may both stop the child

    @property
    def share_done(self) -> float:
        return float(self._share_done.value) if self._turn.locked() else 0.0

    def start(self) -> Child:
        """The running process, which is started if there is none."""
        if self._child is None or not self._child.process.is_alive():
            self._child = Child(_prepare, self._is_cancelled, self._share_done)
        return self._child

    def stop(self) -> None:
        with self._stopping:
            if self._child is not None:
                stop_children([self._child], grace_seconds=0)
            self._child = None

    async def run(self, job: Callable[..., Result], *arguments: Any) -> Result:
        """If the task that awaits this is cancelled, so is the job."""
        await self._turn.acquire()
        reply = asyncio.ensure_future(asyncio.to_thread(self._ask, job, arguments))
        self._is_cancelled.value = False
        self._share_done.value = 0.0
        reply.add_done_callback(lambda _: self._turn.release())  # a cancelled job keeps its turn until it has stopped
        try:
            result, error = await asyncio.shield(reply)
        except asyncio.CancelledError:
            if not reply.done():
                self._is_cancelled.value = True
            raise
        if error is not None:
            raise error
        return result  # type: ignore[no-any-return]

    def _ask(self, job: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Any, Exception | None]:
        child = self.start()
        try:
            child.send(_outcome, job, arguments)
            result, error = child.receive()
        except WorkerDiedError:
            self.stop()  # its pipe closes a moment before it counts as dead
            return None, InputError("The coach's process has ended. Ask again, and a new one starts.")
        return result, error


def _prepare(is_cancelled: Any, share_done: Any) -> None:
    _shared.update(is_cancelled=is_cancelled, share_done=share_done)
    if hasattr(os, "nice"):
        os.nice(_NICENESS)


def _progress(share: float) -> None:
    _shared["share_done"].value = share
    if _shared["is_cancelled"].value:
        raise _CancelledError


def _outcome(job: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Any, Exception | None]:
    try:
        return job(_progress, *arguments), None
    except _CancelledError:
        return None, None
    except InputError as error:
        return None, InputError(str(error))
    except Exception:  # a bug, here or in a user's agent: the server logs it, and goes on
        return None, RuntimeError(traceback.format_exc())
