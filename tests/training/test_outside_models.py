"""A Stable-Baselines3 model gets the inputs that it was trained on, or the user is told why not."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import (
    FlattenObservation,
    FrameStackObservation,
    NormalizeObservation,
    RescaleObservation,
    TimeAwareObservation,
)
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from solitaire_agents import Policy
from solitaire_env import GameBatch, InputError
from solitaire_env.wrappers import MaskInObservation
from solitaire_training import evaluate
from solitaire_training.sb3 import SolitaireVecEnv

pytestmark = pytest.mark.slow
TINY = {"policy_kwargs": {"net_arch": [8]}, "seed": 0}


def plain_env():
    return SolitaireVecEnv("gargantua", 4)


def single_env(**options):
    return gymnasium.make("Gargantua-v0", **options)


def saved(folder, env):
    MaskablePPO("MlpPolicy", env, n_steps=64, n_epochs=1, **TINY).learn(64).save(folder / "model")
    return folder / "model"


def used_once(env):
    env.reset()
    return env


@pytest.fixture(scope="module")
def scaled(tmp_path_factory):
    env = VecNormalize(plain_env())
    return saved(tmp_path_factory.mktemp("scaled"), env), env


def said_of(model, **options):
    """All that `Policy` has to say of a model."""
    try:
        Policy(model, **options)
    except InputError as error:
        assert "normalize=" in str(error)
        return f"refused: {error}"
    return ""


@pytest.mark.parametrize(
    ("make_env", "expected"),
    [
        (lambda: None, "refused: The model was trained on scaled"),
        (plain_env, "refused: The model was trained under VecNormalize"),
        (lambda: VecNormalize(plain_env()), "refused: The model has a new VecNormalize"),
        (lambda: VecNormalize(plain_env(), training=False), "refused: The model has a new VecNormalize"),
        (lambda: VecNormalize(plain_env(), norm_obs=False), "refused: The model has a new VecNormalize"),
        (lambda: used_once(VecNormalize(plain_env())), "refused: The model was trained for 256 steps"),
    ],
)
def test_a_lost_scaling_is_never_passed_over(scaled, make_env, expected):
    assert said_of(MaskablePPO.load(scaled[0], env=make_env())).startswith(expected)


def test_a_new_vec_normalize_is_refused_however_it_is_given(scaled):
    assert said_of(MaskablePPO.load(scaled[0]), normalize=VecNormalize(plain_env())).startswith("refused")
    model = DQN("MlpPolicy", VecNormalize(plain_env()), buffer_size=100, **TINY).learn(8)
    model.set_env(VecNormalize(plain_env()))
    assert said_of(model).startswith("refused")


def test_gymnasiums_scaling_is_missed_too(tmp_path):
    path = saved(tmp_path, NormalizeObservation(single_env()))
    assert said_of(MaskablePPO.load(path)).startswith("refused")
    assert said_of(MaskablePPO.load(path, env=NormalizeObservation(single_env()))).startswith("refused")


@pytest.mark.parametrize(
    "make_env",
    [
        lambda: VecNormalize(plain_env(), clip_obs=1),
        lambda: RescaleObservation(single_env(), np.float32(0), np.float32(1)),
    ],
)
def test_a_scaling_that_stays_within_the_envs_bounds_is_missed_too(tmp_path, make_env):
    assert said_of(MaskablePPO.load(saved(tmp_path, make_env()))).startswith("refused")


def test_only_a_wrong_scaling_is_spoken_of(scaled, tmp_path):
    path, env = scaled
    assert said_of(MaskablePPO.load(path, env=env)) == ""
    assert said_of(MaskablePPO.load(path, env=plain_env()), normalize=env) == ""
    unscaled = saved(tmp_path, plain_env())
    assert said_of(MaskablePPO.load(unscaled, env=plain_env())) == ""
    assert "trained on plain observations" in said_of(MaskablePPO.load(unscaled, env=env))
    scales_rewards = VecNormalize(plain_env(), norm_obs=False)
    only_rewards = saved(tmp_path, scales_rewards)
    assert said_of(MaskablePPO.load(only_rewards)) == ""
    assert said_of(MaskablePPO.load(only_rewards, env=scales_rewards)) == ""
    assert said_of(MaskablePPO.load(only_rewards, env=plain_env()), normalize=np.asarray) == ""


def with_a_clock(env):
    return TimeAwareObservation(env, flatten=False)


@pytest.mark.parametrize(
    ("make_env", "cause"),
    [
        (lambda: VecFrameStack(plain_env(), 4), "4 stacked frames of observation='compact'"),
        (lambda: FrameStackObservation(single_env(observation="full"), 3), "3 stacked frames of observation='full'"),
        (lambda: VecFrameStack(SolitaireVecEnv("gargantua", 1, observation="cards"), 2), "2 stacked frames"),
        (lambda: FrameStackObservation(MaskInObservation(single_env(), "rllib"), 2), "2 stacked frames"),
        (lambda: TimeAwareObservation(single_env()), "a wrapper may have changed its observations"),
        (lambda: with_a_clock(single_env()), "Dict observations with the keys obs, time"),
        (lambda: MaskInObservation(single_env(observation="full"), "rllib"), "trained with: observation='full'"),
        (lambda: SolitaireVecEnv("gilbert", 1), "another game, such as gilbert"),
    ],
)
def test_a_model_that_cannot_play_is_refused_with_the_true_cause(make_env, cause):
    env = make_env()
    kind = "MultiInputPolicy" if isinstance(env.observation_space, spaces.Dict) else "MlpPolicy"
    with pytest.raises(InputError, match=cause):
        evaluate(MaskablePPO(kind, env, n_steps=64, **TINY), "gargantua", 1)


@pytest.mark.parametrize("batched", [True, False])
@pytest.mark.parametrize(
    ("kind", "wrap", "options"),
    [
        ("MultiInputPolicy", lambda env: MaskInObservation(env, "rllib"), {}),
        ("MultiInputPolicy", lambda env: MaskInObservation(env, "torchrl"), {}),
        ("MlpPolicy", FlattenObservation, {"observation": "cards"}),
    ],
)
def test_dict_and_flattened_models_play_as_they_do_in_their_own_env(kind, wrap, options, batched):
    env = wrap(single_env(**options))
    model = MaskablePPO(kind, env, n_steps=64, **TINY)
    observation, info = env.reset(options={"deal": 0})
    while info["ending"] == "playing":
        action, _ = model.predict(observation, action_masks=np.asarray(info["action_mask"], bool), deterministic=True)
        observation, *_, info = env.step(action)
    games = GameBatch("gargantua", [0], **options)
    Policy(model, batched, **options).play(games)
    assert games[0].layout() == env.unwrapped.game.layout()
