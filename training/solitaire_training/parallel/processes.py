"""Child processes: the one way to run work in one, to count their CPU time, and to stop all that they have started."""

import contextlib
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Collection, Iterable
from multiprocessing.connection import wait
from typing import Any, TypeVar

import psutil

Result = TypeVar("Result")

CONTEXT = multiprocessing.get_context("spawn")
_GRACE_SECONDS = 10  # for a process to write a checkpoint, or to tidy up, before it is killed
_POLL_SECONDS = 0.05
_SCAN_SECONDS = 0.4


class WorkerDiedError(OSError):
    def __init__(self, message: str = "A worker process died, perhaps for lack of memory.") -> None:
        super().__init__(message)


class Child:
    """A process that does one piece of work at a time, after `prepare(*arguments)`.

    It leaves Ctrl-C to its parent, and ends with all that it has started when the parent does, however that dies.
    """

    def __init__(self, prepare: Callable[..., Any] | None = None, *arguments: Any) -> None:
        self.pipe, far_end = CONTEXT.Pipe()
        self.process = CONTEXT.Process(target=_serve, args=(far_end, prepare, arguments))
        self.process.start()
        self.is_busy = False
        far_end.close()

    def send(self, work: Callable[..., Any], *arguments: Any) -> None:
        message = pickle.dumps((work, arguments))
        self.is_busy = True
        with contextlib.suppress(OSError):  # it has died, which `receive` will say
            self.pipe.send_bytes(message)

    def receive(self) -> Any:
        """What the work returned. What it raised is raised here, with its traceback as the cause."""
        first_to_finish([self])
        try:
            if not self.pipe.poll():
                raise EOFError
            result, error, trace = self.pipe.recv()
        except (EOFError, OSError):
            raise WorkerDiedError from None
        self.is_busy = False
        if error is not None:
            raise error from RuntimeError(f"in a worker process:\n{trace}")
        return result


def first_to_finish(children: Collection[Child]) -> Child:
    """A child's end of the pipe may stay open in a process that it forked, so death is asked about."""
    while True:
        ready = wait([child.pipe for child in children], _POLL_SECONDS)
        for child in children:
            if child.pipe in ready or not child.process.is_alive():
                return child


def in_own_process(work: Callable[..., Result], *arguments: Any) -> Result:
    """Nothing that the work starts outlives this call."""
    child = Child()
    try:
        child.send(work, *arguments)
        result: Result = child.receive()
        return result
    finally:
        stop_children([child])


def stop_children(children: Collection[Child], grace_seconds: float = _GRACE_SECONDS) -> None:
    """An idle child is left to end by itself, and a busy one is asked to. What is left after a while is killed."""
    idle = [child for child in children if not child.is_busy]
    try:
        for child in children:
            child.pipe.close()  # so that none waits for more work
        _stop_processes([child.process.pid for child in children if child.is_busy], grace_seconds)
        for child in idle:
            child.process.join(grace_seconds)
    finally:
        _stop_processes([child.process.pid for child in children if child.process.is_alive()], 0)
        for child in children:
            _kill_group(child.process.pid)
            child.process.join()


class FamilyTime:
    """The CPU time of a `Child` and of all that it has started. Call it often, to see those that no one waits for."""

    def __init__(self) -> None:
        self._others = 0.0
        self._next_scan = 0.0
        self._orphans: dict[psutil.Process, float] = {}

    def __call__(self) -> float:
        """Looking for the others takes milliseconds, so it is done only now and then."""
        if time.monotonic() >= self._next_scan:
            self.scan()
        return time.process_time() + self._others

    def scan(self) -> None:
        self._next_scan = time.monotonic() + _SCAN_SECONDS
        own = os.times()
        family = psutil.Process().children(recursive=True)
        below = sum(map(_cpu_seconds_of, family))
        strays = [each for each in _own_group() if each not in family]
        for stray in strays:
            with contextlib.suppress(psutil.Error):
                if stray.parent() not in strays:  # its own children's time passes to it when they end
                    tree = sum(map(_cpu_seconds_of, [stray, *stray.children(recursive=True)]))
                    self._orphans[stray] = max(tree, self._orphans.get(stray, 0))
        self._others = own.children_user + own.children_system + below + sum(self._orphans.values())


def _cpu_seconds_of(process: psutil.Process) -> float:
    try:
        times = process.cpu_times()
    except psutil.Error:
        return 0
    return float(times.user + times.system + times.children_user + times.children_system)


def _own_group() -> list[psutil.Process]:
    """The others in the process group that this process leads."""
    members = []
    for pid in psutil.pids() if sys.platform != "win32" else []:
        with contextlib.suppress(OSError, psutil.Error):
            if pid != os.getpid() and os.getpgid(pid) == os.getpid():
                members.append(psutil.Process(pid))
    return members


def _serve(pipe: Any, prepare: Callable[..., Any] | None, arguments: tuple[Any, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.setsid()  # by its process group we find even a subprocess whose parent has ended
    os.environ["SOLITAIRE_QUIET"] = "1"
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if prepare:
        prepare(*arguments)
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            pipe.send_bytes(_outcome_of(pipe.recv_bytes()))


def _outcome_of(message: bytes) -> bytes:
    try:
        work, arguments = pickle.loads(message)
        return pickle.dumps((work(*arguments), None, None))
    except (Exception, SystemExit) as error:
        trace = traceback.format_exc()
        try:
            return pickle.dumps((None, pickle.loads(pickle.dumps(error)), trace))
        except Exception:  # not every exception survives pickling
            return pickle.dumps((None, RuntimeError(repr(error)), trace))


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    _stop_processes([child.pid for child in psutil.Process().children()], grace_seconds=0)
    _kill_group(os.getpid())
    os._exit(1)


def _stop_processes(pids: Iterable[int | None], grace_seconds: float) -> None:
    """Ask these processes and all below them to stop, and kill those that have not after a while."""
    family = []
    for pid in filter(None, pids):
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


def _kill_group(leader: int | None) -> None:
    """Kill the process group that this process leads or led, if there is one."""
    if leader and sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)
