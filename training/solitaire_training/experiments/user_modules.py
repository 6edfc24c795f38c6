"""The modules of the user's that a run imports, so that an edit to any of them is noticed."""

import hashlib
import sys
import sysconfig
import time
from collections.abc import Mapping
from pathlib import Path

from solitaire_agents.references import Reference

_EDITED = "edited during the run"
_INSTALL_FOLDERS = {"site-packages", "dist-packages"}
_OUR_PACKAGES = ("solitaire_env", "solitaire_agents", "solitaire_training", "solitaire_cli")


class ModuleWatch:
    """Make one before the run starts, in a process of the run's own."""

    def __init__(self, code: Reference) -> None:
        self._folder = Path(code.folder)
        self._package = code.name.partition(":")[0].partition(".")[0]
        self._standard_library = Path(sysconfig.get_path("stdlib"))
        self._started = time.time()
        self._digests: dict[str, str] = {}

    def digests(self) -> dict[str, str]:
        """A digest for each module imported so far, by its path from the folder of the command."""
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__")
            package = name.partition(".")[0]
            if isinstance(file, str) and package not in ("__main__", "__mp_main__", *_OUR_PACKAGES):
                self._note(Path(file), in_own_package=package == self._package)
        return dict(self._digests)

    def _note(self, path: Path, in_own_package: bool) -> None:
        is_library = not _INSTALL_FOLDERS.isdisjoint(path.parts) or path.is_relative_to(self._standard_library)
        if (is_library and not in_own_package) or not path.is_file():
            return
        is_nearby = path.is_relative_to(self._folder)
        key = str(path.relative_to(self._folder) if is_nearby else path)
        if key in self._digests:
            return
        if not self._started < path.stat().st_mtime <= time.time():
            self._digests[key] = _digest_of(path)
        elif is_nearby or in_own_package:  # elsewhere it is code that a library such as torch has just generated
            self._digests[key] = _EDITED


def edited_module(digests: Mapping[str, str], code: Reference) -> str | None:
    """One of these modules that has changed. One that is missing here may have been another machine's."""
    for key, digest in digests.items():
        path = Path(code.folder, key)
        if path.is_file() and _digest_of(path) != digest:
            return key
    return None


def _digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
