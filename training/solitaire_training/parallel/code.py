"""A digest of the code that is running, so that results of different code are never mixed."""

import functools
import hashlib
import importlib.util
from collections.abc import Callable
from pathlib import Path
from typing import Any

from solitaire_agents.references import OUR_PACKAGES, file_digest
from solitaire_env import InputError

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
