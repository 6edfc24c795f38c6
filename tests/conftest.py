import functools
import gc
import importlib.metadata
import os
import signal
import sys
import uuid

import pytest
from hypothesis import settings

# Numba checks no bounds unless asked, and reads this when it is first imported.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # torch's threads would fight with the other test process
os.environ["SOLITAIRE_QUIET"] = "1"  # or whichever test first compiles would find the notice of it among its errors

# The JAX tests run most functions only a few times, and with these flags XLA compiles them in a third of the time.
# It aborts at a flag that it does not know, and later releases have dropped the second.
XLA_FLAGS = "--xla_backend_optimization_level=0"
if any(found.version.startswith("0.10.") for found in importlib.metadata.distributions(name="jaxlib")):
    XLA_FLAGS += " --xla_cpu_use_fusion_emitters=false"
os.environ.setdefault("XLA_FLAGS", XLA_FLAGS)

# The libraries and the compilers make millions of objects that last, which would be scanned again and again.
gc.set_threshold(50_000)

# A background job inherits "ignore", and would pass it on to the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# These need libraries that hold back Gymnasium, so `make test-libraries` runs them in a venv of their own.
collect_ignore = ["libraries"]

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("repeatable")


# Entries are cached on disk, but each process compiles anew the kernels beneath one that it is the first to call.
# So the files that need the same kernels, or the same browser and server, run in one process.
GROUPS = [
    ("tests/agents/", "tests/released/", "tests/training/test_training.py", "tests/training/test_value_learner.py"),
    ("tests/env/", "tests/jax_games/"),
    ("tests/cli/test_keeping.py", "tests/cli/test_replay.py", "tests/cli/test_table"),
    # Files start in order of their number of tests. Apart, these long ones would come last and leave a core idle.
    ("tests/training/test_benchmark_runs.py", "tests/training/test_interruptions.py", "tests/training/test_workers.py"),
]


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    from xdist.scheduler import LoadFileScheduling

    class ByGroup(LoadFileScheduling):
        def _split_scope(self, nodeid):
            return next((group[0] for group in GROUPS if nodeid.startswith(group)), super()._split_scope(nodeid))

    return ByGroup(config, log) if config.getvalue("dist") == "loadfile" else None


def pytest_collection_finish():
    gc.freeze()  # what has been imported by now need never be scanned


@pytest.fixture(autouse=True)
def private_cache_folder(tmp_path_factory, monkeypatch):
    """Whoever needs the folder makes it. `mktemp` would list all the earlier ones for each test."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "caches" / uuid.uuid4().hex))


@pytest.fixture
def no_figures(monkeypatch):
    """For a test of something else, since an experiment's figures take seconds to draw."""
    monkeypatch.setattr("solitaire_training.benchmark.report._write_figures", lambda *_: [])


@pytest.fixture(scope="session")
def commands_built_once():
    """Typer would read the signature of every command at every call."""
    import typer.main

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(typer.main, "get_command", functools.cache(typer.main.get_command))
        yield


@pytest.fixture
def solitaire(capsys, monkeypatch, commands_built_once):
    """Run the command in this process, and give its exit status, output and errors."""
    from solitaire_cli.main import run

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["solitaire", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            run()
        return stopped.value.code or 0, *capsys.readouterr()

    return call
