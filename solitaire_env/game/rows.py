"""The rows of a batch: read those that are given, and share them between threads."""

import functools
import itertools
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from solitaire_env.engine.batched import first_outside
from solitaire_env.engine.records import Integers
from solitaire_env.errors import InputError, brief
from solitaire_env.game.deals import check_deal
from solitaire_env.game.options import MAX_THREADS

# Read the rows, deals and actions that are given to a batch.

MAX_GAMES = 2**22


class RowError(InputError, IndexError):
    pass


def is_one_row(rows: Any) -> bool:
    return isinstance(rows, int | np.integer) and not isinstance(rows, bool)


def read_rows(rows: Any, size: int) -> Integers:
    """Row numbers from a slice, a boolean mask or whole numbers. Negative ones count from the end, as in NumPy."""
    if isinstance(rows, slice):
        return np.arange(*rows.indices(size))
    array = _as_array(rows, "Rows")
    if array.dtype == np.bool_ and array.shape == (size,):
        return array.nonzero()[0]
    if isinstance(rows, tuple) or array.ndim != 1 or (array.dtype.kind not in "iu" and array.size):
        raise RowError(f"Choose rows by a number, a slice, a list of numbers or {size} booleans, not {brief(rows)}")
    numbers = array.astype(np.int64)
    index = first_outside(numbers, -size if array.dtype.kind == "i" else 0, size)
    if index >= 0:
        raise RowError(f"There is no row {array[index]} in a batch of {size:,} games.")
    return numbers


def read_deal_numbers(deals: Any) -> Integers:
    if not isinstance(deals, Iterable) or isinstance(deals, str | bytes) or getattr(deals, "ndim", 1) == 0:
        raise InputError(f"Give the deal numbers, such as range(1024) or [17], not {brief(deals)}")
    array = _as_array(deals, "Deals")
    if array.ndim == 1 and array.dtype.kind == "i" and (array >= 0).all():
        return array.astype(np.int64)
    return np.array([check_deal(number) for number in array.tolist()], np.int64)


def read_actions(actions: Any, size: int, lowest: int, count: int) -> Integers:
    """The actions, checked and copied: kernels trust them, and another thread could change the caller's array."""
    array = actions if type(actions) is np.ndarray else _as_array(actions, "Actions")
    if array.shape != (size,) or (array.dtype.kind not in "iu" and size):
        raise InputError(
            f"Actions must be whole numbers in an array of shape ({size},), "
            f"not {array.dtype} of shape {array.shape}: {brief(actions)}"
        )
    checked = array.astype(np.int64)
    row = first_outside(checked, lowest if array.dtype.kind == "i" else 0, count)
    if row >= 0:
        raise InputError(f"Actions run from {lowest} to {count - 1}, but env {row} got {array[row]}")
    return checked


def check_batch_size(size: int) -> None:
    if size > MAX_GAMES:
        raise InputError(f"A batch holds at most {MAX_GAMES:,} games. Split it.")


def _as_array(values: Any, what: str) -> NDArray[Any]:
    if isinstance(values, range):
        check_batch_size(len(values[: MAX_GAMES + 1]))
    elif isinstance(values, Iterable) and not hasattr(values, "__array__"):
        values = list(itertools.islice(values, MAX_GAMES + 1))
    try:
        array = np.asarray(values)
    except (ValueError, TypeError, RuntimeError) as error:  # ragged lists; torch's tensors on a GPU
        raise InputError(f"{what} must be an array of whole numbers, and {brief(values)} is none: {error}") from None
    check_batch_size(array.size)
    return array


# Share the rows of a batch between Python threads, around kernels that release the GIL.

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
