"""`jax-ppo`: its returns, its two sources of games, and its runs."""

import itertools
import json
import os
import signal
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from solitaire_agents import load
from solitaire_agents.networks import graph
from solitaire_agents.trained import policy_agent
from solitaire_env import GameBatch, InputError
from solitaire_env.formats import write_pool
from solitaire_env.game import get_rules, state_of
from solitaire_training import evaluate
from solitaire_training.jax.games import DeviceGames, HostGames
from solitaire_training.jax.networks import NETWORKS
from solitaire_training.jax.ppo import Ppo, Sizes, Step, _sample, generalised_advantages
from solitaire_training.jax.trainer import Trainer, memory_errors_explained
from solitaire_training.learners import settings_from, train
from support import SOLITAIRE, last_checkpoint, wait_until

SMALL = {"width": 32, "depth": 1, "envs": 128, "rollout": 16, "batch_size": 512, "evaluations": 2}


def settings(variant="gilbert", **more):
    return settings_from({"variant": variant, "learner": "jax-ppo", "evaluation_deals": 40} | more)


def test_truncation_bootstraps_and_termination_does_not():
    """Three games take a step worth 1. The first goes on, the second terminates and the third is truncated."""
    empty = Step(*[None] * len(Step._fields))
    steps = empty._replace(
        value=jnp.array([[0.0, 0, 0], [10, 10, 10]])[..., None],
        reward=jnp.array([[1.0, 1, 1], [0, 0, 0]])[..., None],
        terminated=jnp.array([[False, True, False], [False] * 3]),
        ended=jnp.array([[False, True, True], [False] * 3]),
    )
    advantages = generalised_advantages(steps, jnp.full((3, 1), 100.0), gamma=0.5, gae_lambda=0.5)
    later = 0.5 * 100 - 10
    assert advantages[0, :, 0].tolist() == [1 + 0.5 * 10 + 0.25 * later, 1, 1 + 0.5 * 10]


def test_actions_are_drawn_by_their_probabilities():
    probabilities = np.array([0, 0.2, 0, 0.7, 0.1, 0], np.float32)
    rows = np.tile(probabilities, (20_000, 1))
    actions = jax.jit(_sample)(jax.random.key(0), np.where(rows > 0, np.log(rows + 1e-30), -1e9), rows > 0)
    assert np.bincount(actions, minlength=6) / len(rows) == pytest.approx(probabilities, abs=0.01)
    assert set(actions.tolist()) == {1, 3, 4}


@pytest.mark.slow
def test_the_games_on_a_device_are_those_on_the_host(tmp_path):
    rules = get_rules("gilbert:fill=any")  # whose gaps soon offer moves that are not useful
    write_pool(tmp_path / "pool.json", rules, [20_002])
    record = settings(rules.name, moves="all", pool=str(tmp_path / "pool.json"))
    sources = DeviceGames(record, 16), HostGames(record, 16)
    steps = [jax.jit(source.step) for source in sources]
    plays = [jax.jit(source.start)(jax.random.key(0)) for source in sources]
    rng = np.random.default_rng(0)
    restarts = detours = 0
    for step in range(200):
        (_, on_device), (_, on_host) = plays
        jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-6), on_device, on_host)
        restart = np.asarray(on_host.terminated | on_host.truncated) | (rng.random(16) < 0.01)
        actions = (rng.random(on_host.mask.shape) * on_host.mask).argmax(1)
        key = jax.random.key(step)
        plays = [advance(games, actions, restart, key) for advance, (games, _) in zip(steps, plays, strict=True)]
        restarts += restart.sum()
        detours += on_host.detours.sum()
    assert restarts and detours


