"""What other libraries ask of an env besides `step`: its spec, its generator, and the envs inside a vector env."""

import copy
import json
import pickle
import threading

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode

from solitaire_env import Game, InputError, RecordGames, Rules, SolitaireEnv
from solitaire_env.envs.vector import live_games_of
from solitaire_env.formats.game_files import in_form
from solitaire_env.formats.pools import write_pool
from solitaire_env.game.batch import lock_of
from solitaire_env.wrappers import MaskInObservation
from test_vector_env import GILBERT, assert_same

POOL = range(20_000, 20_100)


def through_json(spec):
    return EnvSpec.from_json(spec.to_json())


def ours_and_sync(mode=AutoresetMode.NEXT_STEP, **options):
    return (
        gymnasium.make_vec(GILBERT, 3, autoreset_mode=mode, **options),
        gymnasium.make_vec(GILBERT, 3, "sync", vector_kwargs={"autoreset_mode": mode}, **options),
    )


@pytest.mark.parametrize(
    "form", [lambda deals: deals, np.array, set, iter, lambda deals: list(np.array(deals)), "file"]
)
@pytest.mark.parametrize(
    ("make", "options"),
    [
        (gymnasium.make, {}),
        (gymnasium.make_vec, {"num_envs": np.int64(2), "autoreset_mode": AutoresetMode.SAME_STEP}),
        (gymnasium.make_vec, {"num_threads": np.int8(2), "max_episode_steps": np.array(9)}),
    ],
)
def test_a_spec_survives_json(make, options, form, tmp_path):
    rules, path = Rules(fill="T", two_way=True, passes=3), tmp_path / "pool.json"
    write_pool(path, rules, POOL)
    env = make(GILBERT, variant=rules, deals=path if form == "file" else form(POOL), **options)
    path.unlink()
    twin = make(through_json(env.spec))
    assert (twin.unwrapped.rules, twin.spec) == (rules, env.spec)
    np.testing.assert_equal(twin.reset(seed=0), env.reset(seed=0))


def test_our_wrappers_survive_json_and_pickle(tmp_path):
    env = MaskInObservation(RecordGames(gymnasium.make(GILBERT), tmp_path, every=np.int64(2)), "rllib")
    for twin in (gymnasium.make(through_json(env.spec)), pickle.loads(pickle.dumps(env))):
        assert (twin.spec, twin.observation_space) == (env.spec, env.observation_space)


@pytest.mark.parametrize("write", [lambda game: json.dumps(game.layout()), lambda game: in_form(game, "text")])
def test_a_layout_may_be_text(write):
    game, env, envs = Game("gilbert", 17), SolitaireEnv("gilbert"), gymnasium.make_vec(GILBERT, 2)
    game.play("draw")
    for each in (env, envs):
        each.reset(options={"layout": write(game)})
    assert env.game.layout() == envs.game(1).layout() == game.layout()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "layout"),
        (in_form(Game("klondike", 1), "text"), "klondike"),
        (in_form(Game("gilbert", 1), "text").replace(Game("gilbert", 1).layout()["stock"][0], "??"), "hides a card"),
    ],
    ids=["empty", "another variant", "an unknown card"],
)
def test_a_wrong_text_layout_is_refused(text, reason):
    with pytest.raises(InputError, match=reason):
        SolitaireEnv("gilbert").reset(options={"layout": text})


@pytest.mark.parametrize("make", [gymnasium.make, lambda name: gymnasium.make_vec(name, 3)])
def test_an_assigned_generator_chooses_the_deals(make):
    env, deals = make(GILBERT), []
    for seed in (1, 1, 2):
        env.np_random = np.random.default_rng(seed)
        deals.append(np.ravel([env.reset()[1]["deal"] for _ in range(2)]).tolist())
    assert deals[0] == deals[1] != deals[2]
    assert len(set(deals[0])) == len(deals[0])
    with pytest.raises(InputError, match="default_rng"):
        env.np_random = 3


