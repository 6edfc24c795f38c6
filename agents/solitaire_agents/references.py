"""A user's own code, named as `module:function`."""

import ast
import contextlib
import difflib
import functools
import hashlib
import importlib
import importlib.util
import operator
import re
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from solitaire_env import InputError

__all__ = ["Reference", "error_in_brief", "is_reference"]

_FORM = re.compile(r"[\w./-]+:[A-Za-z_][\w.]*")


def is_reference(name: Any) -> bool:
    return isinstance(name, str) and bool(_FORM.fullmatch(name)) and not Path(name).exists()


@dataclass(frozen=True)
class Reference:
    """A name in a user's module. It pickles as text, so a worker imports the code itself.

    Attributes:
        name: "module:function".
        folder: where the module is looked for before the installed packages.
        digest: of the module's source when it was first found, and of what it imports from beside it.
    """

    name: str
    folder: str
    digest: str

    @classmethod
    def find(cls, name: str) -> "Reference":
        folder = str(Path.cwd())
        return cls(name, folder, _digest(_import(name, folder)))

    def resolve(self) -> Any:
        module = _import(self.name, self.folder)
        attribute = self.name.partition(":")[2]
        if _digest(module) != self.digest:
            raise InputError(f"{module.__name__} was edited during the run, or a node has another copy. Run again.")
        try:
            return operator.attrgetter(attribute)(module)
        except AttributeError:
            similar = difflib.get_close_matches(attribute, dir(module), n=1)
            hint = f" Did you mean {similar[0]!r}?" if similar else ""
            raise InputError(f"{module.__name__} has no {attribute!r}.{hint}") from None


def error_in_brief(error: BaseException) -> str:
    """What went wrong in a user's code, and the line of theirs where it did."""
    frames = [each for each in traceback.extract_tb(error.__traceback__) if _is_users(Path(each.filename))]
    where = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return " ".join(f"{type(error).__name__}: {error}{where}".split())


def _import(name: str, folder: str) -> ModuleType:
    module, _, attribute = name.partition(":")
    if module.endswith(".py") or not all(module.split(".")) or "/" in module:
        proper = ".".join(Path(module.removesuffix(".py")).parts[-2:]).lstrip("./")
        raise InputError(f"Name the module as Python imports it, such as {proper}:{attribute}, not {name}")
    if folder not in sys.path:
        sys.path.insert(0, folder)
    importlib.invalidate_caches()
    try:
        with contextlib.redirect_stdout(sys.stderr):  # results may be piped
            return importlib.import_module(module)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            raise InputError(
                f"There is no module {module!r} in {folder} or among the installed packages. "
                "Run from its folder, or install it. On a cluster, every node needs it."
            ) from None
        raise InputError(f"Importing {module} failed: {error_in_brief(error)}") from error


@functools.cache
def _digest(module: ModuleType) -> str:
    """A hash of the module's source, and of the user's other modules that it imports."""
    sources: dict[str, bytes] = {}
    waiting = [module]
    while waiting:
        current = waiting.pop()
        path = Path(getattr(current, "__file__", None) or "")
        if current.__name__ not in sources and path.is_file() and (current is module or _is_users(path)):
            sources[current.__name__] = path.read_bytes()
            waiting += [sys.modules[name] for name in _imports_in(path, current) if name in sys.modules]
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()


def _is_users(path: Path) -> bool:
    """Whether a file is the user's own code, and not a library's or ours."""
    libraries = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    ours = any(re.fullmatch("solitaire_(env|agents|training|cli)", part) for part in path.parts[-4:-1])
    return path.suffix == ".py" and not ours and not any(map(path.is_relative_to, libraries))


def _imports_in(path: Path, module: ModuleType) -> Iterator[str]:
    """The names that its import statements may stand for, leaving out those inside functions."""
    if path.suffix != ".py":
        return
    for node in ast.parse(path.read_bytes()).body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), module.__package__)
            yield origin
            yield from (f"{origin}.{alias.name}" for alias in node.names)
