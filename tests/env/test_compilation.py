"""The cache of compiled code, and what the base install imports."""

import copy
import os
import subprocess
import sys

import pytest

from solitaire_env import Game
from solitaire_env.game.game import positions_of
from solitaire_env.game.options import make_setup
from solitaire_env.game.rules import get_rules
from support import SOLITAIRE

pytestmark = pytest.mark.slow

CALLER = """
from callee import answer
from solitaire_env.engine.lowlevel.jit import entry

@entry
def ask():
    return answer()
"""
CALLEE = """
from solitaire_env.engine.lowlevel.jit import kernel

@kernel
def answer():
    return {}
"""
LATE_IMPORT = """
def early(): ...
from .values import VALUE
TEXT = '''
def in_a_string(): ...
'''
"""
GENERIC = """
from solitaire_env.engine.lowlevel.jit import entry

def answer(record): ...

@entry
def ask(records):
    return answer(records[0])
"""
IMPLEMENTATION = """
import numpy as np
from caller import answer
from solitaire_env.engine.lowlevel.jit import implement, kernel

RECORDS = np.zeros(1, [("unused", np.int64)])

@kernel
def fixed(record):
    return {}

implement(answer, RECORDS.dtype, fixed)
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


def test_compiled_code_is_loaded_without_the_compiler_until_a_callee_changes(ask, tmp_path):
    assert ask() == ("1", True)
    code = "import caller, sys; print(caller.ask(), 'numba.np.arraymath' in sys.modules)"
    assert python(code, tmp_path) == ("1 False", "")
    (tmp_path / "callee.py").write_text(CALLEE.format(2))
    assert ask() == ("2", True)


def test_an_edit_is_noticed_through_a_constant_in_another_folder(ask, tmp_path):
    (tmp_path / "far").mkdir()
    (tmp_path / "far" / "__init__.py").write_text(LATE_IMPORT)
    (tmp_path / "callee.py").write_text("from far import VALUE" + CALLEE.format("VALUE"))
    for value in ("3", "4"):
        (tmp_path / "far" / "values.py").write_text(f"VALUE = {value}")
        assert ask() == (value, True)
    (tmp_path / "unrelated.py").write_text("")
    assert ask() == ("4", False)


def test_an_edit_to_an_implementation_that_the_entry_does_not_import_is_noticed(tmp_path):
    (tmp_path / "caller.py").write_text(GENERIC)
    for value in ("1", "2"):
        (tmp_path / "player.py").write_text(IMPLEMENTATION.format(value))
        assert python("import caller, player; print(caller.ask(player.RECORDS))", tmp_path)[0] == value


def test_an_edit_after_the_import_does_not_file_old_code_as_new(ask, tmp_path):
    code = f"import caller; open('callee.py', 'w').write({CALLEE.format(2)!r}); print(caller.ask())"
    assert python(code, tmp_path)[0] == "1"
    assert ask() == ("2", True)


def test_a_damaged_file_costs_a_compilation_and_is_replaced(ask, tmp_path):
    ask()
    (path,) = (tmp_path / "__pycache__").iterdir()
    whole = path.read_bytes()
    for damaged in (b"damaged", whole[: len(whole) // 2], whole.replace(b"ELF", b"\0\0\0")):
        path.write_bytes(damaged)
        assert ask() == ("1", True)
        assert path.read_bytes() != damaged
    assert ask() == ("1", False)


def test_old_code_does_not_run_after_a_failed_write(ask, tmp_path):
    ask()
    (tmp_path / "callee.py").write_text(CALLEE.format(2))
    full_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)); "
    assert python(full_disk + "import caller; print(caller.ask())", tmp_path)[0] == "2"
    assert len(list((tmp_path / "__pycache__").iterdir())) == 1
    assert ask() == ("2", True)


def test_the_command_says_that_it_cannot_run_with_numba_switched_off():
    settings = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([*SOLITAIRE, "compare", "gilbert"], env=settings, capture_output=True, text=True)
    assert (done.returncode, "NUMBA_DISABLE_JIT" in done.stderr, "Traceback" in done.stderr) == (2, True, False)


def test_the_command_shows_the_traceback_of_a_bug(solitaire, monkeypatch):
    monkeypatch.setattr("solitaire_env.formats.in_form", lambda *_: int("a bug"))
    with pytest.raises(ValueError, match="a bug"):
        solitaire("deal", "gilbert", 1)


def test_a_read_only_install_works_with_or_without_a_cache_folder(ask, tmp_path):
    (tmp_path / "__pycache__").write_text("a file in the way stops even root from writing there")
    assert [ask(), ask()] == [("1", True), ("1", False)]
    assert ask(XDG_CACHE_HOME=str(tmp_path / "__pycache__"), HOME=str(tmp_path / "__pycache__"))[0] == "1"


def test_only_training_imports_torch_and_help_imports_nothing_heavy():
    report = "; import sys; print([name for name in ('numpy', 'torch') if name in sys.modules])"
    assert python("import solitaire_cli.main" + report)[0] == "[]"
    comparing = "import solitaire_training as t; t.compare(['ppo'], 'gilbert', 1)"
    assert python(comparing + report, **os.environ)[0] == "['numpy']"


def test_a_missing_extra_is_one_line_with_the_install_command(solitaire, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "minari", None)
    status, _, errors = solitaire("dataset", "gilbert", "--out", tmp_path)
    assert (status, errors.count("\n"), "pip install '.[data]'" in errors) == (2, 1, True)


def test_records_share_one_dtype_object_so_that_numba_dispatches_quickly():
    assert make_setup(get_rules("gilbert"), "all").dtype is make_setup(get_rules("gargantua"), "useful").dtype
    game = Game("gilbert")
    assert positions_of(copy.deepcopy(game)).dtype is positions_of(game).dtype
