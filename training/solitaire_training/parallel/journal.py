"""Keep the finished deals of a long run on disk, so that it can go on after an interruption."""

import contextlib
import hashlib
import json
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from solitaire_env import InputError
from solitaire_env.formats import JsonFormat, is_stream
from solitaire_training.parallel.code import code_digest
from solitaire_training.parallel.progress import notify

_FORMAT = JsonFormat("progress", 1)


@contextlib.contextmanager
def exclusively(lock: Path, what: str) -> Iterator[None]:
    """The system releases the lock however its holder ends, so none is ever stale."""
    lock.parent.mkdir(parents=True, exist_ok=True)
    held = FileLock(lock)
    try:
        held.acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is using {what}. Wait for it, or send this one elsewhere.") from None
    try:
        yield
    finally:
        held.release()


def journal_folder(outputs: Sequence[Path]) -> Path:
    """Beside the first output file, so that both move together; without one, in the user's cache."""
    cache = user_cache_path("solitaire-env")
    for folder in [*(path.parent for path in outputs if not is_stream(path)), cache]:
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    return Path(tempfile.gettempdir())


class Journal:
    """One file of JSON lines: what the work is and which code does it, then a line for each finished chunk of deals."""

    def __init__(self, path: Path, work: Mapping[str, Any]) -> None:
        self.path, self.rows = path, dict[int, Any]()
        header, whole = (json.dumps(_FORMAT.stamped({**work, "code": code_digest()})) + "\n").encode(), 0
        lines = path.read_bytes().splitlines(keepends=True) if path.exists() else []
        if lines and lines[0] == header:
            whole = len(header)
            for line in lines[1:]:
                try:
                    self.rows.update(json.loads(line if line.endswith(b"\n") else b""))
                except (ValueError, TypeError):  # the line that a crash cut short
                    break
                whole += len(line)
        elif lines[1:]:
            aside = path.replace(path.with_suffix(".outdated"))
            notify(f"The code has changed, so this run starts afresh. Earlier results are set aside in {aside}.")
        with path.open("ab") as file:
            file.truncate(whole)
            file.write(b"" if whole else header)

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
        self._locks, self._paths = contextlib.ExitStack(), list[Path]()
        return self

    def open(self, work: Mapping[str, Any]) -> Journal:
        """`work` must say everything on which the results depend, apart from the code."""
        digest = hashlib.sha256(json.dumps([self.owner, work]).encode()).hexdigest()[:16]
        path = self.folder / f"solitaire-{digest}.progress"
        if path not in self._paths:
            self._locks.enter_context(exclusively(path.with_suffix(".lock"), str(path)))
            self._paths.append(path)
            if not self.resume:
                path.unlink(missing_ok=True)
        return Journal(path, work)

    def __exit__(self, error_type: Any, *_: Any) -> None:
        with self._locks:
            for path in self._paths if error_type is None else ():
                path.unlink(missing_ok=True)
                with contextlib.suppress(OSError):
                    path.with_suffix(".lock").unlink()
