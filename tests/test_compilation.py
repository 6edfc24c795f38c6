"""The cache of compiled code, and what the base install imports."""

import os
import subprocess
import sys

import pytest

CALLER = """
from callee import answer
from solitaire_env.engine.jit import entry

@entry
def ask():
    return answer()
"""
CALLEE = """
from solitaire_env.engine.jit import kernel

@kernel
def answer():
    return {}
"""


def python(code, folder=None, **settings):
    inherited = {
        name: value for name, value in os.environ.items() if name not in ("NUMBA_CACHE_DIR", "SOLITAIRE_QUIET")
    }
    done = subprocess.run(
        [sys.executable, "-B", "-c", code], cwd=folder, env=inherited | settings, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), done.stderr


@pytest.fixture
def ask(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(1))

    def call(**settings):
        output, errors = python("import caller; print(caller.ask())", tmp_path, **settings)
        return output, "compiling" in errors

    return call


def test_compiled_code_is_kept_until_a_callee_changes_or_the_cache_is_damaged(ask, tmp_path):
    assert [ask(), ask()] == [("1", True), ("1", False)]
    (tmp_path / "callee.py").write_text(CALLEE.format(2))
    assert ask() == ("2", True)
    for path in (tmp_path / "__pycache__").iterdir():
        path.write_bytes(b"damaged")
    assert [ask(), ask()] == [("2", True), ("2", False)]


def test_a_read_only_install_works_with_or_without_a_cache_folder(ask, tmp_path):
    (tmp_path / "__pycache__").write_text("a file in the way stops even root from writing there")
    assert [ask(), ask()] == [("1", True), ("1", False)]
    assert ask(XDG_CACHE_HOME=str(tmp_path / "__pycache__"), HOME=str(tmp_path / "__pycache__"))[0] == "1"


def test_only_training_imports_torch_and_help_imports_nothing_heavy():
    report = "; import sys; print([name for name in ('numpy', 'torch') if name in sys.modules])"
    assert python("import solitaire_cli.main" + report)[0] == "[]"
    assert python("import solitaire_training as t; t.compare(['ppo'], 'gilbert', 1)" + report)[0] == "['numpy']"


def test_a_missing_extra_is_one_line_with_the_install_command(solitaire, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "minari", None)
    status, _, errors = solitaire("dataset", "gilbert", "--out", tmp_path)
    assert (status, errors.count("\n"), "pip install '.[data]'" in errors) == (2, 1, True)
