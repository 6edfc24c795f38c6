"""Stable-Baselines3: its checker, its vector envs, and our policy inside it."""

import functools
import multiprocessing
import random
import warnings

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

from solitaire_agents import Policy, load
from solitaire_agents.data import DATA
from solitaire_agents.networks.weights import read_policy
from solitaire_agents.players.built_in import considered_moves
from solitaire_env import VARIANTS, Game, SolitaireEnv
from solitaire_env.engine.episode import game_action
from solitaire_env.game.game import positions_of
from solitaire_training import evaluate
from solitaire_training.sb3 import MoveScorerPolicy, SolitaireVecEnv
from support import names, random_action
from test_env import GILBERT, IDS

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("env_id", IDS)
def test_sb3s_checker_passes_without_a_warning(env_id):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make(env_id))


def test_the_batch_equals_dummy_vec_env_and_never_changes_an_earlier_output():
    ours = SolitaireVecEnv("gilbert", 5, max_episode_steps=80)
    theirs = DummyVecEnv([functools.partial(gymnasium.make, GILBERT, max_episode_steps=80)] * 5)
    for envs in (ours, theirs):
        envs.seed(3)
        envs.set_options([{}, {"deal": 1}, {}, {}, {}])
    pairs, rng = [(ours.reset(), theirs.reset())], random.Random(0)
    for _ in range(300):
        actions = np.array([random_action(mask, rng) for mask in get_action_masks(ours)])
        pairs += [tuple(envs.step(actions) for envs in (ours, theirs))]
        pairs += [tuple((get_action_masks(envs), list(envs.reset_infos)) for envs in (ours, theirs))]
    np.testing.assert_equal(*zip(*pairs, strict=True))
    assert {
        info["TimeLimit.truncated"] for step, _ in pairs[1::2] for info in step[3] if "terminal_observation" in info
    } == {True, False}


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("start_method", multiprocessing.get_all_start_methods())
def test_masks_work_in_subprocesses(start_method):
    envs = make_vec_env(GILBERT, 1, vec_env_cls=SubprocVecEnv, vec_env_kwargs={"start_method": start_method})
    envs.set_options({"deal": 2})
    envs.reset()
    game = Game("gilbert", 2)
    assert names(map(game.move, get_action_masks(envs)[0].nonzero()[0])) == names(game.useful_moves())
    envs.close()


def test_skipping_forced_moves_loses_no_reward_and_no_ending():
    envs, env, agent, endings = (
        SolitaireVecEnv("gargantua", 1, forced_moves="skip"),
        SolitaireEnv(),
        load("heuristic", "gargantua"),
        set(),
    )
    envs.seed(0)
    envs.reset()
    for _ in range(8):
        env.reset(options={"deal": envs.reset_infos[0]["deal"]})
        total, steps, done = 0, 0, False
        while not done:
            (game,) = envs.get_attr("game")
            _, (reward,), (done,), (info,) = envs.step(np.array([game.action(agent.choose(game))]))
            assert done or info["action_mask"].sum() > 1
            total, steps = total + reward, steps + 1
        plain = []
        while (move := agent.choose(env.game)) is not None:
            plain.append(env.step(env.game.action(move)))
        assert (total, info["ending"]) == (
            pytest.approx(sum(step[1] for step in plain), abs=1e-5),
            plain[-1][4]["ending"],
        )
        assert steps < len(plain)
        endings.add(info["ending"])
    assert "won" in endings


@pytest.mark.parametrize("variant", VARIANTS)
def test_our_inference_agrees_with_torchs(variant):
    description, weights = read_policy(DATA / "ppo" / variant, VARIANTS[variant])
    env, agent, rng = SolitaireEnv(variant, **description["options"]), load("ppo", variant), random.Random(0)
    policy = MoveScorerPolicy(env.observation_space, env.action_space, lambda _: 0.0, variant=variant)
    policy.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
    observation, info = env.reset(seed=0)
    for _ in range(150):
        rated = considered_moves(agent, env.game)
        actions = [game_action(env._setups, positions_of(env.game), move) for move in rated]
        with torch.no_grad():
            theirs = policy.get_distribution(torch.from_numpy(observation)[None]).distribution.probs[0]
        np.testing.assert_allclose(torch.tensor(list(rated.values())).softmax(0), theirs[actions], atol=1e-4)
        observation, _, over, _, info = env.step(random_action(info["action_mask"], rng))
        if over:
            observation, info = env.reset()


@pytest.mark.parametrize("moves", ["useful", "all"])
def test_the_move_scorer_serves_a_users_own_run(tmp_path, moves):
    env = make_vec_env(GILBERT, 2, env_kwargs={"observation": "full", "moves": moves, "on_illegal": "raise"})
    model = MaskablePPO(MoveScorerPolicy, env, n_steps=64, policy_kwargs={"variant": "gilbert", "moves": moves}, seed=0)
    before = model.policy.move_layer.weight.clone()
    model.learn(256).save(tmp_path / "model")
    assert not torch.equal(before, model.policy.move_layer.weight)
    one, other = (
        evaluate(each, "gilbert", 4, observation="full") for each in (model, MaskablePPO.load(tmp_path / "model"))
    )
    assert [game[:4] for game in one.games] == [game[:4] for game in other.games]
    with pytest.raises(ValueError, match="observation='full'"):
        evaluate(model, "gilbert", 4)


def test_the_move_scorer_stays_in_bounds_on_any_floats():
    env = SolitaireEnv("harp", observation="full")
    policy = MoveScorerPolicy(env.observation_space, env.action_space, lambda _: 0.0, variant="harp")
    noise = torch.randn(200, *env.observation_space.shape, generator=torch.Generator().manual_seed(0))
    for observations in (noise, noise.abs().clamp(max=1), noise * torch.inf, noise * torch.nan):
        assert policy(observations)[0].max() < env.action_space.n


def test_the_move_scorer_says_what_it_needs():
    with pytest.raises(ValueError, match="observation='full'"):
        MaskablePPO(MoveScorerPolicy, SolitaireVecEnv("gilbert", 2), policy_kwargs={"variant": "gilbert"})
    with pytest.raises(ValueError, match="policy_kwargs"):
        MaskablePPO(MoveScorerPolicy, SolitaireVecEnv("gilbert", 2, observation="full"))


def test_a_model_is_given_observations_scaled_as_in_its_training(tmp_path):
    env = VecNormalize(SolitaireVecEnv("gargantua", 8))
    model = MaskablePPO("MlpPolicy", env, n_steps=32, n_epochs=1, seed=0).learn(256)
    model.save(tmp_path / "model")

    def by_hand(observations, masks):
        return model.predict(env.normalize_obs(observations), action_masks=masks, deterministic=True)[0]

    saved = MaskablePPO.load(tmp_path / "model")
    agents = (
        Policy(by_hand, batched=True),
        model,
        Policy(saved, normalize=env),
        Policy(saved, normalize=lambda raw: raw),
    )
    right, *same, raw = ([game.moves for game in evaluate(agent, "gargantua", 8).games] for agent in agents)
    assert same == [right, right] != [raw, raw]
    with pytest.raises(ValueError, match="has lost the scaling"):
        evaluate(saved, "gargantua", 1)
