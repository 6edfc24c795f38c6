"""Find the device to train on, and say clearly when it is missing or too small."""

import contextlib
import os
import re
import warnings
from collections.abc import Iterator
from typing import Any

import jax

from solitaire_env import InputError
from solitaire_env.game import brief

_REMEDY = "Lower envs, rollout, batch_size or width, as in --set envs=1024."
_threads_at_start: list[int] = []


def find_device(name: str, threads: int) -> Any:
    """`name` is "cpu", "auto", or a platform such as "cuda" with an optional index: "cuda:1"."""
    match = re.fullmatch(r"(cpu|auto|cuda|gpu|rocm|tpu)(?::(\d{1,4}))?", str(name))
    if not match:
        raise InputError(f"Give the device as cpu, auto, cuda, cuda:1 or tpu, not {brief(name)}")
    platform = match[1]
    index = int(match[2] or 0)
    try:
        with _thread_count(threads):
            devices = jax.devices(None if platform == "auto" else platform)
    except RuntimeError:
        raise InputError(
            f"JAX finds no {platform} device. For a GPU, install its build of JAX, such as pip install 'jax[cuda12]'. "
            "Or use --device cpu."
        ) from None
    if index >= len(devices):
        raise InputError(f"There is no device {name}: JAX finds {len(devices)}, numbered from 0.")
    return devices[index]


@contextlib.contextmanager
def _thread_count(threads: int) -> Iterator[None]:
    """XLA sizes its pool of CPU threads from this variable, once, when JAX first looks for devices."""
    _threads_at_start.append(threads)
    if threads != _threads_at_start[0]:
        warnings.warn(
            f"JAX has started with threads={_threads_at_start[0]}, and keeps that. For {threads}, use a new process.",
            stacklevel=2,
        )
    before = os.environ.get("PJRT_NPROC")
    os.environ["PJRT_NPROC"] = str(threads)
    try:
        yield
    finally:
        del os.environ["PJRT_NPROC"]
        if before is not None:
            os.environ["PJRT_NPROC"] = before


def check_memory(device: Any, needed_bytes: int) -> None:
    """Refuse before anything is allocated: on a CPU, too little memory gets the process killed without a word."""
    available = _memory_of(device)
    if available is not None and needed_bytes > available:
        raise InputError(
            f"This run needs {needed_bytes / 1e9:,.1f} GB, and the {device.platform} has {available / 1e9:,.1f} GB "
            f"of memory. {_REMEDY}"
        )


def _memory_of(device: Any) -> int | None:
    if device.platform != "cpu":
        return (device.memory_stats() or {}).get("bytes_limit")
    if hasattr(os, "sysconf"):
        return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return None


@contextlib.contextmanager
def memory_errors_explained(device: Any) -> Iterator[None]:
    try:
        yield
    except (jax.errors.JaxRuntimeError, ValueError) as error:  # XLA raises either
        if "RESOURCE_EXHAUSTED" not in str(error):
            raise
        raise InputError(f"The {device.platform} ran out of memory. {_REMEDY} Or stop what else uses it.") from None
