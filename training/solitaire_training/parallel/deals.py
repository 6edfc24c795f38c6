"""Work through many deals, with a progress bar, workers, and a journal of what this very code has finished."""

import contextlib
import functools
import hashlib
import importlib.util
import json
import os
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from solitaire_agents.references import OUR_PACKAGES, file_digest
from solitaire_env import InputError
from solitaire_env.formats import JsonFormat, exclusively, is_stream
from solitaire_training.parallel.jobs import MODEST, SERIAL, Needs, Workers, run_jobs
from solitaire_training.parallel.progress import notify, progress_bar

_SUFFIXES = (".py", ".json", ".npz")  # the shipped weights change results as the sources do


@functools.cache
def code_digest() -> str:
    """Call it early, so that it describes the code that was imported and not a later edit."""
    digests = {
        path.relative_to(folder.parent).as_posix(): file_digest(path)
        for folder in _package_folders()
        for path in folder.rglob("[!.]*")
        if path.suffix in _SUFFIXES
    }
    return hashlib.sha256(repr(sorted(digests.items())).encode()).hexdigest()


def _package_folders() -> list[Path]:
    specs = map(importlib.util.find_spec, OUR_PACKAGES)
    return [Path(spec.origin).parent for spec in specs if spec is not None and spec.origin is not None]


def with_same_code(digest: str, work: Callable[[Any], Any], job: Any) -> Any:
    """A worker imports the packages anew, perhaps after an edit or on another machine."""
    if code_digest() != digest:
        raise InputError(
            "A worker has other code than this command: solitaire-env was edited during the run, or a node has "
            "another copy. Run the command again, with the same code everywhere."
        )
    return work(job)


_FORMAT = JsonFormat("progress", 1)


def journal_folder(outputs: Sequence[Path]) -> Path:
    """Beside the first output file, so that both move together; without one, in the user's cache."""
    folders = [path.parent for path in outputs if not is_stream(path)]
    with contextlib.suppress(RuntimeError):  # there is no home folder
        folders.append(user_cache_path("solitaire-env").expanduser())
    for folder in folders:
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    return Path(tempfile.gettempdir())


class Journal:
    """One file of JSON lines: what the work is and which code does it, then a line for each finished chunk of deals."""

    def __init__(self, path: Path, work: Mapping[str, Any]) -> None:
        self.path = path
        self.rows: dict[int, Any] = {}
        header = (json.dumps(_FORMAT.stamped({**work, "code": code_digest()})) + "\n").encode()
        lines = path.read_bytes().splitlines(keepends=True) if path.exists() else []
        if lines and lines[0] == header:
            intact_bytes = len(header) + self._read_rows(lines[1:])
            os.truncate(path, intact_bytes)
            return
        if len(lines) > 1:
            aside = path.replace(path.with_suffix(".outdated"))
            notify(f"The code has changed, so this run starts afresh. Earlier results are set aside in {aside}.")
        path.write_bytes(header)

    def _read_rows(self, lines: Sequence[bytes]) -> int:
        """Read up to a line that a crash cut short, and return the number of bytes read."""
        bytes_read = 0
        for line in lines:
            if not line.endswith(b"\n"):
                break
            try:
                self.rows.update(json.loads(line))
            except (ValueError, TypeError):
                break
            bytes_read += len(line)
        return bytes_read

    def add(self, rows: Mapping[int, Any]) -> None:
        try:
            with self.path.open("a") as file:
                file.write(json.dumps(list(rows.items())) + "\n")
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from None


@dataclass
class Journals:
    """The journals of one command, in `folder`. They are deleted if the `with` block ends without an error.

    `owner` is plain data that tells the command from others, which have journals of their own for the same work.
    """

    folder: Path
    resume: bool = True
    owner: Any = None

    def __enter__(self) -> "Journals":
        code_digest()
        self._locks = contextlib.ExitStack()
        self._paths: list[Path] = []
        return self

    def open(self, work: Mapping[str, Any]) -> Journal:
        """`work` must say everything on which the results depend, apart from the code."""
        digest = hashlib.sha256(json.dumps([self.owner, work]).encode()).hexdigest()[:16]
        path = self.folder / f"solitaire-{digest}.progress"
        if path not in self._paths:
            self._locks.enter_context(exclusively(path))
            self._paths.append(path)
            if not self.resume:
                path.unlink(missing_ok=True)
        return Journal(path, work)

    @property
    def hold_deals(self) -> bool:
        """Whether any finished deal is on disk: a whole line follows a journal's header."""
        return any(path.is_file() and path.read_bytes().count(b"\n") > 1 for path in self._paths)

    def __exit__(self, error_type: Any, *_: Any) -> None:
        with self._locks:
            if error_type is not None:
                return
            for path in self._paths:
                path.unlink(missing_ok=True)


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
