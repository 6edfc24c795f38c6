"""Connect to a Ray cluster that is already running."""

import contextlib
import socket
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from solitaire_env import InputError

_CONNECT_SECONDS = 5


@contextlib.contextmanager
def connected(address: str) -> Iterator[Any]:
    """Yield the `ray` module. A connection that the caller already has is used, and left open."""
    import ray

    ours = not ray.is_initialized()
    if ours:
        _check_reachable(address)
        ray.init(address=address, logging_level="ERROR", log_to_driver=False)
    try:
        yield ray
    except ray.exceptions.RayError as error:
        cause = str(getattr(error, "cause", error)).strip().splitlines()[-1]
        raise OSError(f"A Ray task failed: {cause} Every node needs this release of solitaire-env.") from None
    finally:
        if ours:
            ray.shutdown()


def _check_reachable(address: str) -> None:
    """Ray itself would go on trying for many minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not parts.hostname or not parts.port:
            raise InputError("it is not HOST:PORT")
        socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Ray cluster answers at {address!r}: {error}. Start one with `ray start --head`."
        ) from None
