"""The one seam between work and where it runs: this process, local processes, or a Ray cluster."""

import contextlib
import itertools
import pickle
import socket
import sys
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import urlsplit

from solitaire_env import InputError
from solitaire_env.extras import require
from solitaire_env.game import whole_number
from solitaire_training.parallel.processes import Child, WorkerDiedError, first_to_finish, stop_children

Job = TypeVar("Job")
Result = TypeVar("Result")

_RAY_RETRIES = 5
_JOBS_IN_FLIGHT = 1024
_MOST_WORKERS = 1024
_MOST_WORKERS_ON_WINDOWS = 61  # a process there can wait for few more


@dataclass(frozen=True)
class Workers:
    """`processes` local processes (None: one for each core that may be used), or the Ray cluster at `ray_address`."""

    processes: int | None = 1
    ray_address: str | None = None

    def __post_init__(self) -> None:
        if self.processes is not None:
            most = _MOST_WORKERS_ON_WINDOWS if sys.platform == "win32" else _MOST_WORKERS
            whole_number("The number of workers", self.processes, 1, most)
        if self.ray_address is not None:
            require("ray")

    @property
    def local_count(self) -> int:
        if self.processes is not None:
            return self.processes
        import joblib  # slow to import

        return int(joblib.cpu_count())  # within the CPU affinity, a container's quota and Windows' limit


@dataclass(frozen=True)
class Needs:
    """What one job takes, for a cluster to reserve.

    Attributes:
        threads: the cores that it keeps busy.
        memory_mb: its memory, besides that of a process with the packages loaded.
        device: torch's name for where it computes. "auto" takes a GPU if the cluster has one.
    """

    threads: int = 1
    memory_mb: int = 0
    device: str = "cpu"


SERIAL = Workers()
MODEST = Needs()


def run_jobs(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: Workers, needs: Needs = MODEST
) -> Generator[tuple[Job, Result], None, None]:
    """Yield each job with its result, as they finish. `work` must give the same result if it is run twice."""
    if workers.ray_address is not None:
        yield from _on_ray(work, jobs, workers.ray_address, needs)
    elif min(workers.local_count, len(jobs)) > 1:
        yield from _on_processes(work, jobs, min(workers.local_count, len(jobs)))
    else:
        yield from ((job, work(job)) for job in jobs)


def _on_processes(
    work: Callable[[Job], Result], jobs: Sequence[Job], count: int
) -> Generator[tuple[Job, Result], None, None]:
    waiting = iter(jobs)
    children = [Child() for _ in range(count)]
    running: dict[Child, Job] = {}

    def keep_busy(child: Child) -> None:
        for job in itertools.islice(waiting, 1):
            running[child] = job
            child.send(work, job)

    try:
        for child in children:
            keep_busy(child)
        while running:
            child = first_to_finish(running)
            finished = running.pop(child), child.receive()
            keep_busy(child)
            yield finished
    except WorkerDiedError as error:
        raise WorkerDiedError(f"{error} Run again, with fewer --workers.") from None
    finally:
        stop_children(children)


def _on_ray(
    work: Callable[[Job], Result], jobs: Sequence[Job], address: str, needs: Needs
) -> Generator[tuple[Job, Result], None, None]:
    with connected(address) as ray:
        # Ray would hand over its arrays read-only, and Numba would compile every kernel again for those.
        shared = ray.put(ray.cloudpickle.dumps(work))
        waiting = iter(jobs)
        reserved = reservation(ray.nodes(), needs.threads, needs.memory_mb, needs.device)
        task = ray.remote(max_retries=_RAY_RETRIES, **reserved)(_call)
        running = {task.remote(shared, job): job for job in itertools.islice(waiting, _JOBS_IN_FLIGHT)}
        while running:
            (finished,), _ = ray.wait(list(running))
            yield running.pop(finished), ray.get(finished)
            running.update({task.remote(shared, job): job for job in itertools.islice(waiting, 1)})


def _call(pickled_work: bytes, job: Any) -> Any:
    return pickle.loads(pickled_work)(job)


_CONNECT_SECONDS = 5
_PROCESS_MB = 300
_SAME_PACKAGES = "Every node needs this release of solitaire-env, with the same extras."


@contextlib.contextmanager
def connected(address: str) -> Iterator[Any]:
    """Yield the `ray` module. A connection that the caller already has is used, and left open."""
    import ray

    ours = not ray.is_initialized()
    if ours:
        _check_reachable(address)
        ray.init(address=address, logging_level="ERROR", log_to_driver=False)
    try:
        yield ray
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, ImportError | ray.exceptions.RayError):
            raise OSError(f"A Ray worker cannot load its work: {_gist(error.cause)} {_SAME_PACKAGES}") from None
        raise error.cause from error  # which holds the worker's traceback
    except ray.exceptions.RayError as error:
        raise OSError(f"Ray could not finish a task: {_gist(error)} Check the cluster, and run again.") from None
    finally:
        if ours:
            ray.shutdown()


def reservation(nodes: Sequence[Mapping[str, Any]], threads: int, memory_mb: int, device: str) -> dict[str, int]:
    """A task's options for `ray.remote`. Ray would wait for ever for what no node has, so that is refused."""
    offers = [node["Resources"] for node in nodes if node["Alive"]]
    has_gpu = any(offer.get("GPU") for offer in offers)
    gpus = 1 if device.startswith("cuda") or (device == "auto" and has_gpu) else 0
    memory = (_PROCESS_MB + memory_mb) * 10**6
    if not any(offer.get("memory", 0) >= memory and offer.get("GPU", 0) >= gpus for offer in offers):
        wanted = " and a GPU" if gpus else ""
        remedy = "use --device cpu" if gpus else "ask for less memory"
        raise InputError(
            f"No node of the Ray cluster has {memory // 10**6:,} MB{wanted} for a task. Add one, or {remedy}."
        )
    return {"num_cpus": threads, "num_gpus": gpus, "memory": memory}


def _gist(error: BaseException) -> str:
    """The last line of a traceback, or else the first of a message."""
    lines = str(error).strip().splitlines() or [type(error).__name__]
    line = lines[-1] if "Traceback" in str(error) else lines[0]
    return line.rstrip(".") + "."


def _check_reachable(address: str) -> None:
    """Ray itself would go on trying for many minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not parts.hostname or not parts.port:
            raise InputError("it is not HOST:PORT")
        socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Ray cluster answers at {address!r}: {error}. Start one with `ray start --head`."
        ) from None