def test_the_envs_of_a_vector_env_answer_as_those_of_sync_do():
    pair = ours_and_sync(render_mode="ansi", disable_env_checker=True, max_episode_steps=7, deals=POOL, reward="win")
    for envs in pair:
        envs.reset(seed=4)
        envs.step(np.zeros(3, int))
        envs.set_attr("label", ["a", "b", "c"])
        envs.set_attr("label", envs.get_attr("label")[::-1])
    ours, theirs = pair
    names = ["rules", "render_mode", "render", "metadata", "spec", "options", "label", "np_random_seed"]
    for name in [*names, "observation_space", "action_space", "observation_map"]:
        assert ours.get_attr(name) == theirs.get_attr(name), name
    assert_same(ours.call("action_masks"), theirs.call("action_masks"))
    assert ours.call("moves_of", action=0) == theirs.call("moves_of", action=0)
    assert [game.layout() for game in ours.get_attr("game")] == [game.layout() for game in theirs.get_attr("game")]
    assert pickle.loads(pickle.dumps(ours)).get_attr("label") == ("c", "b", "a")
    for envs in pair:
        envs.set_attr("np_random", [np.random.default_rng(seed) for seed in range(3)])
        with pytest.raises(AttributeError):
            envs.get_attr("num_envs")
    assert_same(ours.reset(), theirs.reset())
    assert_same(ours.render(), theirs.render())


@pytest.mark.parametrize(
    ("method", "arguments", "reason"),
    [
        ("call", ("step", 0), "move together"),
        ("call", ("reset",), "move together"),
        ("set_attr", ("moves", "all"), "constructor"),
        ("set_attr", ("rules", Rules()), "constructor"),
        ("set_attr", ("game", Game("gilbert")), "reset"),
        ("set_attr", ("label", [1, 2]), "each of the 3"),
        ("set_attr", ("render_mode", "ansi"), "constructor"),
        ("set_attr", ("np_random", [np.random.default_rng(0), 1, 2]), "Generator"),
    ],
)
def test_what_one_env_of_a_batch_cannot_do_is_refused_and_changes_nothing(method, arguments, reason):
    envs = gymnasium.make_vec(GILBERT, 3)
    envs.reset(seed=0)
    twin = copy.deepcopy(envs)
    with pytest.raises(InputError, match=reason):
        getattr(envs, method)(*arguments)
    assert_same((envs.action_masks(), envs.reset()), (twin.action_masks(), twin.reset()))


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("library", ["rllib", "torchrl", "tianshou"])
def test_masks_ride_in_a_vector_envs_observations_as_in_each_envs(mode, library):
    ours = MaskInObservation(gymnasium.make_vec(GILBERT, 3, autoreset_mode=mode, max_episode_steps=3), library)
    wrap = {"wrappers": [lambda env: MaskInObservation(env, library)], "vector_kwargs": {"autoreset_mode": mode}}
    theirs = gymnasium.make_vec(GILBERT, 3, "sync", max_episode_steps=3, **wrap)
    for name in ("observation_space", "single_observation_space", "autoreset_mode"):
        assert getattr(ours, name) == getattr(theirs, name)
    assert_same(ours.reset(seed=0), theirs.reset(seed=0))
    for step in range(8):
        results = [envs.step(np.zeros(3, int)) for envs in (ours, theirs)]
        assert_same(*results)
        again = results[0][3] | [step == 0, False, False]
        if mode is AutoresetMode.DISABLED and again.any():
            assert_same(*(envs.reset(options={"reset_mask": again}) for envs in (ours, theirs)))


def test_a_copy_waits_for_the_thread_that_is_stepping():
    envs, saved = gymnasium.make_vec(GILBERT, 2), []
    envs.reset(seed=0)
    thread = threading.Thread(target=lambda: saved.append(pickle.dumps(envs)))
    with lock_of(live_games_of(envs)):
        thread.start()
        thread.join(0.05)
        envs.step([0, 0])
    thread.join()
    assert np.array_equal(pickle.loads(saved[0]).games.keys(), envs.games.keys())
