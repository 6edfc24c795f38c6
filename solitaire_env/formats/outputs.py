"""Write a file whole or not at all, wherever its path leads, and refuse a bad path before the work."""

import itertools
import os
import secrets
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from solitaire_env.errors import InputError

_STDOUT, _STDERR = 1, 2


def real_path(path: Path) -> Path:
    """The absolute path, with every link followed. Unlike `Path.resolve`, it raises nothing on a loop of links."""
    return Path(os.path.realpath(path))


def nearest_folder(path: Path) -> Path:
    """The last of the path's parents that exists."""
    return next(parent for parent in real_path(path).parents if parent.exists())


def is_standard_output(path: Path) -> bool:
    return _leads_to(path, _STDOUT)


def is_stream(path: Path) -> bool:
    """Whether the path is a pipe, a device or this process's own output, which are written to and not replaced."""
    special = path.exists() and not (path.is_file() or path.is_dir())
    return special or _leads_to(path, _STDOUT) or _leads_to(path, _STDERR)


def _leads_to(path: Path, descriptor: int) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    except OSError:
        return False


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace the file in one step. After a crash or on a full disk, the old content is still there."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    try:
        if is_stream(path):
            _send(path, data)
        else:
            _replace(real_path(path), data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _send(path: Path, data: bytes) -> None:
    """Write to a stream. Our own output is not opened anew: that would empty a file that the shell appends it to."""
    descriptor = next((each for each in (_STDOUT, _STDERR) if _leads_to(path, each)), None)
    sys.stdout.flush()
    with open(descriptor or path, "wb", closefd=descriptor is None) as stream:
        stream.write(data)


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:50]}.{secrets.token_hex(4)}.partial")
    try:
        with draft.open("xb") as file:
            if os.path.lexists(path):
                shutil.copymode(path, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: Path, overwrite: bool = True) -> None:
    """Refuse a path for an output file before the long work that would fill it."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    if is_stream(path):
        return
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists. Choose another path, or pass --overwrite.")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only. Choose another path.")
    if real_path(path).is_symlink():
        raise InputError(f"Cannot write {path}: its links form a loop. Choose another path.")
    folder = nearest_folder(path)
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {path}: {folder} is not a writable folder. Choose another path.")


def check_apart(paths: Sequence[Path]) -> None:
    """Refuse files of one command of which one would replace another, or be its folder."""
    for first, second in itertools.permutations(paths, 2):
        if real_path(second).is_relative_to(real_path(first)):
            raise InputError(f"{first} is needed for two things, the other being {second}. Give each its own path.")
