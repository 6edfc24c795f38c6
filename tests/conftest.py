import os
import signal
import sys

import pytest
from hypothesis import settings

# Numba checks no bounds unless asked, and reads this when it is first imported.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # torch's threads would fight with the other test process
os.environ["SOLITAIRE_QUIET"] = "1"  # or whichever test first compiles would find the notice of it among its errors

# A background job inherits "ignore", and would pass it on to the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# These need libraries that hold back Gymnasium, so `make test-libraries` runs them in a venv of their own.
collect_ignore = ["libraries"]

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("repeatable")


@pytest.fixture(autouse=True)
def private_cache_folder(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def solitaire(capsys, monkeypatch):
    """Run the command in this process, and give its exit status, output and errors."""
    from solitaire_cli.main import run

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["solitaire", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            run()
        return stopped.value.code or 0, *capsys.readouterr()

    return call
