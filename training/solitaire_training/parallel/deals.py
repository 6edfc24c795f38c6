"""Work through many deals, with a progress bar, workers, and a journal of what is finished."""

import contextlib
import functools
import hashlib
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from solitaire_training.parallel.code import code_digest, with_same_code
from solitaire_training.parallel.jobs import MODEST, SERIAL, Needs, Workers, run_jobs
from solitaire_training.parallel.journal import Journals
from solitaire_training.parallel.progress import notify, progress_bar

Work = Callable[[Sequence[int]], list[Any]]
Keep = Callable[[Sequence[int], list[Any]], None]

_CHUNK_SECONDS = 0.5
_WORTH_NEW_PROCESSES_SECONDS = 4
_TRIAL_SECONDS = 0.3
_LARGEST_CHUNK = 1024
_FEWEST_CHUNKS = 64  # so that the workers finish at about the same time


@dataclass(frozen=True)
class Harness:
    """How a run is carried out. It changes no result."""

    workers: Workers = SERIAL
    journals: Journals | None = None
    progress: bool = False


QUIETLY = Harness()


def over_deals(
    work: Work,
    deals: Sequence[int],
    label: str,
    identity: Mapping[str, Any] | None,
    harness: Harness,
    batched: bool = False,
    needs: Needs = MODEST,
) -> list[Any]:
    """One row for each deal, in order. `work` gives rows that JSON can hold, and `identity` is what they depend on.

    `batched` work plays its deals side by side, and takes hardly longer for a thousand than for one.
    """
    journal = None
    rows: dict[int, Any] = {}
    if harness.journals is not None and identity is not None:
        deals_digest = hashlib.sha256(repr(list(deals)).encode()).hexdigest()
        journal = harness.journals.open({**identity, "deals": deals_digest})
        work = functools.partial(with_same_code, code_digest(), work)
        rows = journal.rows
        if rows:
            notify(f"{label}: resuming, with {len(rows):,} of {len(deals):,} deals already done.")
    with progress_bar(harness.progress) as bar:
        task = bar.add_task(label, total=len(deals), completed=len(rows))

        def keep(chunk: Sequence[int], results: list[Any]) -> None:
            finished = dict(zip(chunk, results, strict=True))
            rows.update(finished)
            if journal is not None:
                journal.add(finished)
            bar.advance(task, len(chunk))

        left = [deal for deal in deals if deal not in rows]
        if batched:
            workers = harness.workers if harness.workers.ray_address else SERIAL
            _in_chunks(work, left, _LARGEST_CHUNK, workers, needs, keep)
        else:
            _share_out(work, left, harness.workers, needs, keep)
    return [rows[deal] for deal in deals]


def _share_out(work: Work, deals: list[int], workers: Workers, needs: Needs, keep: Keep) -> None:
    """The first deals run here: that compiles once for all workers, and shows how large a chunk should be."""
    work([])
    done = 0
    size = 1
    started = time.perf_counter()
    while done < len(deals):
        chunk = deals[done : done + size]
        keep(chunk, work(chunk))
        done += len(chunk)
        size = min(2 * size, _LARGEST_CHUNK)
        elapsed = time.perf_counter() - started
        if elapsed < _TRIAL_SECONDS and workers.ray_address is None:
            continue
        seconds_a_deal = elapsed / done
        size = _chunk_size(seconds_a_deal, size)
        seconds_left = seconds_a_deal * (len(deals) - done)
        if workers.ray_address or (seconds_left > _WORTH_NEW_PROCESSES_SECONDS and workers.local_count > 1):
            size = _chunk_size(seconds_a_deal, min(len(deals) // _FEWEST_CHUNKS, _LARGEST_CHUNK))
            if done < len(deals):
                _in_chunks(work, deals[done:], size, workers, needs, keep)
            return


def _chunk_size(seconds_a_deal: float, most: int) -> int:
    return max(1, min(int(_CHUNK_SECONDS / seconds_a_deal), most))


def _in_chunks(work: Work, deals: list[int], size: int, workers: Workers, needs: Needs, keep: Keep) -> None:
    chunks = [deals[start : start + size] for start in range(0, len(deals), size)]
    with contextlib.closing(run_jobs(work, chunks, workers, needs)) as finished:
        for chunk, results in finished:
            keep(chunk, results)
