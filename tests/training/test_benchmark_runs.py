"""An outside learner's process: Ctrl-C, and edits to its code."""

import json
import os
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import psutil
import pytest

from support import SOLITAIRE, wait_until

pytestmark = pytest.mark.slow

ARGUMENTS = ["benchmark", "mine:learn", "--tasks", "gilbert/default", "--set", "evaluation_deals=2", "--out", "out"]
STUBBORN = """
import os, pathlib, signal, subprocess, sys, time

def learn(task, report):
    stopped = []
    signal.signal(signal.SIGTERM, lambda *_: stopped.append(True))
    sleeper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
    orphan = subprocess.check_output("sleep 300 > /dev/null & echo $!", shell=True, text=True)
    pathlib.Path(f"{task.seed}.draft").write_text(f"{os.getpid()} {sleeper.pid} {orphan}")
    pathlib.Path(f"{task.seed}.draft").rename(f"{task.seed}.pids")
    while not stopped:
        time.sleep(0.05)
    return "random"
"""
IMPORTS_LATE = """
import pathlib

def learn(task, report):
    import mine_helper
    with pathlib.Path("calls").open("a") as calls:
        calls.write(mine_helper.WORD)
    return "random"
"""


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    sys.modules.pop("mine", None)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.skipif(sys.platform == "win32", reason="it signals a process group")
@pytest.mark.parametrize(("workers", "number"), [(1, "SIGINT"), (2, "SIGINT"), (1, "SIGKILL")])
def test_stopping_the_command_stops_all_that_a_learner_started_and_keeps_no_result(workers, number):
    Path("mine.py").write_text(STUBBORN)
    command = subprocess.Popen(
        [*SOLITAIRE, *ARGUMENTS, "--seeds", str(workers), "--workers", str(workers)],
        start_new_session=True,
    )
    wait_until(lambda: len(list(Path().glob("*.pids"))) == workers, command)
    pids = [int(pid) for path in Path().glob("*.pids") for pid in path.read_text().split()]
    os.killpg(command.pid, getattr(signal, number))
    assert command.wait(60) != 0
    wait_until(lambda: not any(map(is_running, pids)), seconds=20)
    records = [json.loads(path.read_text()) for path in Path("out").rglob("experiment-run.json")]
    assert ["test_wins" in record for record in records] == [False] * workers


BURNS_IN_AN_ORPHAN = """
import pathlib, subprocess, sys, time

def learn(task, report):
    work = "import time, pathlib\\nwhile time.process_time() < 1: pass\\npathlib.Path('burnt').touch(); time.sleep(60)"
    subprocess.run(["sh", "-c", '"$0" -c "$1" &', sys.executable, work])
    while not pathlib.Path("burnt").exists():
        time.sleep(0.05)
    return "random"
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it needs process groups")
def test_a_run_is_charged_for_a_process_that_has_lost_its_parent_and_says_where_it_ran(solitaire, no_figures):
    Path("mine.py").write_text(BURNS_IN_AN_ORPHAN)
    report = solitaire(*ARGUMENTS, "--seeds", 1, "--workers", 1)[1]
    (run,) = json.loads(Path("out/results.json").read_text())["runs"]
    assert run["cpu_seconds"] >= 1
    assert f"solitaire-env {version('solitaire-env')} on {run['machine']}" in report


def test_an_edit_to_a_module_that_was_imported_inside_the_learner_sets_its_run_aside(solitaire, no_figures):
    Path("mine.py").write_text(IMPORTS_LATE)
    for word in ("old", "old", "newer"):
        Path("mine_helper.py").write_text(f"WORD = {word!r}")
        status, _, notices = solitaire(*ARGUMENTS, "--seeds", 1, "--workers", 1)
        assert status == 0
    assert Path("calls").read_text() == "oldnewer"
    assert "other code in mine_helper.py" in notices
