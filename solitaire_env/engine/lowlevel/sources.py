"""A digest of a module's source and of all that it imports, which is what its compiled code can depend on."""

import ast
import functools
import hashlib
import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path

_OUR_PACKAGES = ("solitaire_env", "solitaire_agents", "solitaire_training")


@functools.cache
def source_digest(module: str) -> str:
    """Call it while the module is being imported, so that it describes the code that runs and not a later edit."""
    reached = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in reached:
            reached[name], imported = _read(name)
            waiting += imported
    return hashlib.sha256(repr(sorted(reached.items())).encode()).hexdigest()


@functools.cache
def _read(name: str) -> tuple[str, tuple[str, ...]]:
    """A module's own digest, and the modules that it imports."""
    module = sys.modules.get(name)
    package = name.partition(".")[0]
    version = None if package in _OUR_PACKAGES else getattr(sys.modules.get(package), "__version__", None)
    if version is not None:  # a library's version stands for its sources
        return str(version), ()
    path = getattr(module, "__file__", None)
    if package in sys.stdlib_module_names or path is None or not path.endswith(".py"):
        return "", ()
    source = Path(path).read_bytes()
    imported = _imports(ast.parse(source), getattr(module, "__package__", None))
    return hashlib.sha256(source).hexdigest(), tuple(imported)


def _imports(node: ast.AST, package: str | None) -> Iterator[str]:
    """Compiled code sees only a module's globals, so imports inside functions do not count."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import):
            yield from (alias.name for alias in child.names)
        elif isinstance(child, ast.ImportFrom):
            origin = importlib.util.resolve_name("." * child.level + (child.module or ""), package)
            names = [f"{origin}.{alias.name}" for alias in child.names]
            submodules = [name for name in names if name in sys.modules]
            yield from submodules
            if len(submodules) < len(child.names):
                yield origin
        elif not isinstance(child, ast.FunctionDef | ast.ClassDef | ast.expr):
            yield from _imports(child, package)
