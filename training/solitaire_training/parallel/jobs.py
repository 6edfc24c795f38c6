"""The one seam between work and where it runs: this process, local processes, or a Ray cluster."""

import itertools
import pickle
import sys
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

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
    from solitaire_training.parallel.cluster import connected, reservation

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
