"""A package takes from another only what that exports."""

import ast
import importlib
from pathlib import Path

import pytest

PACKAGES = ("solitaire_env", "solitaire_agents", "solitaire_training", "solitaire_cli")


def files_of(package):
    return sorted(Path(importlib.import_module(package).__file__).parent.rglob("*.py"))


def unexported(source, package):
    """The names that this source takes from other packages, and that are in no `__all__`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if is_foreign(alias.name, package))
        elif isinstance(node, ast.ImportFrom) and is_foreign(node.module, package):
            exported = getattr(importlib.import_module(node.module), "__all__", ())
            yield from (f"{node.module}.{alias.name}" for alias in node.names if alias.name not in exported)


def is_foreign(module, package):
    return module.partition(".")[0] in set(PACKAGES) - {package}


@pytest.mark.parametrize("package", PACKAGES)
def test_only_exported_names_cross_between_packages(package):
    assert [name for path in files_of(package) for name in unexported(path.read_text(), package)] == []


def test_a_reach_into_another_package_is_found():
    source = "from solitaire_env.game.rules import Rules\nfrom solitaire_env import Game\nimport solitaire_agents"
    assert list(unexported(source, "solitaire_cli")) == ["solitaire_env.game.rules.Rules", "solitaire_agents"]


@pytest.mark.parametrize("package", PACKAGES)
def test_no_module_is_named_with_an_underscore(package):
    names = {part for path in files_of(package) for part in (path.parent.name, path.stem)}
    assert {name for name in names if name.startswith("_")} <= {"__init__", "__main__"}
