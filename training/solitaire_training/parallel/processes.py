"""Child processes: run work in one, count their CPU time, and stop them with all that they have started."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import psutil

Job = TypeVar("Job")
Result = TypeVar("Result")

_GRACE_SECONDS = 10  # for a process to write a checkpoint, or to tidy up, before it is killed
_POLL_SECONDS = 0.05


class WorkerDiedError(OSError):
    pass


def cpu_seconds_with_subprocesses() -> float:
    """The CPU time of this process and of those below it, whether they are running or have been waited for."""
    own = os.times()
    total = time.process_time() + own.children_user + own.children_system
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            times = child.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def serve_parent() -> None:
    """Make this process a worker. It leaves Ctrl-C to the parent, and stops when the parent does, however that dies."""

    def stop_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        stop_processes([child.pid for child in psutil.Process().children()], grace_seconds=0)
        _kill_group(os.getpid())
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ["SOLITAIRE_QUIET"] = "1"
    threading.Thread(target=stop_with_parent, daemon=True).start()


def in_own_process(work: Callable[[Job], Result], job: Job) -> Result:
    """Nothing that the work starts outlives this call. Work that raises, or dies, is a WorkerDiedError."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_work_and_send, args=(work, job, sender))
    process.start()
    try:
        # This end of the pipe may stay open in a process that the work forked, so death is asked about.
        while process.is_alive() and not receiver.poll(_POLL_SECONDS):
            pass
        if not receiver.poll():
            raise WorkerDiedError("A worker process died, perhaps for lack of memory.")
        result: Result = receiver.recv()
        process.join(_GRACE_SECONDS)
        return result
    finally:
        assert process.pid is not None
        stop_processes([process.pid] if process.is_alive() else [])
        _kill_group(process.pid)
        process.join()


def _work_and_send(work: Callable[[Any], Any], job: Any, sender: Any) -> None:
    if sys.platform != "win32":
        os.setsid()  # by its process group we find even a subprocess whose parent has ended
    serve_parent()
    sender.send(work(job))


def stop_processes(pids: Iterable[int], grace_seconds: float = _GRACE_SECONDS) -> None:
    """Ask these processes and all below them to stop, and kill those that have not after a while."""
    family = []
    for pid in pids:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            family += [process, *process.children(recursive=True)]
    try:
        for process in family:
            with contextlib.suppress(psutil.Error):
                process.terminate()
        deadline = time.monotonic() + grace_seconds
        while any(map(_is_running, family)) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
    finally:  # a second Ctrl-C ends the wait
        for process in family:
            with contextlib.suppress(psutil.Error):
                process.kill()
            _kill_group(process.pid)


def _is_running(process: psutil.Process) -> bool:
    """This does not wait for a child that has ended, which is for `multiprocessing` to do."""
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.Error:
        return False


def _kill_group(leader: int) -> None:
    """Kill the process group that this process leads or led, if there is one."""
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)