@pytest.mark.slow
def test_a_detour_costs_and_too_many_end_the_game():
    record = settings(moves="all", detour_cost=0.25)
    games = HostGames(record, 32)

    class Dithering:
        muon_gain = 1.0

        def apply(self, weights, observations, detours):
            return 30.0 * detours, jnp.zeros((32, 2))

    ppo = Ppo(record, Sizes(4, 1, 32, 200, 32), Dithering(), games)
    keys = jax.random.split(jax.random.key(0), 200)
    _, steps = jax.lax.scan(lambda play, key: ppo._act(None, play, key), ppo.start(keys[0]), keys)
    is_detour = np.take_along_axis(steps.detours, steps.action[..., None], -1)[..., 0] & steps.live
    np.testing.assert_array_equal(steps.reward[..., 0], steps.won - 0.25 * is_detour)
    in_first_game = np.cumsum(~steps.live, 0) == 0
    assert (is_detour & in_first_game).sum(0).max() == 20


def mid_game(variant, count, **options):
    greedy = load("greedy", variant, stock=options.get("stock", "draw"))
    games = GameBatch(variant, range(count), stock=options.get("stock", "draw"))
    for _ in range(25):
        games.step(greedy.act(games))
    return GameBatch.of(games[~games.ended], **options)


@pytest.mark.parametrize(("variant", "stock"), [("gargantua", "draw"), ("gilbert", "direct"), ("harp", "draw")])
def test_the_graph_joins_the_cards_that_lie_on_each_other(variant, stock):
    games = mid_game(variant, 12, stock=stock, observation="cards", actions="cards")
    observations = games.observations()
    wiring = graph._wire(np, observations[:, :-1], observations[:, -1])
    count = games.rules.cards
    for game, position, above, below in zip(games, state_of(games).positions, wiring.above, wiring.below, strict=True):
        runs = [[card for card in range(51, -1, -1) if int(run) >> card & 1] for run in position["face_up"]]
        piles = [*runs[: game.rules.columns], position["talon"][: position["talon_seen"]].tolist()]
        expected = sorted(pair for pile in piles for pair in itertools.pairwise(pile))
        rows = np.flatnonzero(above < count)
        assert sorted(zip(rows % 52, above[rows] % 52, strict=True)) == expected
        assert below[above[rows]].tolist() == rows.tolist()
        assert (below < count).sum() == len(rows)


@pytest.mark.slow
@pytest.mark.parametrize(("network", "moves"), [("mlp", "useful"), ("graph", "all")])
def test_an_agent_in_numpy_makes_the_choices_of_the_network(network, moves):
    record = settings("gargantua", network=network, moves=moves)
    games = mid_game("gargantua", 200, **record.env_options)
    masks = games.masks()
    detours = masks & ~GameBatch.of(games, moves="useful").masks()
    module = NETWORKS[network](masks.shape[1], 16, 2, jnp.float32)
    shapes = jax.eval_shape(module.init, jax.random.key(0), games.observations(), detours)["params"]
    rng = np.random.default_rng(0)
    weights = jax.tree.map(lambda array: rng.normal(0, 0.3, array.shape).astype(np.float32), shapes)
    logits, _ = jax.jit(module.apply)({"params": weights}, games.observations(), detours)

    arrays = {f"{name}.weight": layer["kernel"].T for name, layer in weights.items()}
    arrays |= {f"{name}.bias": layer["bias"] for name, layer in weights.items()}
    description = module.description() | {"options": record.env_options}
    agent = policy_agent("test", record.rules, description, arrays, 0)
    np.testing.assert_allclose(agent.scores(games)[masks], np.asarray(logits)[masks], atol=2e-3)
    assert (agent.act(games) == np.where(masks, logits, -np.inf).argmax(1)).mean() >= 0.99


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    train(settings("gargantua", steps=200_000, **SMALL), folder)
    return folder


@pytest.mark.slow
def test_it_learns_and_logs(run):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    first, *_, last = json.loads((run / "run.json").read_text())["curve"]
    assert last["low"] > first["high"]
    log = EventAccumulator(str(run / "tensorboard")).Reload()
    assert [event.value for event in log.Scalars("eval/success_rate")][-1] == pytest.approx(last["win_rate"])
    assert log.Scalars("train/entropy")[-1].value < log.Scalars("train/entropy")[0].value


@pytest.mark.slow
def test_its_folder_plays_without_jax(run):
    code = (
        "import sys; sys.modules.update(jax=None, flax=None, optax=None, torch=None)\n"
        "from solitaire_training import evaluate\n"
        f"print(evaluate({str(run)!r}, 'gargantua', 50).win_rate)"
    )
    printed = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout
    assert printed.strip() == str(evaluate(str(run), "gargantua", 50).win_rate)


