"""The one seam between work and where it runs: this process, local processes, or a Ray cluster."""

import itertools
import multiprocessing
import pickle
import sys
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from typing import Any, TypeVar

from solitaire_env.extras import require
from solitaire_env.game import whole_number
from solitaire_training.parallel.processes import WorkerDiedError, serve_parent, stop_processes

Job = TypeVar("Job")
Result = TypeVar("Result")

_RAY_RETRIES = 5
_JOBS_IN_FLIGHT = 1024
_MOST_WORKERS = 1024
_MOST_WORKERS_ON_WINDOWS = 61  # a process pool there can wait for no more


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
    others = set(multiprocessing.active_children())
    waiting = iter(jobs)
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), serve_parent)
    finished = False
    try:
        running = {pool.submit(work, job): job for job in itertools.islice(waiting, 2 * count)}
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
                running.update({pool.submit(work, job): job for job in itertools.islice(waiting, 1)})
        finished = True
    except BrokenProcessPool:
        raise WorkerDiedError(
            "A worker process died, perhaps for lack of memory. Run again, with fewer --workers."
        ) from None
    finally:
        if not finished:
            stop_processes(process.pid for process in set(multiprocessing.active_children()) - others if process.pid)
        pool.shutdown(cancel_futures=True)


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
