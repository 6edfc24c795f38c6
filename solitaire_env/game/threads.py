"""Share the rows of a batch between Python threads, around kernels that release the GIL."""

import functools
import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from solitaire_env.game.options import MAX_THREADS

Result = TypeVar("Result")

# Below this, handing games to another thread costs more than stepping them.
_ROWS_WORTH_A_THREAD = 2048
_SMALLEST_SHARE = 1024


def share_rows(threads: int, size: int, work: Callable[..., Result], *arguments: Any) -> list[Result]:
    """Call `work(*arguments, start, stop)` on ranges that cover `size` rows, and return what the calls gave."""
    helpers = min(threads, size // _ROWS_WORTH_A_THREAD) - 1
    if helpers <= 0:
        return [work(*arguments, 0, size)]
    shares = iter(_shrinking_shares(size, helpers + 1))

    def take_shares() -> list[Result]:
        return [work(*arguments, start, stop) for start, stop in shares]

    jobs = [_helpers(os.getpid()).submit(take_shares) for _ in range(helpers)]
    try:
        own = take_shares()
    finally:
        others = [result for job in jobs for result in job.result()]
    return own + others


@functools.cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """One pool for each process, as threads do not survive a fork. It starts a thread only when all are busy."""
    return ThreadPoolExecutor(MAX_THREADS)


@functools.lru_cache(maxsize=64)
def _shrinking_shares(size: int, threads: int) -> list[tuple[int, int]]:
    """Ranges of rows for whichever thread is free. The last are small, so that all finish together."""
    edges = [0]
    while edges[-1] < size:
        rows_left = size - edges[-1]
        share = max(rows_left // (2 * threads), _SMALLEST_SHARE)
        edges.append(edges[-1] + min(share, rows_left))
    return list(itertools.pairwise(edges))