TINY = {"envs": 8, "rollout": 4, "evaluations": 1, "evaluation_deals": 4}


@pytest.mark.slow
@pytest.mark.long
def test_a_checkpoint_made_as_on_an_accelerator_goes_on_on_a_cpu(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_is_accelerator", True)
        train(settings("klondike:columns=3", steps=32, **TINY), tmp_path)
    before = last_checkpoint(tmp_path)["weights/hidden2.weight"]
    assert train(settings("klondike:columns=3", steps=64, **TINY), tmp_path, resume=True)["steps"] == 64
    after = last_checkpoint(tmp_path)["weights/hidden2.weight"]
    assert after.shape == (1024, 1024)
    assert 0 < np.abs(after - before).max() < 0.01


@pytest.mark.slow
@pytest.mark.long
def test_a_graph_trains_in_bfloat16_and_plays_other_games(tmp_path, monkeypatch):
    monkeypatch.setattr(Trainer, "_is_accelerator", True)
    monkeypatch.setattr("solitaire_training.jax.trainer.DeviceGames", HostGames)  # which compiles sooner
    train(settings(network="graph", moves="all", width=4, depth=1, steps=64, **TINY), tmp_path)
    assert last_checkpoint(tmp_path)["weights/block0.card_update.bias"].any()
    assert all(game.moves for game in evaluate(str(tmp_path), "harp", 2).games)


@pytest.mark.slow
@pytest.mark.long
def test_a_run_by_the_clock_survives_ctrl_c_and_a_kill(tmp_path):
    def start():
        words = ["train", "gilbert", "--learner=jax-ppo", "--minutes=60", "--resume", "--checkpoint-seconds=0.1"]
        words += [f"--set={name}={value}" for name, value in (SMALL | {"evaluation_deals": 10}).items()]
        return subprocess.Popen(
            [*SOLITAIRE, *words, "--out", tmp_path],
            stderr=subprocess.PIPE,
            text=True,
        )

    def steps_saved():
        return max((int(path.stem.split("-")[1]) for path in tmp_path.glob("checkpoint-*.npz")), default=0)

    process = start()
    wait_until(steps_saved, process)
    process.kill()
    process.communicate()
    killed_at = steps_saved()

    process = start()
    wait_until(lambda: steps_saved() > killed_at, process)
    os.kill(process.pid, signal.SIGINT)
    errors = process.communicate(timeout=60)[1]
    assert f"resuming from step {killed_at:,}" in errors
    assert f"Stopped at step {steps_saved():,}" in errors
    assert (process.returncode, "Traceback" in errors) == (130, False)


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("--device tpu", "JAX finds no tpu device"),
        ("--device cpu:7", "no device cpu:7"),
        ("--device mps", "Give the device as"),
        ("--set envs=131072 --set rollout=4096 --set observation=full", "GB of memory"),
        ("--set width=4096 --set depth=16", "Lower width or depth"),
        ("--set batch_size=1000", "does not divide"),
        ("--set network=graph --set observation=full", "needs observation='cards'"),
        ("--set network=cnn", "network"),
        ("--set detour_cost=0.1", "moves=all"),
        ("--imitate greedy", "no setting imitate"),
    ],
)
def test_what_it_cannot_do_is_refused_before_anything_is_written(solitaire, tmp_path, words, named):
    status, _, errors = solitaire("train", "gilbert", "--learner", "jax-ppo", "--out", tmp_path / "run", *words.split())
    assert (status, named in errors, "Traceback" in errors) == (2, True, False)
    assert not list(tmp_path.glob("run/*"))


def test_a_device_that_runs_out_of_memory_is_explained():
    with pytest.raises(InputError, match="Lower the setting envs"), memory_errors_explained(jax.devices()[0]):
        raise jax.errors.JaxRuntimeError("RESOURCE_EXHAUSTED: Out of memory while trying to allocate 99 bytes.")
