"""A user's own learner and agent, named as module:function."""

import json
import subprocess
import sys
from pathlib import Path

import gymnasium
import pytest

from solitaire_env import VALIDATION_DEALS
from solitaire_training import compare, evaluate
from solitaire_training.benchmark.results import shipped_baselines
from solitaire_training.benchmark.tasks import TASKS, tasks_named
from support import SOLITAIRE

pytestmark = pytest.mark.slow

MODULE = """
import os
from pathlib import Path

def policy(observation, mask):
    return mask.nonzero()[0][-1]

def learn(task, report):
    deals = task.make_vec(64).reset(seed=task.seed)[1]["deal"]
    with Path("calls.txt").open("a") as calls:
        print(task.settings.get("note"), *deals, file=calls)
    report(task.steps // 2, policy)
    if task.settings.get("fails") and not Path("mended").exists():
        os._exit(1) if task.settings["fails"] == "hard" else 1 / 0
    return policy
"""
EXPERIMENT = """
games = ["gilbert"]
seeds = [0, 1]
test_deals = 20
[settings]
steps = 100
evaluation_deals = 5
[learners.good]
learner = "mine:learn"
note = "good"
[learners.raises]
learner = "mine:learn"
fails = "soft"
[learners.crashes]
learner = "mine:learn"
fails = "hard"
"""


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(MODULE)
    yield
    sys.modules.pop("mine", None)


def run(*arguments):
    return subprocess.run([*SOLITAIRE, *map(str, arguments)], capture_output=True, text=True, check=False)


def calls():
    return [line.split() for line in Path("calls.txt").read_text().splitlines()]


def test_failures_are_reported_the_rest_goes_on_and_a_rerun_does_only_what_is_left():
    Path("plan.toml").write_text(EXPERIMENT)
    first = run("experiment", "plan.toml", "--out", "out", "--workers", 2)
    assert first.returncode == 2
    assert "4 of 6 runs failed" in first.stderr
    assert "Traceback" not in first.stderr
    assert "ZeroDivisionError" in first.stdout
    assert "its process died" in first.stdout
    one, other = (set(deals) for note, *deals in calls() if note == "good")
    assert not one & other

    Path("mended").touch()
    assert run("experiment", "plan.toml", "--out", "out", "--workers", 1).returncode == 0
    assert [note for note, *_ in calls()].count("good") == 2
    results = json.loads(Path("out/results.json").read_text())
    expected = evaluate("mine:policy", "gilbert", 20, forced_moves="skip").won
    assert {each["test_wins"] for each in results["runs"]} == {"".join(map(str, expected.astype(int)))}
    assert [[point["steps"] for point in each["curve"]] for each in results["runs"]] == [[50]] * 6
    assert [pair["chance_of_improvement"] for pair in results["pairs"]] == [None] * 3  # from two seeds


def test_the_benchmark_draws_the_shipped_baselines_and_marks_another_budget():
    Path("mine.py").write_text("def learn(task, report): return 'greedy'")  # which plays 2,000 test deals at once
    done = run("benchmark", "mine:learn", "--tasks", "gargantua/default", "--seeds", 1, "--steps", 100, "--out", "out")
    assert done.returncode == 0, done.stderr
    learners = json.loads(Path("out/results.json").read_text())["learners"]
    assert {each["label"]: each["like_for_like"] for each in learners} == {
        "mine-learn": False,
        "ppo-mlp (shipped)": True,
        "dqn-mlp (shipped)": True,
    }
    assert "mine-learn *" in Path("out/report.md").read_text()


@pytest.mark.parametrize("task", tasks_named(["quick"]))
def test_each_quick_task_ships_five_seeds_of_a_baseline_that_played_it(task):
    runs = shipped_baselines([task], 2000)
    assert runs
    for label in {run.label for run in runs}:
        assert [run.seed for run in runs if run.label == label] == [0, 1, 2, 3, 4]
    assert all((run.options, len(run.test_wins)) == (TASKS[task].options, 2000) and run.curve for run in runs)


def test_an_outside_agent_plays_in_a_command_as_it_does_in_python(solitaire):
    arguments = [
        "compare",
        "gilbert",
        "--agents",
        "mine:policy,ppo",
        "--deals",
        "40",
        "--baseline",
        "ppo",
        "--workers",
        "1",
    ]
    status, table, _ = solitaire(*arguments)
    comparison = compare(["mine:policy", "ppo"], "gilbert", 40)
    assert status == 0
    assert comparison.difference("mine:policy", "ppo").as_points() in table
    assert "Did you mean 'policy'" in solitaire("compare", "gilbert", "--agents", "mine:polcy")[2]


def test_a_pool_can_change_between_resets_and_validation_deals_are_given_only_on_purpose():
    env = gymnasium.make("solitaire_env:Gilbert-v0", deals=[20_001])
    envs = gymnasium.make_vec("solitaire_env:Gilbert-v0", 3, deals="validation")
    assert all(deal in VALIDATION_DEALS for deal in envs.reset(seed=0)[1]["deal"].tolist())
    env.unwrapped.deals = envs.unwrapped.deals = [30_000]
    assert [env.reset()[1]["deal"], *envs.reset()[1]["deal"]] == [30_000] * 4
    with pytest.raises(ValueError, match="validation deal"):
        env.unwrapped.deals = [VALIDATION_DEALS[0]]
