"""Machines with no home folder, no file locks, or fewer cores to use than they have."""

import errno
import json
import os
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from solitaire_env import InputError
from solitaire_training.parallel import Workers
from support import SMALL_RUN

fcntl = pytest.importorskip("fcntl")
pwd = pytest.importorskip("pwd")

SMALL = " ".join(f"--set {name}={value}" for name, value in SMALL_RUN.items())
COMMANDS = [
    "compare gilbert --agents random --deals 5 --workers 1",
    "compare gilbert --agents random --deals 5 --workers 1 --json out.json",
    "solve gilbert --deals 2 --nodes 100 --workers 1",
    f"train gilbert --learner ppo-mlp --out run {SMALL}",
]


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_home(monkeypatch):
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    for name in ("HOME", "XDG_CACHE_HOME", "MINARI_DATASETS_PATH", "USER", "LOGNAME"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_needs_no_home_folder(solitaire, no_home, command):
    assert solitaire(*command.split())[0] == 0
    assert not Path("~").exists()


@pytest.mark.slow
def test_a_data_set_needs_a_folder_where_there_is_no_home(solitaire, no_home):
    command = ["dataset", "gilbert", "--agent", "greedy", "--deals", "20000:20001"]
    status, _, errors = solitaire(*command)
    assert (status, "Give a folder with --out" in errors) == (2, True)
    assert solitaire(*command, "--out", "sets")[0] == 0


@pytest.mark.slow
@pytest.mark.parametrize("number", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
@pytest.mark.parametrize("command", COMMANDS[1::2])
@pytest.mark.filterwarnings("ignore:.*flock")
def test_a_command_needs_no_locks(solitaire, monkeypatch, command, number):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(fcntl, "flock", refuse)
    assert solitaire(*command.split())[0] == 0
    assert solitaire(*command.split(), "--resume")[0] == 0


def test_the_default_workers_keep_to_a_containers_quota(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    quota = tmp_path / "cpu.max"
    quota.write_text("300000 100000")
    exists, open_file = os.path.exists, open

    def in_container(path):
        return quota if path == "/sys/fs/cgroup/cpu.max" else path

    monkeypatch.setattr(os.path, "exists", lambda path: exists(in_container(path)))
    monkeypatch.setattr("builtins.open", lambda path, *args, **kwargs: open_file(in_container(path), *args, **kwargs))
    assert Workers(None).local_count == 3


def test_windows_gets_no_more_workers_than_it_can_wait_for(monkeypatch):
    assert Workers(None).local_count >= 1  # imports joblib as this system has it
    monkeypatch.setattr("joblib.externals.loky.backend.context._cpu_count_user", lambda count: count)
    monkeypatch.setattr(os, "cpu_count", lambda: 128)
    monkeypatch.setattr(sys, "platform", "win32")
    assert 60 <= Workers(None).local_count <= 61
    with pytest.raises(InputError, match="from 1 to 61"):
        Workers(62)


def test_the_command_says_its_version(solitaire):
    assert solitaire("--version")[:2] == (0, f"solitaire-env {version('solitaire-env')}\n")


@pytest.mark.slow
def test_tensorboard_finds_the_scalars_and_none_that_a_kill_left_behind(solitaire):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    from solitaire_training.run.folder import Board

    def steps_of(tag):
        return [event.step for event in EventAccumulator("run/tensorboard").Reload().Scalars(tag)]

    assert solitaire(*COMMANDS[-1].split())[0] == 0
    killed = Board(Path("run"), first_step=513)
    killed.record({"eval/success_rate": 1.0}, 900)
    killed.close()
    assert steps_of("eval/success_rate") == [0, 256, 512, 900]
    assert solitaire("train", "gilbert", "--out", "run", "--resume", "--steps", 1024)[0] == 0
    curve = json.loads(Path("run/run.json").read_text())["curve"]
    assert steps_of("eval/success_rate") == [point["steps"] for point in curve] == [0, 256, 512, 1024]


def test_tensorboard_reads_logs_in_the_order_of_writing_even_within_a_second(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    from solitaire_training.run.folder import Board

    steps = list(range(120))
    for step in steps:
        board = Board(tmp_path, first_step=step)
        board.record({"loss": 1.0}, step)
        board.close()
    assert [event.step for event in EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("loss")] == steps
