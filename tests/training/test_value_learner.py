"""The value network, its learner, and runs of it."""

import json
import re
import signal

import numpy as np
import pytest
import torch

from solitaire_agents.networks.nnue.features import ROW_COUNT, SLOTS, slots_used
from solitaire_agents.networks.nnue.network import (
    SUM_WIDTH,
    accumulate,
    accumulate_from,
    logit_of,
    new_accumulator,
    new_activations,
    value_arrays,
    value_network_from,
)
from solitaire_agents.search.afterstates import blank_unseen
from solitaire_env import VALIDATION_DEALS, VARIANTS, Game, GameBatch
from solitaire_env.engine.lowlevel.intrinsics import copy_record
from solitaire_env.engine.lowlevel.jit import entry
from solitaire_env.game.batch import state_of
from solitaire_env.game.options import make_setup
from solitaire_training import TrainingSettings, evaluate, train
from solitaire_training.run.folder import Board
from solitaire_training.value.learner import fresh_network, new_worker
from solitaire_training.value.self_play import descend
from support import EVERY_VARIANT, last_checkpoint, wander

pytestmark = pytest.mark.slow

SMALL = {"learner": "value", "steps": 15_000, "budget": 20, "evaluations": 2, "evaluation_deals": 10}


@entry
def rows_and_logits(networks, setups, positions, slots, logits):
    """Each position's rows, and its logit both from scratch and updated from the position before."""
    network, rules, fresh, before, updated = (
        networks[0],
        setups[0].rules,
        new_accumulator(),
        new_accumulator(),
        new_accumulator(),
    )
    for index in range(len(positions)):
        blank_unseen(positions[index], rules)
        accumulate(network, positions[index], rules, fresh)
        copy_record(updated if index else fresh, before)
        accumulate_from(network, positions[index], rules, before, updated)
        copy_record(fresh.slots, slots[index])
        slots[index].rows[slots_used(rules) :] = 0
        logits[index, 0], logits[index, 1] = (
            logit_of(network, fresh, new_activations()),
            logit_of(network, updated, new_activations()),
        )


@entry
def descend_once(networks, setups, replay, rate):
    descend(networks[0], setups[0].rules, replay.samples[0], rate, replay)


@pytest.fixture(scope="module")
def networks():
    rng = np.random.default_rng(0)
    networks = fresh_network(rng)
    networks["rows"][0, 1:] = 0.05 * rng.standard_normal((ROW_COUNT - 1, SUM_WIDTH), np.float32)
    return networks


def describe(networks, games):
    positions, slots, logits = (
        state_of(GameBatch.of(games)).positions,
        np.zeros(len(games), SLOTS),
        np.zeros((len(games), 2)),
    )
    rows_and_logits(networks, make_setup(games[0].rules), positions, slots, logits)
    return positions, slots["rows"].astype(np.int64), logits


def torch_logits(weights, rows):
    sums = (weights["rows"][rows] * torch.from_numpy(rows != 0)[..., None]).sum(-2) + weights["row_bias"]
    hidden = (sums.relu() @ weights["hidden_weights"] + weights["hidden_bias"]).relu()
    return hidden @ weights["output_weights"] + weights["output_bias"]


def tensors_of(networks):
    return {name: torch.tensor(networks[name][0], requires_grad=True) for name in networks.dtype.names}


@pytest.mark.parametrize("variant", [*EVERY_VARIANT, "gargantua:columns=2,draw=10,passes=100"])
def test_the_compiled_network_agrees_with_torch_and_an_updated_sum_with_a_fresh_one(networks, variant):
    _, rows, logits = describe(networks, [game.copy() for game in wander(variant, 3, 300)])
    assert rows.max() < ROW_COUNT
    expected = torch_logits(tensors_of(networks), rows).detach().numpy()
    np.testing.assert_allclose(logits, np.stack([expected] * 2, axis=1), atol=1e-3)
    assert logits.std() > 0.01


@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
@pytest.mark.parametrize("suits", ["SDHC", "DCSH"])
def test_rows_are_shared_between_suits(networks, variant, suits):
    def renamed(game):
        text = re.sub(r'(?<=\w)[CDHS](?=")', lambda suit: suits["CDHS".index(suit[0])], json.dumps(game.layout()))
        return Game.from_layout(variant, json.loads(text))

    games = [game.copy() for game in wander(variant, 1, 120)]
    ours, theirs = (np.sort(describe(networks, each)[1]) for each in (games, list(map(renamed, games))))
    assert np.array_equal(ours, theirs)


def test_a_step_of_descent_follows_torchs_gradient(networks):
    (position,), (rows,), _ = describe(networks, [Game("gargantua", 1)])
    (_, replay), changed, weights = (
        new_worker(1, np.empty(0, np.int64), np.ones(ROW_COUNT, np.float32)),
        networks.copy(),
        tensors_of(networks),
    )
    replay.samples["position"][0], replay.samples["target"][0] = position, 0.9
    descend_once(changed, make_setup(VARIANTS["gargantua"]), replay, 0.1)
    torch.nn.functional.binary_cross_entropy_with_logits(torch_logits(weights, rows), torch.tensor([0.9])).backward()
    for name, tensor in weights.items():
        rate = 0.1 if name == "rows" else 0.05
        np.testing.assert_allclose(changed[name][0] - networks[name][0], -rate * tensor.grad, atol=1e-5)
        assert tensor.grad.abs().max() > 1e-3


