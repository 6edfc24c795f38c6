"""Training runs and experiments."""

import dataclasses
import json
import shutil
import signal

import numpy as np
import pytest

from solitaire_agents import load
from solitaire_env import VALIDATION_DEALS
from solitaire_env.formats import write_pool
from solitaire_training import TrainingSettings, evaluate, train
from support import SMALL_RUN, last_checkpoint

pytestmark = pytest.mark.slow

SMALL = TrainingSettings("gilbert", **SMALL_RUN)


@pytest.mark.parametrize("learner", ["ppo-scorer", "ppo-mlp", "dqn-mlp"])
def test_a_run_is_seeded_and_keeps_its_best_policy(tmp_path, learner):
    steps = 21_000 if learner == "dqn-mlp" else 1024
    rollout = None if learner == "dqn-mlp" else 4
    changes = {"learner": learner, "steps": steps, "envs": 64, "rollout": rollout}
    settings = TrainingSettings("gilbert", **SMALL_RUN | changes)
    run = train(settings, tmp_path / "a")
    train(settings, tmp_path / "b")
    train(dataclasses.replace(settings, seed=1), tmp_path / "c")
    a, b, c = (last_checkpoint(tmp_path / name) for name in "abc")
    np.testing.assert_equal(a, b)
    assert any(name.startswith("optimiser") for name in a)
    assert not all(np.array_equal(a[name], c[name]) for name in a if name.startswith("weights"))
    best = max(point["win_rate"] for point in run["curve"])
    assert evaluate(tmp_path / "a", "gilbert", VALIDATION_DEALS[:20]).win_rate.value == best
    assert list((tmp_path / "a" / "tensorboard").iterdir())


@pytest.mark.parametrize("learner", ["ppo-mlp", "dqn-mlp"])
def test_numpy_inference_agrees_with_torchs(learner):
    from solitaire_agents.trained import policy_agent
    from solitaire_training.sb3.learners import Trainer

    trainer = Trainer(TrainingSettings("gargantua", learner=learner, envs=64), "cpu", threads=1)
    model = trainer.model
    agent = policy_agent("", load("greedy", "gargantua").rules, trainer.description, trainer.weights(), 0)
    observations = model.env.reset()
    masks = model.env.env_method("action_masks")
    theirs, _ = model.predict(
        observations, deterministic=True, **({"action_masks": masks} if learner == "ppo-mlp" else {})
    )
    games = model.env.get_attr("game")
    assert [game.action(agent.choose(game)) for game in games] == theirs.tolist()


def test_the_masked_dqn_never_tries_an_illegal_action():
    from solitaire_training.sb3.learners import Trainer

    model = Trainer(TrainingSettings("gilbert", learner="dqn-mlp", envs=64, batch_size=32), "cpu", threads=1).model
    model.learning_starts = 640
    buffer = model.learn(2560).replay_buffer
    masks = buffer.observations[: buffer.pos, :, -model.action_space.n :]
    assert np.take_along_axis(masks, buffer.actions[: buffer.pos], axis=2).all()
    assert all(
        np.isfinite(tensor.numpy()).all() and tensor.abs().max() < 10 for tensor in model.q_net.state_dict().values()
    )


def test_imitation_and_fine_tuning_start_from_a_policy_that_plays(tmp_path):
    settings = TrainingSettings("gargantua", **SMALL_RUN | {"evaluation_deals": 50, "steps": 1})
    plain, copied, tuned = (
        train(dataclasses.replace(settings, **change), tmp_path / str(index))
        for index, change in enumerate([{}, {"imitate": "heuristic", "imitation_games": 60}, {"start_from": "ppo"}])
    )
    assert plain["curve"][0]["high"] < copied["curve"][0]["low"]
    assert tuned["curve"][0]["win_rate"] == evaluate("ppo", "gargantua", VALIDATION_DEALS[:50]).win_rate.value
    assert tuned["started_from"]["command"].startswith("solitaire train")


def test_the_search_agent_can_be_imitated(tmp_path):
    settings = TrainingSettings("gilbert", **SMALL_RUN | {"steps": 1, "imitate": "search", "imitation_games": 3})
    train(settings, tmp_path / "copy")
    train(dataclasses.replace(settings, imitate=None), tmp_path / "plain")
    copy, plain = (last_checkpoint(tmp_path / name)["weights/score_layer.weight"] for name in ("copy", "plain"))
    assert not np.array_equal(copy, plain)


def test_practice_improves_a_policy_that_has_hardly_learnt(tmp_path):
    changes = {"steps": 1, "evaluation_deals": 600, "evaluations": 1, "practice_games": 2000}
    run = train(TrainingSettings("gilbert", **SMALL_RUN | changes), tmp_path)
    before, after = run["curve"][-2:]
    assert (before["practice_games"], after["practice_games"]) == (0, 2000)
    assert before["high"] < after["low"]


def test_practice_resumes_from_its_checkpoint(tmp_path, monkeypatch, capsys):
    from solitaire_training.sb3 import practice

    monkeypatch.setattr(practice, "_MOST_GAMES_IN_A_ROUND", 5)
    settings, play_round, rounds = dataclasses.replace(SMALL, practice_games=20), practice._play_round, []

    def interrupt_the_second(*args):
        rounds.append(args)
        if len(rounds) == 2:
            signal.raise_signal(signal.SIGINT)
        return play_round(*args)

    monkeypatch.setattr(practice, "_play_round", interrupt_the_second)
    with pytest.raises(KeyboardInterrupt):
        train(settings, tmp_path)
    assert train(settings, tmp_path, resume=True)["practice_games"] == 20
    assert len(rounds) == 4
    assert "practice game 10" in " ".join(capsys.readouterr().err.split())
    with pytest.raises(ValueError, match="its steps cannot change"):
        train(dataclasses.replace(settings, steps=2 * settings.steps), tmp_path, resume=True)


