"""Write a file whole or not at all, refuse a bad path before the work, and keep a second run away from an output."""

import contextlib
import errno
import glob
import hashlib
import itertools
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple, TypeAlias

from solitaire_env.errors import InputError

_STDOUT, _STDERR = 1, 2
_LONGEST_NAME = 230  # in bytes. It leaves room for the affixes of a draft or a lock.
_LOCK_SUFFIX = ".solitaire-lock"
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)  # as NFS, Lustre and FUSE say it
_PROBE_SECONDS = 0.2  # more than another run holds a lock that it only tries
_own_locks: ContextVar[frozenset[Path]] = ContextVar("own_locks", default=frozenset())


class Folder(NamedTuple):
    """An output that is a folder. `patterns` are globs for what is written there; other files are left alone."""

    path: Path
    patterns: Sequence[str] = ("*",)


Output: TypeAlias = Path | Folder


def path_of(output: Output) -> Path:
    return output.path if isinstance(output, Folder) else output


def replaced_by(output: Output) -> list[Path]:
    """What exists now, and may be written over."""
    if isinstance(output, Folder):
        return [path for pattern in output.patterns for path in sorted(output.path.glob(pattern))]
    return [output] if output.exists() and not is_stream(output) else []


def real_path(path: Path) -> Path:
    """The absolute path, with every link followed. Unlike `Path.resolve`, it raises nothing on a loop of links."""
    return Path(os.path.realpath(path))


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


def draft_for(path: Path) -> Path:
    """A new name beside the path. If the run is killed, the next to hold that output clears the draft away."""
    return path.with_name(f"{_hidden_name(path)}.{secrets.token_hex(4)}.partial")


def _hidden_name(path: Path) -> str:
    name = os.fsencode(path.name)
    return f".{path.name if len(name) <= _LONGEST_NAME else hashlib.sha256(name).hexdigest()}"


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_for(path)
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


def check_writable(path: Path) -> None:
    """Refuse a path for an output file before the long work that would fill it."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    if is_stream(path):
        return
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only. Choose another path.")
    if real_path(path).is_symlink():
        raise InputError(f"Cannot write {path}: its links form a loop. Choose another path.")
    folder = next(parent for parent in real_path(path).parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {path}: {folder} is not a writable folder. Choose another path.")


def check_outputs(outputs: Sequence[Output], inputs: Iterable[Path]) -> None:
    """Refuse outputs that cannot be written, or that would replace each other, an input, or a file inside one."""
    for first, second in itertools.permutations(outputs, 2):
        if _takes_the_place_of(first, path_of(second)):
            raise InputError(
                f"{path_of(first)} is needed for two things, the other being {path_of(second)}. Give each its own path."
            )
    for output in outputs:
        check_writable(output.path / _LOCK_SUFFIX if isinstance(output, Folder) else output)
    sources = {real_path(source): source for source in inputs if source.exists()}
    # An input is lost with any name of its file, with a folder around it, or with a file inside it.
    holders = {}
    for path, source in sources.items():
        for each in (path, *path.parents, *path.glob("*")):
            holders[_identity(each)] = source
    replaced = [path for output in outputs for path in replaced_by(output)]
    for path in filter(Path.exists, replaced):
        around = [sources[folder] for folder in real_path(path).parents if folder in sources]
        if lost := holders.get(_identity(path)) or next(iter(around), None):
            raise InputError(f"{path} would be replaced, and {lost} is an input. Give the output its own path.")


def _takes_the_place_of(output: Output, other: Path) -> bool:
    if isinstance(output, Folder):
        written = [Path(glob.escape(str(real_path(output.path))), pattern) for pattern in output.patterns]
        return any(real_path(other).match(str(pattern)) for pattern in written) or _is_same(output.path, other)
    return real_path(other).is_relative_to(real_path(output)) or _is_same(output, other)


def _is_same(first: Path, second: Path) -> bool:
    return real_path(first) == real_path(second) or (first.is_file() and _identity(first) == _identity(second))


def _identity(path: Path) -> tuple[int, int] | None:
    """What a file's hard links share."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


