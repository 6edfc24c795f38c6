"""Connect to a Ray cluster that is already running."""

import contextlib
import socket
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from solitaire_env import InputError

_CONNECT_SECONDS = 5
_PROCESS_MB = 300
_SAME_PACKAGES = "Every node needs this release of solitaire-env, with the same extras."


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
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, ImportError | ray.exceptions.RayError):
            raise OSError(f"A Ray worker cannot load its work: {_gist(error.cause)} {_SAME_PACKAGES}") from None
        raise error.cause from error  # which holds the worker's traceback
    except ray.exceptions.RayError as error:
        raise OSError(f"Ray could not finish a task: {_gist(error)} Check the cluster, and run again.") from None
    finally:
        if ours:
            ray.shutdown()


def reservation(nodes: Sequence[Mapping[str, Any]], threads: int, memory_mb: int, device: str) -> dict[str, int]:
    """A task's options for `ray.remote`. Ray would wait for ever for what no node has, so that is refused."""
    offers = [node["Resources"] for node in nodes if node["Alive"]]
    has_gpu = any(offer.get("GPU") for offer in offers)
    gpus = 1 if device.startswith("cuda") or (device == "auto" and has_gpu) else 0
    memory = (_PROCESS_MB + memory_mb) * 10**6
    if not any(offer.get("memory", 0) >= memory and offer.get("GPU", 0) >= gpus for offer in offers):
        wanted = " and a GPU" if gpus else ""
        remedy = "use --device cpu" if gpus else "ask for less memory"
        raise InputError(
            f"No node of the Ray cluster has {memory // 10**6:,} MB{wanted} for a task. Add one, or {remedy}."
        )
    return {"num_cpus": threads, "num_gpus": gpus, "memory": memory}


def _gist(error: BaseException) -> str:
    """The last line of a traceback, or else the first of a message."""
    lines = str(error).strip().splitlines() or [type(error).__name__]
    line = lines[-1] if "Traceback" in str(error) else lines[0]
    return line.rstrip(".") + "."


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