def test_eight_bits_keep_the_values(networks):
    games = [game.copy() for game in wander("gilbert", 1, 50)]
    rounded = value_network_from(value_arrays(networks, in_eight_bits=True))
    np.testing.assert_allclose(describe(rounded, games)[2], describe(networks, games)[2], atol=0.02)


@pytest.mark.parametrize("variant", ["gargantua", "gilbert:passes=2,draw=2,fill=any"])
def test_a_seed_and_a_step_count_give_the_same_weights(tmp_path, variant):
    runs = [
        train(TrainingSettings(variant, **SMALL, seed=seed), tmp_path / name)
        for name, seed in zip("abc", (0, 0, 1), strict=True)
    ]
    a, b, c = (last_checkpoint(tmp_path / name) for name in "abc")
    np.testing.assert_equal(a, b)
    assert not np.array_equal(a["weights/output_weights"], c["weights/output_weights"])
    best = max(point["win_rate"] for point in runs[0]["curve"])
    assert evaluate(tmp_path / "a", variant, VALIDATION_DEALS[:10]).win_rate.value == best
    assert list((tmp_path / "a" / "tensorboard").iterdir())


def test_two_threads_learn_to_beat_the_network_they_began_with(tmp_path):
    changes = {"steps": 400_000, "evaluations": 1, "evaluation_deals": 500}
    first, last = train(TrainingSettings("gilbert", **SMALL | changes), tmp_path, threads=2)["curve"]
    assert first["high"] < last["low"]


def test_a_run_for_some_minutes_resumes_and_can_be_made_longer(solitaire, tmp_path, monkeypatch):
    command = ("train", "gilbert", "--learner", "value", "--out", tmp_path, "--set", "evaluation_deals=5", "--resume")
    with monkeypatch.context() as patch:
        patch.setattr(Board, "record", lambda _, values, step: step and signal.raise_signal(signal.SIGINT))
        assert solitaire(*command, "--minutes", 60)[0] == 130
    stopped = json.loads((tmp_path / "run.json").read_text())
    minutes = stopped["seconds"] / 60 + 0.005
    assert f"resuming from step {stopped['steps']:,}" in solitaire(*command, "--minutes", minutes)[2]
    run = json.loads((tmp_path / "run.json").read_text())
    assert run["steps"] > stopped["steps"] > 0
    assert run["curve"][-1]["seconds"] >= 60 * minutes - 0.001


def test_it_starts_from_the_shipped_network(tmp_path):
    run = train(
        TrainingSettings("gilbert", **SMALL | {"steps": 1, "evaluation_deals": 100}, start_from="planner"), tmp_path
    )
    shipped = evaluate("planner", "gilbert", VALIDATION_DEALS[:100], budget=80)
    assert run["curve"][0]["win_rate"] == shipped.win_rate.value
    assert "--learner value" in run["started_from"]["command"]


@pytest.mark.parametrize(("learner", "agent"), [("value", "planner"), ("ppo-scorer", "ppo")])
@pytest.mark.parametrize(("variant", "nearest"), [("gilbert:draw=2", "gilbert"), ("gargantua:passes=3", "gargantua")])
def test_rules_of_ones_own_start_from_the_nearest_shipped_weights(tmp_path, learner, agent, variant, nearest):
    small = {"envs": 2, "rollout": 2, "batch_size": 4} if agent == "ppo" else {}
    settings = TrainingSettings(variant, 1, learner, evaluations=1, evaluation_deals=2, start_from=agent, **small)
    assert train(settings, tmp_path)["started_from"]["variant"] == nearest


def test_it_has_a_place_in_an_experiment(solitaire, tmp_path):
    plan = 'games = ["gilbert"]\nseeds = [0, 1]\ntest_deals = 5\n[learners.value]\nsteps = 3000\nevaluation_deals = 5'
    (tmp_path / "plan.toml").write_text(plan)
    status, table, _ = solitaire("experiment", tmp_path / "plan.toml", "--out", tmp_path / "out", "--workers", 1)
    assert (status, "| value" in table, (tmp_path / "out/curves.png").exists()) == (0, True, True)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("--minutes 1", "ppo-scorer has no setting minutes"),
        ("--learner value --minutes 1 --steps 5", "not both"),
        ("--learner value --minutes 0", "minutes must be greater than 0"),
        ("--learner value --minutes nan", "must be a finite number"),
        ("--learner value --set entropy=0.1", "no setting entropy"),
        ("--learner value --set observation=open", "observation must be 'full'"),
        ("--learner value --device cuda", "runs on the CPU"),
        ("--learner value --start-from ppo", "cannot start from the agent ppo"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(solitaire, tmp_path, arguments, reason):
    status, _, errors = solitaire("train", "gilbert", "--out", tmp_path, *arguments.split())
    assert (status, reason in errors) == (2, True)


def test_ctrl_c_abandons_a_validation_and_the_resumed_run_makes_it(tmp_path, monkeypatch):
    def interrupted(*_):
        signal.raise_signal(signal.SIGINT)
        pytest.fail("the validation went on")

    settings = TrainingSettings("gilbert", **SMALL)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("solitaire_training.run.loop.evaluate_agent", interrupted)
        train(settings, tmp_path)
    assert train(settings, tmp_path, resume=True)["curve"][0]["steps"] == 0