def test_practice_keeps_to_the_pool(tmp_path, monkeypatch):
    from solitaire_training.sb3 import practice

    deals = []
    monkeypatch.setattr(practice, "try_game", lambda players, setups, deal, *rest: deals.append(deal) or 0)
    write_pool(tmp_path / "pool.json", SMALL.rules, [20_003, 20_007])
    train(dataclasses.replace(SMALL, practice_games=20, pool=str(tmp_path / "pool.json")), tmp_path / "run")
    assert set(deals) == {20_003, 20_007}


def test_practice_is_refused_for_a_policy_that_cannot_have_it():
    with pytest.raises(ValueError, match="ppo-mlp has no setting practice_games"):
        TrainingSettings("gilbert", learner="ppo-mlp", practice_games=1)


def test_a_policy_that_sees_hidden_cards_is_labelled(tmp_path):
    train(TrainingSettings("gilbert", **SMALL_RUN, learner="ppo-mlp", observation="open"), tmp_path)
    assert evaluate(tmp_path, "gilbert", 2).name.endswith("(sees hidden cards)")


def test_an_earlier_run_is_never_overwritten_unasked(solitaire, tmp_path):
    train(SMALL, tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}
    for arguments, reason in (([], "holds an earlier run"), (["--resume", "--seed", 9], "seed = 0, not 9")):
        status, _, errors = solitaire("train", "gilbert", "--out", tmp_path, *arguments)
        assert (status, reason in errors) == (2, True)
    assert (
        "cannot use the device"
        in solitaire("train", "gilbert", "--out", tmp_path, "--overwrite", "--device", "abacus")[2]
    )
    assert before == {path: path.read_bytes() for path in before}
    train(dataclasses.replace(SMALL, seed=9), tmp_path, overwrite=True)
    assert json.loads((tmp_path / "policy.json").read_text())["seed"] == 9
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_finished_run_can_be_made_longer(solitaire, tmp_path):
    train(SMALL, tmp_path)
    status, _, errors = solitaire("train", "gilbert", "--out", tmp_path, "--resume", "--steps", 2 * SMALL.steps)
    assert (status, f"resuming from step {SMALL.steps:,}" in errors) == (0, True)
    assert json.loads((tmp_path / "run.json").read_text())["steps"] == 2 * SMALL.steps


EXPERIMENT = """
games = ["gilbert"]
seeds = [0, 1]
test_deals = 20
[settings]
steps = 512
envs = 8
rollout = 16
batch_size = 64
evaluations = 2
evaluation_deals = 20
[learners.ppo-mlp]
[learners.eager]
learner = "ppo-scorer"
learning_rate = 0.01
"""


def test_an_experiment_runs_everything_once_and_reports_it(solitaire, tmp_path, request):
    (tmp_path / "plan.toml").write_text(EXPERIMENT, "utf-16", newline="\r\n")
    command = ("experiment", tmp_path / "plan.toml", "--out", tmp_path / "out", "--workers", 1)
    assert solitaire(*command)[0] == 0
    runs = json.loads((tmp_path / "out" / "results.json").read_text())["runs"]
    assert [(run["label"], run["settings"]["seed"]) for run in runs] == [
        ("ppo-mlp", 0),
        ("ppo-mlp", 1),
        ("eager", 0),
        ("eager", 1),
    ]
    assert runs[3]["test"] == evaluate(tmp_path / "out/gilbert/eager/seed-1", "gilbert", 20).win_rate._asdict()
    assert "eager" in (tmp_path / "out" / "report.md").read_text()
    assert (tmp_path / "out" / "curves.png").exists()

    request.getfixturevalue("no_figures")
    shutil.rmtree(tmp_path / "out/gilbert/eager/seed-1")
    written = {path: path.stat().st_mtime_ns for path in (tmp_path / "out").glob("*/*/*/*.json")}
    assert solitaire(*command)[0] == 0
    assert written == {path: path.stat().st_mtime_ns for path in written}
    assert [run["test"] for run in json.loads((tmp_path / "out" / "results.json").read_text())["runs"]] == [
        run["test"] for run in runs
    ]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("seeds =", "seed =", "Did you mean 'seeds'"),
        ("learning_rate", "learningrate", "Did you mean 'learning_rate'"),
        ("learners.ppo-mlp", "learners.ppo-mpl", "Did you mean 'ppo-mlp'"),
        ("learners.eager", 'learners."../up"', "names a folder"),
        ('["gilbert"]', '"gilbert"', "must be a list"),
        ("[0, 1]", "[0, 0]", "given twice"),
        ("512", '"many"', "steps must be a whole number"),
        ("512", "", "line 6"),
    ],
)
def test_a_wrong_experiment_file_is_refused_before_anything_runs(solitaire, tmp_path, old, new, reason):
    (tmp_path / "plan.toml").write_text(EXPERIMENT.replace(old, new))
    status, _, errors = solitaire("experiment", tmp_path / "plan.toml", "--out", tmp_path / "out")
    assert (status, reason in errors) == (2, True)
    assert not (tmp_path / "out").exists()
