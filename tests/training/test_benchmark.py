"""The benchmark's tasks, what it counts, and what its report says."""

import dataclasses
import json
import multiprocessing
import pickle
import re
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from solitaire_agents import Agent, Policy, load, solve
from solitaire_agents.data import DATA
from solitaire_agents.references import Reference
from solitaire_env import Game, GameBatch, InputError
from solitaire_env.formats import write_pool
from solitaire_env.game import get_rules, state_of
from solitaire_training import Task, evaluate
from solitaire_training.benchmark import experiment_from, write_report
from solitaire_training.benchmark.outside import OutsideRun
from solitaire_training.benchmark.references import (
    REFERENCES,
    REFERENCES_FILE,
    REFERENCES_FORMAT,
    reference_agent,
    reference_key,
    references_for,
)
from solitaire_training.benchmark.results import RunResult, shipped_baselines, win_rate_of, wins_as_text, wins_by_deal
from solitaire_training.benchmark.running import train_and_test
from solitaire_training.benchmark.standings import group_runs, marks_of
from solitaire_training.benchmark.tasks import TASKS, tasks_named
from solitaire_training.evaluation.statistics import mean_difference
from solitaire_training.run.folder import CPU_FILE
from solitaire_training.run.loop import CurvePoint

BUDGET = 2000
FIRST = Policy(lambda _, masks: masks.argmax(1), batched=True)
LAYOUT = Game("gilbert", 20_000).layout()
PICKLED_TEST_DEALS = pickle.dumps(GameBatch("gilbert", range(2)))
PPO = DATA / "ppo/gilbert"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a function as an outside learner, in this process, on a named task with a small budget."""

    def run_learner(learn, task="gilbert/default", deals=5):
        monkeypatch.setitem(TASKS, task, TASKS[task]._replace(steps=BUDGET, evaluation_deals=deals))
        monkeypatch.setattr(Reference, "resolve", lambda _: learn)
        learners = {"mine": {"learner": "support:played"}}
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


def after_its_steps(more):
    def learn(task):
        more(task)
        return play(task.make_vec(100), BUDGET)

    return learn


def loads_late(observations, masks):
    load("blind", "gilbert")
    return masks.argmax(1)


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
        (lambda task: play(gymnasium.make_vec("Gilbert-v0", 100), BUDGET), ""),
        (lambda task: play(gymnasium.make_vec("Gilbert-v0", 100, reward="win"), BUDGET), "trained with reward=win"),
        (lambda task: play(gymnasium.make_vec("Klondike-v0", 100), BUDGET), "trained with variant=klondike"),
        (after_its_steps(lambda task: GameBatch("gilbert", [5]).resample()), "met test deals"),
        (after_its_steps(lambda task: pickle.loads(PICKLED_TEST_DEALS)), "met test deals"),
        (after_its_steps(lambda task: pickle.loads(pickle.dumps(task.make_batch(2)))), ""),
        (lambda task: play(task.make_vec(100), BUDGET, options={"games": task.make_batch(100)}), "chose its own"),
        (after_its_steps(lambda task: Game("gilbert", 15_000)), "met validation deals"),
        (after_its_steps(lambda task: Game.from_layout("gilbert", LAYOUT)), "chose its own"),
        (after_its_steps(lambda task: task.make_batch(1).observations("open")), "trained with observation=open"),
        (after_its_steps(lambda task: task.make_batch(1).afterstates()), ""),
        (after_its_steps(lambda task: load("heuristic", "gilbert")), "used shipped weights"),
        (after_its_steps(lambda task: load(shutil.copytree(PPO, task.folder / "mine"), "gilbert")), "used shipped"),
        (lambda task: play(task.make_vec(100), BUDGET) and Policy(loads_late, batched=True), "used shipped weights"),
    ],
)
@pytest.mark.slow
def test_a_run_is_marked_for_what_its_envs_saw(run, learn, mark):
    found = marks(run(lambda task, report: learn(task)))
    assert found.startswith(mark) if mark else found == ""


def step_a_single_env(task):
    env = gymnasium.make("Gilbert-v0")
    env.reset(seed=0)
    env.step(0)
    env.unwrapped.game.play("draw")
    return 2


def step_a_batch(task):
    games = task.make_batch(10)
    games.step([0] * 7 + [-1] * 3)
    games.step([0] * 10)
    return 14 + len(games.resample().afterstates().actions)


def let_greedy_play(task):
    games = task.make_batch(3)
    load("greedy", "gilbert").play(games)
    return int(state_of(games).positions["moves_played"].sum())


def step_in_another_program(task):
    program = (
        "import gymnasium; envs = gymnasium.make_vec('solitaire_env:Gilbert-v0', 9); envs.reset(); envs.step([0] * 9)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
    return 9


@pytest.mark.slow
@pytest.mark.parametrize("way", [step_a_single_env, step_a_batch, let_greedy_play, step_in_another_program])
def test_every_way_to_step_is_counted_and_our_evaluations_are_not(run, way):
    expected = []

    def learn(task, report):
        report(0, Planning("mine", task.variant))
        expected.append(way(task))
        return FIRST

    result = run(learn)
    assert (result.steps, result.steps_reported, result.departures) == (expected[0], False, [])


@pytest.mark.slow
def test_what_cannot_be_counted_is_as_reported_and_must_be_seen_to_use_a_tasks_pool(run):
    def claims(task, report):
        report(BUDGET, FIRST)
        return FIRST

    def solves(task, report):
        solve(task.make_batch(1)[0], nodes=10)
        return play(task.make_vec(100), BUDGET)

    result = run(claims, "gargantua/200-deals-10m")
    assert (result.steps_reported, marks(result)) == (True, "was not seen to train on the pool")
    assert run(solves).steps_reported


def test_a_task_cannot_be_edited_and_deals_new_games_from_its_pool(tmp_path):
    write_pool(tmp_path / "pool.json", get_rules("gilbert"), [20_001, 20_002])
    task = Task("gilbert", {"stock": "direct"}, 0, 1, deals=str(tmp_path / "pool.json"))
    for options in (task.options, pickle.loads(pickle.dumps(task)).options):
        assert json.dumps(options) == '{"stock": "direct"}'
        with pytest.raises(InputError, match="cannot be changed"):
            options["moves"] = "all"
    games = task.make_batch(50)
    assert ({game.deal for game in games}, games.options["stock"]) == ({20_001, 20_002}, "direct")
    first, again = (Task("gilbert", {}, 0, 1) for _ in range(2))
    deals = [[game.deal for game in each.make_batch(5)] for each in (first, first, again)]
    assert deals[0] == deals[2] != deals[1]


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


def test_the_curve_has_the_steps_that_were_counted_whatever_is_reported_of_them(run):
    def learn(task, report):
        report(0, FIRST)
        report(540, play(task.make_vec(100), 500))
        return play(task.make_vec(100), 400)

    result = run(learn)
    assert ([point.steps for point in result.curve], result.steps_reported) == ([0, 500, 900], False)


@pytest.mark.slow
def test_steps_in_jax_are_labelled_as_reported(run):
    jax = pytest.importorskip("jax")

    def learn(task, report):
        env = task.make_jax()
        jax.eval_shape(lambda key: env.step(env.init(key), 0), jax.random.key(0))
        report(BUDGET, FIRST)
        return FIRST

    result = run(learn, "gargantua/200-deals-10m")
    assert (result.steps, result.steps_reported, marks(result)) == (BUDGET, True, "")


def test_a_learner_that_kept_a_file_is_charged_for_every_sittings_steps(run):
    def interrupted(task, report):
        play(task.make_vec(100), 1000)
        (task.folder / "weights").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(interrupted)
    assert marks(run(lambda task, report: play(task.make_vec(100), BUDGET))) == "took 3,000 steps, not 2,000"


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


def burn(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        pass


@pytest.mark.slow
def test_cpu_time_has_a_thread_that_works_during_a_report_and_every_sitting(run):
    def learn(task, report):
        worker = threading.Thread(target=burn, args=(0.5,))

        def waits_for_its_weights(observations, masks):
            if worker.ident is None:
                worker.start()
            worker.join()
            return masks.argmax(1)

        report(0, Policy(waits_for_its_weights, batched=True))
        return FIRST

    def interrupted(task, report):
        burn(0.5)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(interrupted)
    assert run(learn).cpu_seconds >= 1


class Planning(Agent):
    def scores(self, games):
        after, scores = games.afterstates(), np.full(games.masks().shape, -np.inf)
        scores[after.parents, after.actions] = after.rewards
        return scores


class Peeker(Agent):
    def act(self, games):
        return np.where(games.ended, -1, games.masks().argmax(1))


def test_a_policy_that_is_given_the_game_may_look_ahead(run):
    assert run(lambda task, report: Peeker("mine", task.variant)).may_look_ahead
    assert not run(lambda task, report: FIRST).may_look_ahead


@pytest.mark.parametrize("task", ["gargantua/default-10m", "gargantua/default"])
def test_the_best_policy_on_validation_deals_is_tested(run, task):
    def learn(task, report):
        assert report(1000, load("greedy", task.variant)).value > report(BUDGET, FIRST).value
        return FIRST

    expected = "".join(str(int(won)) for won in evaluate("greedy", "gargantua", 30).won)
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
        return "greedy"

    result = run(learn, "gilbert/open")
    assert marks(result) == ""
    assert marks(dataclasses.replace(result, cpu_seconds=200)) == "trained for 200 CPU-seconds, not 180"
    assert marks(dataclasses.replace(result, game_seconds=0.06)) == "took 60 ms a game, not 50"


def test_an_open_run_that_lost_its_time_to_an_interruption_is_marked(run, tmp_path):
    np.array([170.0]).tofile(tmp_path / CPU_FILE)
    assert marks(run(lambda task, report: FIRST, "gilbert/open")).startswith("lost 170 CPU-seconds")


def test_a_policy_that_sees_hidden_cards_is_marked_on_an_open_task(run):
    peeking = run(lambda task, report: Policy(lambda _, mask: mask.argmax(), observation="open"), "gilbert/open")
    assert marks(peeking) == "sees hidden cards"
    (value,) = experiment_from({"tasks": ["gilbert/open"], "seeds": [0], "learners": {"value": {}}}).runs
    assert (value.settings.minutes, value.settings.steps) == (3, None)


@pytest.mark.parametrize("task", TASKS)
def test_every_task_ships_its_references_and_only_unmarked_baselines(task, tmp_path):
    references = references_for(TASKS[task], 2000, tmp_path / "cache.json")
    assert not (tmp_path / "cache.json").exists()
    assert references.can_score
    assert [marks(run) for run in shipped_baselines([task], 2000) if marks(run)] == []


@pytest.mark.parametrize("task", tasks_named(["standard"]))
def test_a_standard_task_has_five_seeds_of_each_baseline_and_the_best_lies_between_floor_and_ceiling(task, tmp_path):
    references = references_for(TASKS[task], 2000, tmp_path / "cache.json")
    baselines = group_runs(shipped_baselines([task], 2000))[task].values()
    assert {len(baseline.runs) for baseline in baselines} == {5}
    best = max(baselines, key=lambda baseline: baseline.win_rate.value)
    chances = np.mean([wins_by_deal(run.test_wins) for run in best.runs], axis=0)
    assert mean_difference(chances - wins_by_deal(references.test["blind"])).low > 0
    assert mean_difference(wins_by_deal(references.test["planner"]) - chances).low > 0


@pytest.mark.slow
@pytest.mark.parametrize("name", REFERENCES)
def test_the_shipped_references_are_the_games_of_todays_agents(name):
    shipped = REFERENCES_FORMAT.read(REFERENCES_FILE)["wins"][reference_key(name, TASKS["gilbert/default"])]
    measured = wins_as_text(evaluate(reference_agent(name, TASKS["gilbert/default"]), "gilbert", 40))
    assert sum(a != b for a, b in zip(measured, shipped[:40], strict=True)) <= 2  # processors round differently


@pytest.mark.slow
def test_the_blind_learner_learns_without_looking():
    trained, untrained = (reference_agent("blind", TASKS["gargantua/default"]._replace(steps=n)) for n in (200_000, 0))
    assert evaluate(trained, "gargantua", 200).win_rate.low > evaluate(untrained, "gargantua", 200).win_rate.high


@pytest.mark.parametrize("variant", ["gargantua", "gilbert", "klondike"])
def test_the_agent_blind_is_the_floor_of_the_standard_task(variant, tmp_path):
    floor = references_for(TASKS[f"{variant}/default-10m"], 300, tmp_path / "cache.json").test["blind"]
    assert wins_as_text(evaluate("blind", variant, 300)) == floor


@pytest.mark.slow
def test_a_learner_that_never_met_the_pool_has_no_gap(run, tmp_path):
    result = run(lambda task, report: "heuristic", "gargantua/200-deals-10m", deals=1000)
    references = references_for(TASKS[result.task], 1000, tmp_path / "cache.json")
    gap = group_runs([result] * 3)[result.task]["mine"].gap(references)
    assert gap.low < 0 < gap.high
    assert gap.value < win_rate_of(result.pool_wins).value - result.test.value


def made_up(label, task, seed, wins, **more):
    named = TASKS[task]
    curve = [CurvePoint(steps, 0, steps / 10**5, 100, wins / 100, 0, 1) for steps in (0, named.steps)]
    terms = (named.options, f"{named.steps:,}", named.steps, "every move", 100.0, curve)
    return RunResult(label, task, seed, *terms, "1" * wins + "0" * (100 - wins), details={"settings": {}}, **more)


@pytest.mark.slow
def test_a_report_scores_each_task_between_its_floor_and_its_ceiling(tmp_path, monkeypatch):
    monkeypatch.setattr("solitaire_training.benchmark.report.shipped_baselines", lambda *_: [])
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
    rate = group_runs(runs)["gargantua/default-10m"]["my_net"].win_rate
    assert rate.low < 0.63 and rate.high > 0.78  # a hundred deals leave that much to luck
    assert "chance that A beats B" not in text  # from one seed of `other`
    for words in (str(rate), "70.0 71.0 72.0", "it met test deals", "as reported", "no baselines yet"):
        assert words in text
    table = Path(tmp_path, "table.tex").read_text()
    assert r"my\_net" in table
    assert rf"$71.0$ {{\scriptsize $[{100 * rate.low:.1f}, {100 * rate.high:.1f}]$}} & -- &" in table
    margin = float(re.search(r"interval lies within ([\d.]+) points", table)[1])
    estimates = [each["test"] for each in results["references"]]
    widest = max(abs(estimate[end] - estimate["value"]) for estimate in estimates for end in ("low", "high"))
    assert margin - 0.1 < 100 * widest <= margin
    assert {line.count(" & ") for line in table.splitlines() if line.endswith(r"\\")} == {6}
    assert all((tmp_path / f"{name}.pdf").read_bytes().startswith(b"%PDF") for name in ("curves", "profiles"))
