"""A user's own code, named as `module:function`, and the one digest by which an edit to code is noticed."""

import contextlib
import difflib
import hashlib
import importlib
import math
import pkgutil
import re
import sys
import sysconfig
import time
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from solitaire_env import InputError

__all__ = ["OUR_PACKAGES", "Reference", "error_in_brief", "file_digest", "is_reference"]

OUR_PACKAGES = ("solitaire_env", "solitaire_agents", "solitaire_training", "solitaire_cli")

_FORM = re.compile(r"[\w./-]+:[A-Za-z_][\w.]*")
_INSTALL_FOLDERS = {"site-packages", "dist-packages"}
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
_EDITED = "edited during the run"


def is_reference(name: Any) -> bool:
    return isinstance(name, str) and bool(_FORM.fullmatch(name)) and not Path(name).exists()


def file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@dataclass(frozen=True)
class Reference:
    """A name in a user's module. It pickles as text, so a worker imports the code itself.

    Attributes:
        name: "module:function".
        folder: where the module is looked for before the installed packages.
        sources: what `modules` gave when it was first found.
    """

    name: str
    folder: str
    sources: Mapping[str, str]

    @classmethod
    def find(cls, name: str) -> "Reference":
        bare = cls(name, str(Path.cwd()), {})
        bare.resolve()
        return cls(name, bare.folder, bare.modules())

    def resolve(self) -> Any:
        module, _, attribute = self.name.partition(":")
        if module.endswith(".py") or not all(part.isidentifier() for part in module.split(".")):
            proper = ".".join(Path(module.removesuffix(".py")).parts[-2:]).lstrip("./").replace("-", "_")
            raise InputError(f"Name the module as Python imports it, such as {proper}:{attribute}, not {self.name}")
        if edited := self.edited_among(self.sources):
            raise InputError(f"{edited} was edited during the run, or a node has another copy. Run again.")
        with self._importing(module):
            found = pkgutil.resolve_name(f"{module}:")
        try:
            return pkgutil.resolve_name(self.name)
        except (AttributeError, ValueError):
            similar = difflib.get_close_matches(attribute, dir(found), n=1)
            hint = f" Did you mean {similar[0]!r}?" if similar else ""
            raise InputError(f"{module} has no {attribute!r}.{hint}") from None

    def modules(self, since: float = math.inf) -> dict[str, str]:
        """A digest of each of the user's modules imported so far, by its path from the folder.

        One that was edited after the time `since` may not be what is running, so its digest matches no file.
        """
        digests = {}
        for name, module in list(sys.modules.items()):
            path = Path(str(getattr(module, "__dict__", {}).get("__file__")))
            is_in_package = name.partition(".")[0] == re.split("[.:]", self.name)[0]
            if name.endswith("main__") or not (is_in_package or _is_users(path)) or not path.is_file():
                continue
            is_nearby = path.is_relative_to(self.folder)
            key = str(path.relative_to(self.folder) if is_nearby else path)
            if not since < path.stat().st_mtime <= time.time():
                digests[key] = file_digest(path)
            elif is_nearby or is_in_package:  # elsewhere it is code that a library such as torch has just generated
                digests[key] = _EDITED
        return dict(sorted(digests.items()))

    def edited_among(self, digests: Mapping[str, str]) -> str | None:
        """One of these modules that has changed. One that is missing here may have been another machine's."""
        for key, digest in digests.items():
            path = Path(self.folder, key)
            if path.is_file() and file_digest(path) != digest:
                return key
        return None

    @contextlib.contextmanager
    def _importing(self, module: str) -> Iterator[None]:
        if self.folder not in sys.path:
            sys.path.insert(0, self.folder)
        importlib.invalidate_caches()
        try:
            with contextlib.redirect_stdout(sys.stderr):  # results may be piped
                yield
        except (Exception, SystemExit) as error:
            if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
                raise InputError(
                    f"There is no module {module!r} in {self.folder} or among the installed packages. "
                    "Run from its folder, or install it. On a cluster, every node needs it."
                ) from None
            raise InputError(f"Importing {module} failed: {error_in_brief(error)}") from error


def error_in_brief(error: BaseException) -> str:
    """What went wrong in a user's code, and the line of theirs where it did."""
    frames = [each for each in traceback.extract_tb(error.__traceback__) if _is_users(Path(each.filename))]
    where = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return " ".join(f"{type(error).__name__}: {error}{where}".split())


def _is_users(path: Path) -> bool:
    """Whether a file is the user's own code, and not a library's or ours."""
    is_library = not _INSTALL_FOLDERS.isdisjoint(path.parts) or path.is_relative_to(_STANDARD_LIBRARY)
    is_ours = not set(OUR_PACKAGES).isdisjoint(path.parts[-4:-1])
    return bool(path.suffix) and not is_library and not is_ours
