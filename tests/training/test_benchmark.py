"""The benchmark's tasks, what it counts, and what its report says."""

import dataclasses
import json
import multiprocessing
import pickle
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from solitaire_agents import Agent, Policy, load
from solitaire_agents.references import Reference
from solitaire_env import GameBatch
from solitaire_training import evaluate
from solitaire_training.evaluation.statistics import mean_difference
from solitaire_training.experiments import experiment_from, write_report
from solitaire_training.experiments.blind import learn_blindly
from solitaire_training.experiments.built_in import train_and_test
from solitaire_training.experiments.groups import group_runs, marks_of
from solitaire_training.experiments.outside import OutsideRun
from solitaire_training.experiments.references import (
    REFERENCES,
    REFERENCES_FILE,
    REFERENCES_FORMAT,
    measure_reference,
    reference_key,
    references_for,
)
from solitaire_training.experiments.results import RunResult, shipped_baselines, win_rate_of
from solitaire_training.experiments.suite import TASKS, tasks_named
from solitaire_training.learning.curve import CurvePoint

BUDGET = 2000
FIRST = Policy(lambda _, masks: masks.argmax(1), batched=True)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a function as an outside learner, in this process, on a named task with a small budget."""

    def run_learner(learn, task="gilbert/default", deals=5):
        monkeypatch.setitem(TASKS, task, TASKS[task]._replace(steps=BUDGET))
        monkeypatch.setattr(Reference, "resolve", lambda _: learn)
        learners = {"mine": {"learner": "support:played", "evaluation_deals": deals}}
        (planned,) = experiment_from({"tasks": [task], "seeds": [0], "learners": learners}).runs
        return OutsideRun(planned, planned.settings, tmp_path, deals).learn_and_test("cpu")

    return run_learner


def play(envs, steps, **reset):
    _, info = envs.reset(**reset)
    for _ in range(steps // envs.num_envs):
        info = envs.step(info["action_mask"].argmax(1))[4]
    return FIRST


def marks(result):
    return "; ".join(marks_of(result, result))


def test_words_select_among_the_quick_tasks_and_suites_have_names():
    kinds = ("cards", "default", "sparse", "all-moves")
    quick = [f"{game}/{kind}" for game in ("gargantua", "gilbert") for kind in kinds]
    assert tasks_named(["quick"]) == tasks_named(["gargantua", "gilbert"]) == quick
    assert tasks_named(["sparse"]) == ["gargantua/sparse", "gilbert/sparse"]
    assert tasks_named(["standard"]) == tasks_named(["default-10m", "sparse-10m", "200-deals-10m", "open"])
    assert len(tasks_named(["standard"])) == 7


def assign_a_pool_later(task):
    envs = task.make_vec(100)
    envs.reset(seed=0)
    envs.deals = [20_000]
    for _ in range(BUDGET // 100):
        envs.step(envs.action_masks().argmax(1))
    return FIRST


def play_test_games(task):
    return play(task.make_vec(100), BUDGET, options={"games": GameBatch(task.variant, range(100), **task.options)})


@pytest.mark.parametrize(
    ("learn", "mark"),
    [
        (lambda task: play(task.make_vec(100), BUDGET + 200, seed=0), ""),
        (lambda task: play(task.make_vec(100), BUDGET + 300, seed=0), "took 2,300 steps, not 2,000"),
        (lambda task: play(task.make_vec(100), BUDGET - 300, seed=0), "took 1,700 steps, not 2,000"),
        (lambda task: play(pickle.loads(pickle.dumps(task.make_vec(100))), BUDGET), ""),
        (lambda task: FIRST, "reported 0 steps, not 2,000"),
        (lambda task: play(task.make_vec(100, deals=[20_000]), BUDGET), "used a pool of its own"),
        (assign_a_pool_later, "used a pool of its own"),
        (lambda task: play(task.make_vec(100, deals="validation"), BUDGET), "met validation deals; used a pool"),
        (lambda task: play(task.make_vec(100), BUDGET, options={"deal": 7}), "met test deals; chose its own"),
        (play_test_games, "met test deals; chose its own"),
    ],
)
@pytest.mark.slow
def test_a_run_is_marked_for_what_its_envs_saw(run, learn, mark):
    found = marks(run(lambda task, report: learn(task)))
    assert found.startswith(mark) if mark else found == ""


@pytest.mark.skipif(sys.platform == "win32", reason="it forks")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_steps_of_a_subprocess_are_counted(run):
    def learn(task, report):
        envs = task.make_vec(100)
        play(envs, 500)
        worker = multiprocessing.get_context("fork").Process(target=play, args=(envs, 1500))
        worker.start()
        worker.join()
        return FIRST

    assert run(learn).steps == BUDGET


def test_the_curve_has_the_steps_that_were_counted_whatever_is_reported(run):
    def learn(task, report):
        report(0, FIRST)
        report(700, play(task.make_vec(100), 500))
        return play(task.make_vec(100), 400)

    result = run(learn)
    assert ([point.steps for point in result.curve], result.steps_reported) == ([0, 500, 900], False)


@pytest.mark.slow
def test_steps_in_jax_are_labelled_as_reported(run):
    jax = pytest.importorskip("jax")

    def learn(task, report):
        env = task.make_jax()
        assert jax.eval_shape(env.init, jax.random.key(0)).observation.shape == env.observation_shape
        report(BUDGET, FIRST)
        return FIRST

    result = run(learn, "gargantua/200-deals-10m")
    assert (result.steps, result.steps_reported, marks(result)) == (BUDGET, True, "")


@pytest.mark.parametrize("resumes", [True, False])
def test_an_interrupted_runs_steps_count_only_if_its_learner_goes_on_from_them(run, resumes):
    def interrupted(task, report):
        report(1000, play(task.make_vec(100), 1000))
        play(task.make_vec(100), 500)  # lost, as it is after the checkpoint
        raise KeyboardInterrupt

    def again(task, report):
        report(BUDGET, play(task.make_vec(100), 1000 if resumes else BUDGET))
        return FIRST

    with pytest.raises(KeyboardInterrupt):
        run(interrupted)
    result = run(again)
    assert ([point.steps for point in result.curve], marks(result)) == ([1000, BUDGET] if resumes else [BUDGET], "")


@pytest.mark.slow
def test_cpu_time_has_a_running_subprocess_and_not_our_evaluations(run):
    burn = "import time\nwhile time.process_time() < 0.5: pass\nprint(flush=True); input()"

    def slow_policy(observations, masks, started=[]):  # noqa: B006
        started[:] = started or [time.process_time()]
        while time.process_time() < started[0] + 1:
            pass
        return masks.argmax(1)

    with subprocess.Popen([sys.executable, "-c", f"input()\n{burn}"], stdin=-1, stdout=-1, text=True) as child:

        def learn(task, report):
            print(file=child.stdin, flush=True)
            child.stdout.readline()
            return Policy(slow_policy, batched=True)

        seconds = run(learn).cpu_seconds
        child.kill()
    assert 0.4 <= seconds < 1


class Peeker(Agent):
    def act(self, games):
        return np.where(games.ended, -1, games.masks().argmax(1))


def test_a_policy_that_is_given_the_game_may_look_ahead(run):
    assert run(lambda task, report: Peeker("mine", task.variant)).may_look_ahead
    assert not run(lambda task, report: FIRST).may_look_ahead


@pytest.mark.parametrize(("task", "tested"), [("gargantua/default-10m", "greedy"), ("gargantua/default", FIRST)])
def test_in_standard_the_best_policy_on_validation_deals_is_tested(run, task, tested):
    def learn(task, report):
        assert report(1000, load("greedy", task.variant)).value > report(BUDGET, FIRST).value
        return FIRST

    expected = "".join(str(int(won)) for won in evaluate(tested, "gargantua", 30).won)
    assert run(learn, task, deals=30).test_wins == expected


def test_the_task_of_200_deals_trains_on_them_and_plays_them_again(run):
    def learn(task, report):
        deals = task.make_vec(5000).reset(seed=0)[1]["deal"]
        assert set(deals.tolist()) == set(range(20_000, 20_200))
        play(task.make_vec(100), BUDGET)
        return "greedy"

    result = run(learn, "gargantua/200-deals-10m")
    assert marks(result) == ""
    assert win_rate_of(result.pool_wins) == evaluate("greedy", "gargantua", range(20_000, 20_200)).win_rate
    left = run(lambda task, report: play(task.make_vec(100, deals=None), BUDGET), "gargantua/200-deals-10m")
    assert marks(left) == "left the pool that it was given"


@pytest.mark.slow
def test_one_of_our_learners_trains_on_the_tasks_pool(tmp_path):
    small = {"steps": 64, "envs": 8, "rollout": 8, "batch_size": 64, "evaluations": 1, "evaluation_deals": 2}
    content = {"tasks": ["200-deals-10m"], "seeds": [0], "learners": {"ppo-mlp": small}}
    (planned,) = experiment_from(content).runs
    result = train_and_test(planned, planned.settings, tmp_path, 2, "cpu")
    with np.load(max(tmp_path.glob("checkpoint-*.npz"))) as checkpoint:
        assert all(20_000 <= deal < 20_200 for deal in checkpoint["episodes/deal"])
    assert (len(result.pool_wins), marks(result)) == (200, "took 64 steps, not 10,000,000")


def test_an_open_task_allows_any_options_and_limits_only_time(run):
    def learn(task, report):
        assert (task.cpu_seconds, task.game_seconds) == (180, 0.05)
        assert report.cpu_seconds < 1
        play(task.make_vec(100, observation="full", stock="direct"), 100)
        return "heuristic"

    result = run(learn, "gilbert/open")
    assert marks(result) == ""
    assert marks(dataclasses.replace(result, cpu_seconds=200)) == "trained for 200 CPU-seconds, not 180"
    assert marks(dataclasses.replace(result, game_seconds=0.06)) == "took 60 ms a game, not 50"


def test_a_policy_that_sees_hidden_cards_is_marked_on_an_open_task(run):
    peeking = run(lambda task, report: Policy(lambda _, mask: mask.argmax(), observation="open"), "gilbert/open")
    assert marks(peeking) == "sees hidden cards"
    (value,) = experiment_from({"tasks": ["gilbert/open"], "seeds": [0], "learners": {"value": {}}}).runs
    assert (value.settings.minutes, value.settings.steps) == (3, None)


@pytest.mark.parametrize("task", TASKS)
def test_every_task_ships_its_references_and_only_unmarked_baselines(task, tmp_path):
    references = references_for(task, 2000, tmp_path / "cache.json")
    assert not (tmp_path / "cache.json").exists()
    assert references.can_score
    assert [marks(run) for run in shipped_baselines([task], 2000) if marks(run)] == []


def wins_by_deal(text):
    return np.array([int(won) for won in text])


@pytest.mark.parametrize("task", tasks_named(["standard"]))
def test_a_standard_task_has_five_seeds_of_each_baseline_and_the_best_lies_between_floor_and_ceiling(task, tmp_path):
    references = references_for(task, 2000, tmp_path / "cache.json")
    baselines = group_runs(shipped_baselines([task], 2000))[task].values()
    assert {len(baseline.runs) for baseline in baselines} == {5}
    best = max(baselines, key=lambda baseline: baseline.win_rate.value)
    chances = np.mean([wins_by_deal(run.test_wins) for run in best.runs], axis=0)
    assert mean_difference(chances - wins_by_deal(references.wins["blind"])).low > 0
    assert mean_difference(wins_by_deal(references.wins["planner"]) - chances).low > 0


@pytest.mark.slow
@pytest.mark.parametrize("name", REFERENCES)
def test_the_shipped_references_are_the_games_of_todays_agents(name):
    shipped = REFERENCES_FORMAT.read(REFERENCES_FILE)["wins"][reference_key(name, "gilbert/default")]
    measured = measure_reference(name, "gilbert/default", 40)
    assert sum(a != b for a, b in zip(measured, shipped[:40], strict=True)) <= 2  # processors round differently


@pytest.mark.slow
def test_the_blind_learner_learns_without_looking():
    trained, untrained = (learn_blindly("gargantua", {}, steps, None, seed=0) for steps in (200_000, 0))
    assert evaluate(trained, "gargantua", 200).win_rate.low > evaluate(untrained, "gargantua", 200).win_rate.high


def made_up(label, task, seed, wins, **more):
    named = TASKS[task]
    curve = [CurvePoint(steps, 0, steps / 10**5, 100, wins / 100, 0, 1) for steps in (0, named.steps)]
    terms = (named.options, f"{named.steps:,}", named.steps, "every move", 100.0, curve)
    return RunResult(label, task, seed, *terms, "1" * wins + "0" * (100 - wins), details={"settings": {}}, **more)


@pytest.mark.slow
def test_a_report_scores_each_task_between_its_floor_and_its_ceiling(tmp_path, monkeypatch):
    monkeypatch.setattr("solitaire_training.experiments.report.shipped_baselines", lambda *_: [])
    tasks = {"gargantua/default-10m": 70, "gilbert/default-10m": 8}
    runs = [made_up("my_net", task, seed, wins + seed) for task, wins in tasks.items() for seed in range(3)]
    runs += [made_up("other", "gilbert/default-10m", 0, 5, departures=["met test deals"], steps_reported=True)]
    text = write_report(tmp_path, runs)

    results = json.loads((tmp_path / "results.json").read_text())
    rates = {(each["task"], each["agent"]): each["test"]["value"] for each in results["references"]}
    scores = [
        ((wins + 1) / 100 - rates[task, "blind"]) / (rates[task, "planner"] - rates[task, "blind"])
        for task, wins in tasks.items()
    ]
    assert results["aggregates"][0]["mean_score"]["value"] == pytest.approx(np.mean(scores))
    for words in ("71.0% [68.5, 73.5]", "70.0 71.0 72.0", "it met test deals", "as reported", "no baselines yet"):
        assert words in text
    table = Path(tmp_path, "table.tex").read_text()
    assert r"my\_net" in table
    assert r"$71.0$ {\scriptsize $[68.5, 73.5]$} & -- &" in table
    margin = float(re.search(r"interval lies within ([\d.]+) points", table)[1])
    estimates = [each["test"] for each in results["references"]]
    widest = max(abs(estimate[end] - estimate["value"]) for estimate in estimates for end in ("low", "high"))
    assert margin - 0.1 < 100 * widest <= margin
    assert {line.count(" & ") for line in table.splitlines() if line.endswith(r"\\")} == {6}
    assert all((tmp_path / f"{name}.pdf").read_bytes().startswith(b"%PDF") for name in ("curves", "profiles"))
