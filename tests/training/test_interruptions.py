"""Nothing is lost to a kill, a damaged checkpoint, a full disk or a second run."""

import errno
import json
import os
import random
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest

from solitaire_agents import load
from solitaire_training import TrainingSettings, train
from support import SMALL_RUN, SOLITAIRE, last_checkpoint, outcomes, wait_until

pytestmark = pytest.mark.slow

RUN = SMALL_RUN | {"steps": 4096}  # long enough to be caught part-way
SETTINGS = TrainingSettings("gilbert", **RUN)


def start(*arguments):
    return subprocess.Popen(
        [*SOLITAIRE, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def start_training(folder, *more):
    settings = [f"--set={name}={value}" for name, value in RUN.items()]
    return start("train", "gilbert", "--out", folder, "--resume", *settings, *more)


def steps_saved(folder):
    return max((int(path.stem.split("-")[1]) for path in folder.glob("checkpoint-*.npz")), default=-1)


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    train(SETTINGS, folder)
    return folder


@pytest.fixture
def undisturbed(finished_run):
    return last_checkpoint(finished_run)


def freeze(process):
    process.send_signal(signal.SIGSTOP)
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])


def test_a_run_killed_at_random_moments_ends_with_the_same_weights(tmp_path, undisturbed):
    """A frozen run's files are what a kill would leave. So one run, which is slow to start, serves for three kills."""
    rng, live = random.Random(0), tmp_path / "live"
    process = start_training(live, "--checkpoint-seconds", 0)

    def go_on_and_freeze():
        before = max(steps_saved(live), 0)
        process.send_signal(signal.SIGCONT)
        wait_until(lambda: steps_saved(live) > before, process)
        time.sleep(rng.uniform(0, 0.1))
        freeze(process)

    try:
        for name in ("first", "second"):
            go_on_and_freeze()
            shutil.copytree(live, tmp_path / name)
        go_on_and_freeze()
    finally:
        process.kill()
        process.communicate()
    for folder in (tmp_path / "first", tmp_path / "second", live):
        load(folder, "gilbert")
        assert steps_saved(folder) < RUN["steps"]
        train(SETTINGS, folder, resume=True)
        np.testing.assert_equal(last_checkpoint(folder), undisturbed)


def test_a_signal_writes_a_checkpoint_and_a_second_run_is_kept_out(tmp_path, undisturbed):
    before = -1
    for number in (signal.SIGINT, signal.SIGTERM):
        process = start_training(tmp_path)
        wait_until(lambda: steps_saved(tmp_path) > before, process)  # noqa: B023
        freeze(process)
        with pytest.raises(ValueError, match="Another run is using"):
            train(SETTINGS, tmp_path, overwrite=True)
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)
        errors = process.communicate()[1]
        assert process.returncode != 0
        assert before < 0 or f"resuming from step {before:,}" in errors
        before = steps_saved(tmp_path)
        assert f"Stopped at step {before:,}" in errors
        assert "Traceback" not in errors
    train(SETTINGS, tmp_path, resume=True)
    np.testing.assert_equal(last_checkpoint(tmp_path), undisturbed)


def test_a_truncated_checkpoint_gives_way_to_the_one_before(tmp_path, finished_run, undisturbed, capsys):
    shutil.copytree(finished_run, tmp_path, dirs_exist_ok=True)
    newest = max(tmp_path.glob("checkpoint-*.npz"))
    newest.write_bytes(newest.read_bytes()[:5000])
    train(SETTINGS, tmp_path, resume=True)
    assert "is damaged" in capsys.readouterr().err
    np.testing.assert_equal(last_checkpoint(tmp_path), undisturbed)
    for path in tmp_path.glob("checkpoint-*.npz"):
        path.write_bytes(b"")
    with pytest.raises(ValueError, match="Every checkpoint"):
        train(SETTINGS, tmp_path, resume=True)
    load(tmp_path, "gilbert")


def test_a_full_disk_is_reported_and_spoils_nothing(solitaire, tmp_path, undisturbed, monkeypatch):
    def fill_up(descriptor):
        if steps_saved(tmp_path) >= 0:
            os.ftruncate(descriptor, 10)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fill_up)
        status, _, errors = solitaire(
            "train", "gilbert", "--out", tmp_path, *(f"--set={k}={v}" for k, v in RUN.items())
        )
    assert (status, "Free some space" in errors) == (2, True)
    assert not list(tmp_path.glob(".*.partial"))
    train(SETTINGS, tmp_path, resume=True)
    np.testing.assert_equal(last_checkpoint(tmp_path), undisturbed)


def finished_chunks(folder):
    return sum(len(path.read_bytes().splitlines()) - 1 for path in folder.glob("*.progress"))


@pytest.mark.parametrize(
    ("command", "read"),
    [
        ("solve gilbert --deals 60 --nodes 50000 --out", lambda path: json.loads(path.read_text())["verdicts"]),
        ("compare gilbert --agents planner --deals 40 --json", outcomes),
    ],
)
def test_a_killed_run_over_deals_keeps_those_that_are_finished(solitaire, tmp_path, command, read):
    assert solitaire(*command.split(), tmp_path / "whole.json", "--workers", 1)[0] == 0
    process = start(*command.split(), tmp_path / "cut.json", "--workers", 1)
    wait_until(lambda: finished_chunks(tmp_path) >= 2, process)
    process.send_signal(signal.SIGSTOP)
    assert "Another run is using" in solitaire(*command.split(), tmp_path / "cut.json")[2]
    process.kill()
    process.communicate()
    with next(tmp_path.glob("*.progress")).open("a") as journal:
        journal.write('[[59, "half a li')
    assert "already done" in solitaire(*command.split(), tmp_path / "cut.json", "--workers", 1)[2]
    assert read(tmp_path / "cut.json") == read(tmp_path / "whole.json")
    assert {path.name for path in tmp_path.iterdir()} == {"cut.json", "whole.json"}


def test_ctrl_c_stops_the_solver_in_the_middle_of_a_deal(tmp_path):
    process = start("solve", "gilbert", "--deals", "15016:15018", "--seconds", 9999, "--out", tmp_path / "out.json")
    wait_until(lambda: finished_chunks(tmp_path) >= 1, process)
    os.killpg(process.pid, signal.SIGINT)
    errors = process.communicate(timeout=60)[1]
    assert (process.returncode, "Finished deals are kept" in errors, "Traceback" in errors) == (130, True, False)