@contextlib.contextmanager
def exclusively(output: Output) -> Iterator[None]:
    """Hold a file or a folder against other runs, and clear away what a killed one left of it.

    The system releases the lock however its holder ends. A folder's holder may ask for it again, as a command does
    through the function that it calls.
    """
    lock = _lock_for(output)
    if lock in _own_locks.get():
        if not isinstance(output, Folder):
            raise _in_use(output)
        yield
        return
    with _passing_folder(lock.parent), contextlib.ExitStack() as held:
        try:
            is_locked = held.enter_context(_holding(lock, _PROBE_SECONDS))
        except TimeoutError:
            raise _in_use(path_of(output)) from None
        held.callback(_own_locks.reset, _own_locks.set(_own_locks.get() | {lock}))
        if is_locked:
            _clear_drafts(output)
            _live_locks_in(lock.parent)  # which removes the dead ones
        else:
            print(f"The file system of {path_of(output)} has no locks to keep a second run out.", file=sys.stderr)
        yield


def check_no_overlap(output: Output) -> None:
    """Refuse an output that lies in a folder which another run holds, or a folder in which one holds a file."""
    path = real_path(path_of(output))
    for folder in path.parents:
        if _is_live(folder / _LOCK_SUFFIX):
            raise _in_use(folder)
    if isinstance(output, Folder):
        for lock in _live_locks_in(path):
            name = lock.name.removesuffix(_LOCK_SUFFIX)[1:]
            if any(map(Path(name).match, output.patterns)):
                raise _in_use(output.path / name)


def _in_use(path: Path) -> InputError:
    return InputError(f"Another run is using {path}. Wait for it, or send this one elsewhere.")


def _lock_for(output: Output) -> Path:
    """A folder's is inside it, as its parent may be read-only."""
    path = real_path(path_of(output))
    return path / _LOCK_SUFFIX if isinstance(output, Folder) else path.with_name(_hidden_name(path) + _LOCK_SUFFIX)


@contextlib.contextmanager
def _passing_folder(folder: Path) -> Iterator[None]:
    """Make the folder, and take it away again if nothing was written there."""
    missing = [each for each in (folder, *folder.parents) if not each.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            for each in missing:
                each.rmdir()


@contextlib.contextmanager
def _holding(lock: Path, seconds: float) -> Iterator[bool]:
    """Give False if the file system has no locks. A TimeoutError means that another run holds this one."""
    from filelock import FileLock  # most envs never write a file

    held = FileLock(lock)
    try:
        held.acquire(timeout=seconds)
    except (OSError, NotImplementedError) as error:
        if isinstance(error, OSError) and error.errno not in _NO_LOCKS:
            raise
    try:
        yield held.is_locked
    finally:
        with contextlib.suppress(OSError):
            lock.unlink()  # while it is held, or it could be the next run's
        held.release()


def _is_live(lock: Path) -> bool:
    """Whether another run holds the lock. One that nobody holds is a killed run's, and is removed."""
    if lock in _own_locks.get() or not os.path.lexists(lock):
        return False
    try:
        with _holding(lock, 0):
            return False
    except OSError as error:  # another user's may be out of reach
        return isinstance(error, TimeoutError)


def _live_locks_in(folder: Path) -> list[Path]:
    return list(filter(_is_live, folder.glob(f".*{_LOCK_SUFFIX}")))


def _clear_drafts(output: Output) -> None:
    path = real_path(path_of(output))
    if isinstance(output, Folder):
        folder = path
        stems = [each.with_name(f".{each.name}") for each in map(Path, output.patterns)]
    else:
        folder = path.parent
        stems = [Path(glob.escape(_hidden_name(path)))]
    for draft in [draft for stem in stems for draft in folder.glob(f"{stem}.{'[0-9a-f]' * 8}.partial")]:
        if _is_live(draft.with_suffix("").with_suffix(_LOCK_SUFFIX)):
            continue
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink(missing_ok=True)
