"""Keep the finished deals of a long run on disk, so that it can go on after an interruption."""

import contextlib
import hashlib
import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from solitaire_env.formats import JsonFormat, exclusively, is_stream
from solitaire_training.parallel.code import code_digest
from solitaire_training.parallel.progress import notify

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
