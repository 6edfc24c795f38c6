"""The decorators that compile the project's code, and the disk cache behind them."""

import contextlib
import functools
import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.extending import overload

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so they can do without reference counting, which would double their cost.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "forceinline": True}


def kernel(function: Function) -> Function:
    """Compile a function that other compiled code calls."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    find_template = dispatcher.get_call_template
    # Numba would compile a copy for each integer width and each literal argument.
    dispatcher.get_call_template = lambda args, kwargs: find_template(tuple(map(_widened, args)), kwargs)
    return cast(Function, dispatcher)


def entry(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL.

    It may use kernels and constants from its own folder and from the engine: the cache watches those.
    """
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no writable folder anywhere: compile in each process
        dispatcher._cache = _FolderCache(function)
    return cast(Function, dispatcher)


def implement(generic: Callable[..., Any], record: Any, implementation: Callable[..., Any]) -> None:
    """In compiled code, send calls of `generic` whose first argument has this dtype to a kernel."""
    record_type = numba.from_dtype(record)

    def choose(*args: Any) -> Any:
        return (lambda *args: implementation(*args)) if args[0] == record_type else None

    overload(generic, jit_options=_OPTIONS, strict=False)(choose)


def _widened(argument: Any) -> Any:
    argument = numba.types.unliteral(argument)
    narrow = isinstance(argument, numba.types.Integer) and argument.bitwidth < 64
    return numba.int64 if narrow else argument


class _FolderCache(FunctionCache):  # type: ignore[misc]
    """Numba's own cache watches one file, so it would miss an edit to a kernel in another."""

    def _use_file_for(self, signature: Any) -> None:
        # A file for each signature, so that processes that compile different ones at once cannot mix them up.
        folders = (Path(__file__).parent, Path(self._py_func.__code__.co_filename).parent)
        variant = hashlib.sha256(f"{signature} {numba.config.BOUNDSCHECK}".encode()).hexdigest()[:12]
        stamp = tuple(map(_digest, folders))
        self._cache_file = IndexDataCacheFile(self._cache_path, f"{self._impl.filename_base}-{variant}", stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            self._use_file_for(signature)
            compiled = super().load_overload(signature, context)
        except Exception:  # a damaged cache file only costs a compilation
            compiled = None
        if compiled is None:
            _announce_compiling()
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):  # as does a full or read-only disk
            self._use_file_for(signature)
            self.flush()  # the index has only this signature, and may be damaged
            super().save_overload(signature, compiled)


@functools.cache
def _digest(folder: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))).hexdigest()


@functools.cache
def _announce_compiling() -> None:
    if not os.environ.get("SOLITAIRE_QUIET"):
        print("solitaire-env: compiling for this machine. It takes some seconds, and only once.", file=sys.stderr)
