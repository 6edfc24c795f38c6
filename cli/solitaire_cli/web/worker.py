"""A second process for the coach, so that neither its thinking nor its compiling holds up a move."""

import asyncio
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeAlias, TypeVar

from solitaire_env import InputError

Result = TypeVar("Result")
Progress: TypeAlias = Callable[[float], None]  # takes the share that is done; it raises if the job is cancelled

_CONTEXT = multiprocessing.get_context("spawn")
_NICENESS = 5


class _CancelledError(Exception):
    pass


class Worker:
    """It runs one job at a time, in the order of asking. A job is a function whose first argument is a `Progress`."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._is_cancelled = _CONTEXT.RawValue("b", False)
        self._share_done = _CONTEXT.RawValue("d", 0.0)
        self._process: BaseProcess | None = None

    @property
    def share_done(self) -> float:
        return float(self._share_done.value) if self._turn.locked() else 0.0

    def start(self) -> None:
        self._pipe, far_end = _CONTEXT.Pipe()
        arguments = (far_end, self._is_cancelled, self._share_done)
        self._process = _CONTEXT.Process(target=_work, args=arguments, daemon=True)
        self._process.start()
        far_end.close()

    def stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.join()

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
        if self._process is None or not self._process.is_alive():
            self.start()
        try:
            self._pipe.send((job, arguments))
            result, error = self._pipe.recv()
        except (EOFError, OSError):
            self.stop()  # its pipe closes a moment before it counts as dead
            return None, InputError("The coach's process has ended. Ask again, and a new one starts.")
        return result, error


def _work(pipe: Connection, is_cancelled: Any, share_done: Any) -> None:
    def progress(share: float) -> None:
        share_done.value = share
        if is_cancelled.value:
            raise _CancelledError

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then ends this process
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    while True:
        try:
            job, arguments = pipe.recv()
        except EOFError:
            return
        pipe.send(_outcome(job, progress, arguments))


def _outcome(job: Callable[..., Any], progress: Progress, arguments: tuple[Any, ...]) -> tuple[Any, Exception | None]:
    try:
        return job(progress, *arguments), None
    except _CancelledError:
        return None, None
    except InputError as error:
        return None, InputError(str(error))
    except Exception:  # a bug, here or in a user's agent: the server logs it, and goes on
        return None, RuntimeError(traceback.format_exc())


def _end_with_the_server() -> None:
    """Even if that is killed in the middle of a job."""
    server = multiprocessing.parent_process()
    assert server is not None
    server.join()
    os._exit(0)
