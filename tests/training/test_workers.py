"""Local processes and a real Ray cluster give the results of a serial run."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil
import pytest

from private_ray import keep_ray_private
from solitaire_env import InputError
from solitaire_training.parallel import deals
from solitaire_training.parallel.jobs import Needs, Workers, connected, run_jobs
from support import SOLITAIRE, outcomes, wait_until
from test_interruptions import finished_chunks
from test_training import EXPERIMENT

pytestmark = pytest.mark.slow

COMPARE = ["compare", "gilbert", "--agents", "planner", "--deals", "20"]
SOLVE = ["solve", "gilbert", "--deals", "130", "--nodes", "100000"]

CLUSTER = """
import sys, ray
context = ray.init(address="local", num_cpus=2, include_dashboard=False, _node_ip_address="127.0.0.1",
                   object_store_memory=100_000_000, _temp_dir=sys.argv[1], logging_level="ERROR")
print(context.address_info["gcs_address"], flush=True)
sys.stdin.read()
ray.shutdown()
"""
MODULE = """
def policy(observation, mask):
    return mask.nonzero()[0][-1]

def learn(task, report):
    task.make_vec(64).reset(seed=task.seed)
    report(task.steps // 2, policy)
    return policy
"""
JAX_EXPERIMENT = """
version = 1
games = ["gilbert"]
seeds = [0]
test_deals = 20

[learners.jax-ppo]
steps = 4096
envs = 128
rollout = 16
batch_size = 512
evaluations = 1
evaluation_deals = 20
"""


def test_local_processes_change_no_result(solitaire, tmp_path, monkeypatch):
    monkeypatch.setattr(deals, "_WORTH_NEW_PROCESSES_SECONDS", 0)
    monkeypatch.setattr(deals, "_TRIAL_SECONDS", 0.005)
    for workers in (1, 2):
        assert solitaire(*COMPARE, "--workers", workers, "--json", tmp_path / f"{workers}.json")[0] == 0
    assert outcomes(tmp_path / "1.json") == outcomes(tmp_path / "2.json")


@pytest.fixture(scope="module")
def cluster():
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory(prefix="ray") as folder:
        keep_ray_private(Path(folder), patch)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        # Its workers inherit its folder, which must not be the checkout.
        with subprocess.Popen([sys.executable, "-c", CLUSTER, folder], cwd=folder, **pipes) as head:
            address = head.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            yield address, psutil.Process(head.pid)


def busy_workers(head):
    return [child for child in head.children(recursive=True) if "ray::_call" in " ".join(child.cmdline())]


def test_ray_changes_no_result_although_a_worker_is_killed_halfway(solitaire, cluster, tmp_path):
    address, head = cluster
    solitaire(*SOLVE, "--workers", 1, "--out", tmp_path / "serial.json")
    process = subprocess.Popen([*SOLITAIRE, *SOLVE, "--ray-address", address, "--out", tmp_path / "ray.json"])
    wait_until(lambda: finished_chunks(tmp_path) >= 20, process)
    victims = []
    wait_until(lambda: victims.extend(busy_workers(head)) or victims, process)
    os.kill(victims[0].pid, signal.SIGKILL)
    assert process.wait(240) == 0
    serial, on_ray = (json.loads((tmp_path / name).read_text())["verdicts"] for name in ("serial.json", "ray.json"))
    assert on_ray == serial


@pytest.mark.long
def test_comparisons_and_experiments_run_on_ray(solitaire, cluster, tmp_path):
    (tmp_path / "plan.toml").write_text(EXPERIMENT.replace("[0, 1]", "[0]"))
    for name, where in (("serial", ["--workers", 1]), ("ray", ["--ray-address", cluster[0]])):
        assert solitaire(*COMPARE, "--json", tmp_path / f"{name}.json", *where)[0] == 0
        assert solitaire("experiment", tmp_path / "plan.toml", "--out", tmp_path / name, *where)[0] == 0
    assert outcomes(tmp_path / "serial.json") == outcomes(tmp_path / "ray.json")
    serial, on_ray = (sorted(path.name for path in (tmp_path / name).rglob("weights-*")) for name in ("serial", "ray"))
    assert len(serial) == 2
    assert on_ray == serial  # the names are checksums


@pytest.mark.long
def test_a_users_learner_and_agent_run_on_ray(cluster, tmp_path):
    (tmp_path / "mine.py").write_text(MODULE)
    for name, where in (("serial", "--workers 1"), ("ray", f"--ray-address {cluster[0]}")):
        for words in (
            f"compare gilbert --agents mine:policy --deals 40 --json {name}.json",
            f"benchmark mine:learn --tasks gilbert/default --seeds 1 --steps 100 --out {name}",
        ):
            subprocess.run([*SOLITAIRE, *words.split(), *where.split()], cwd=tmp_path, check=True)
    assert outcomes(tmp_path / "serial.json") == outcomes(tmp_path / "ray.json")
    serial, on_ray = (json.loads((tmp_path / name / "results.json").read_text())["runs"] for name in ("serial", "ray"))
    assert [run["test_wins"] for run in on_ray] == [run["test_wins"] for run in serial] != []


@pytest.mark.long
def test_jax_ppo_trains_on_ray(solitaire, cluster, tmp_path):
    (tmp_path / "plan.toml").write_text(JAX_EXPERIMENT)
    where = ("--out", tmp_path / "ray", "--ray-address", cluster[0])
    assert solitaire("experiment", tmp_path / "plan.toml", *where)[0] == 0
    (run,) = json.loads((tmp_path / "ray" / "results.json").read_text())["runs"]
    assert [point["steps"] for point in run["curve"]] == [0, 4096]
    assert len(run["test_wins"]) == 20


def test_a_workers_error_is_raised_as_itself(cluster):
    def fail(kind):
        raise kind("the worker's own")

    workers = Workers(ray_address=cluster[0])
    with connected(cluster[0]):
        for kind in (InputError, ZeroDivisionError):
            with pytest.raises(kind) as raised:
                list(run_jobs(fail, [kind], workers))
            assert (type(raised.value), str(raised.value)) == (kind, "the worker's own")


def test_arrays_reach_a_worker_writable_as_the_compiled_code_expects(cluster):
    weights = np.zeros(10**5)
    workers = Workers(ray_address=cluster[0])
    assert list(run_jobs(lambda _: weights.flags.writeable, [0], workers)) == [(0, True)]


def test_a_task_reserves_what_it_needs(cluster):
    def assigned(_):
        import ray

        return ray.get_runtime_context().get_assigned_resources()

    workers = Workers(ray_address=cluster[0])
    assert list(run_jobs(assigned, [0], workers, Needs(2, 100, "auto"))) == [(0, {"CPU": 2, "memory": 400 * 10**6})]


def test_an_address_with_no_cluster_is_refused_at_once(solitaire):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        status, _, errors = solitaire(*COMPARE, "--ray-address", f"127.0.0.1:{unused.getsockname()[1]}")
    assert (status, "No Ray cluster answers" in errors) == (2, True)
