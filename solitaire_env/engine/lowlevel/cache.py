"""Keep compiled code on disk. A file that is stale, damaged or unwritable costs a compilation and nothing else."""

import contextlib
import functools
import hashlib
import os
import pickle
import secrets
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import serialize
from numba.core.caching import FunctionCache

from solitaire_env.engine.lowlevel.sources import source_digest

_CHECKSUM_BYTES = hashlib.sha256().digest_size

# By record type, the sources of kernels that an entry reaches through its arguments and not through an import.
implementation_digests: dict[str, str] = {}


class SourceCache(FunctionCache):  # type: ignore[misc]
    """Numba's own cache watches one source file, and trusts the machine code that it reads.

    Here each signature has one file, which starts with a checksum of the sources and of the rest of the file.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._sources = source_digest(function.__module__)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        try:
            content = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            content = b""
        checksum = content[:_CHECKSUM_BYTES]
        code = content[_CHECKSUM_BYTES:]
        if checksum != self._checksum(signature, code):
            _announce_compiling()
            return None
        return self._impl.rebuild(context, pickle.loads(code))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not self._impl.check_cachable(compiled):
            return
        code = serialize.dumps(self._impl.reduce(compiled))
        path = self._path(signature, compiled.codegen)
        draft = path.with_suffix(f".{secrets.token_hex(4)}.partial")
        try:
            draft.write_bytes(self._checksum(signature, code) + code)
            draft.replace(path)
        except OSError:
            with contextlib.suppress(OSError):
                draft.unlink()

    def _path(self, signature: Any, codegen: Any) -> Path:
        build = (str(signature), codegen.magic_tuple(), numba.__version__, numba.config.BOUNDSCHECK)
        name = f"{self._py_func.__module__}.{self._py_func.__qualname__}.{sys.implementation.cache_tag}"
        return Path(self._cache_path, f"{name}-{hashlib.sha256(repr(build).encode()).hexdigest()[:16]}.nbc")

    def _checksum(self, signature: Any, code: bytes) -> bytes:
        arguments = " ".join(map(str, signature))
        reached = sorted(digest for record, digest in implementation_digests.items() if record in arguments)
        return hashlib.sha256(repr((self._sources, reached, arguments)).encode() + code).digest()


@functools.cache
def _announce_compiling() -> None:
    if not os.environ.get("SOLITAIRE_QUIET"):
        print("solitaire-env: compiling for this machine. It takes some seconds, and only once.", file=sys.stderr)
