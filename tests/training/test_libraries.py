"""Our side of the contracts of Stable-Baselines3 and Minari."""

import functools
import json
import pickle

import gymnasium
import minari
import numpy as np
import pytest
import torch
from minari.data_collector import EpisodeBuffer
from minari.namespace import get_namespace_metadata, list_local_namespaces, update_namespace_metadata
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor, VecVideoRecorder

from solitaire_env import Game, InputError, SolitaireEnv
from solitaire_training.sb3 import MoveScorerPolicy, SolitaireVecEnv

GILBERT = "solitaire_env:Gilbert-v0"


def scorer(policy=MoveScorerPolicy, **options):
    env = SolitaireEnv("gilbert", observation="full")
    return policy(env.observation_space, env.action_space, lambda _: 0.0, variant="gilbert", **options)


def test_the_adapter_answers_as_dummy_vec_env_does():
    options = {"render_mode": "ansi", "stock": "direct"}
    pair = (
        SolitaireVecEnv("gilbert", 3, **options),
        DummyVecEnv([functools.partial(SolitaireEnv, "gilbert", **options)] * 3),
    )
    for envs in pair:
        envs.seed(5)
        envs.reset()
        envs.set_attr("label", "last", indices=-1)
    ours, theirs = pair
    for name in {name for each in (*pair, theirs.envs[0]) for name in dir(each) if name[0] != "_"} | {"label"}:
        assert ours.has_attr(name) == theirs.has_attr(name), name
    for name in ("rules", "metadata", "render_mode", "spec", "observation_space", "options", "np_random_seed"):
        assert ours.get_attr(name, [2, 0]) == theirs.get_attr(name, [2, 0]), name
    assert ours.get_attr("label", 2) == ["last"]
    assert ours.env_method("render", indices=1) == theirs.env_method("render", indices=1)
    assert np.array_equal([masks() for masks in ours.get_attr("action_masks")], theirs.env_method("action_masks"))
    assert np.array_equal(pickle.loads(pickle.dumps(ours)).env_method("action_masks"), ours.action_masks())
    with pytest.raises(AttributeError, match="constructor"):
        ours.set_attr("moves", "all")
    with pytest.raises(InputError, match="same step"):
        SolitaireVecEnv("gilbert", 3, autoreset_mode="NextStep")


def test_the_adapter_records_video(tmp_path):
    import moviepy

    envs = VecMonitor(SolitaireVecEnv("gilbert", 2, render_mode="rgb_array"))
    envs = VecVideoRecorder(envs, str(tmp_path), lambda step: step == 0, video_length=3)
    envs.reset()
    for _ in range(3):
        envs.step(np.zeros(2, int))
    envs.close()
    with moviepy.VideoFileClip(str(next(tmp_path.glob("*.mp4")))) as clip:
        assert (clip.fps, clip.n_frames) == (SolitaireEnv.metadata["render_fps"], 4)


@pytest.mark.slow
def test_the_move_scorer_plays_every_legal_move_or_says_why_not():
    envs = SolitaireVecEnv("gilbert", 32, observation="full", moves="all", on_illegal="raise")

    def play(policy):
        envs.seed(0)
        observations = envs.reset()
        for _ in range(40):
            observations = envs.step(policy.predict(observations, action_masks=envs.action_masks())[0])[0]

    play(scorer(moves="all"))
    with pytest.raises(InputError, match="'moves': 'all'"):
        play(scorer())


def test_the_move_scorer_gives_no_chance_to_a_move_that_it_does_not_list():
    observation, info = SolitaireEnv("gilbert", observation="full").reset(seed=0)
    actions = torch.arange(len(info["action_mask"]))
    chances = scorer().evaluate_actions(torch.from_numpy(observation).expand(len(actions), -1), actions)[1].exp()
    assert np.array_equal(chances > 0, info["action_mask"])


@pytest.mark.parametrize(
    "option",
    [{"net_arch": [64]}, {"activation_fn": torch.nn.Tanh}, {"ortho_init": False}, {"features_extractor_kwargs": {}}],
)
def test_the_move_scorer_refuses_another_network_except_from_an_old_zip(option):
    with pytest.raises(InputError, match=next(iter(option))):
        scorer(**option)
    old = pickle.loads(b"csolitaire_training.sb3._move_scorer\nMoveScorerPolicy\n.")
    assert scorer(old, **option).state_dict().keys() == scorer().state_dict().keys()


def test_the_move_scorer_comes_back_from_its_own_file(tmp_path):
    policy = scorer(moves="all")
    policy.save(tmp_path / "policy")
    assert np.array_equal(
        MoveScorerPolicy.load(tmp_path / "policy").parameters_to_vector(), policy.parameters_to_vector()
    )


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("export", [torch.jit.trace, torch.export.export], ids=["trace", "export"])
def test_the_move_scorer_refuses_to_be_traced(export):
    with pytest.raises(InputError, match="ignore its input"):
        export(scorer(), (torch.from_numpy(Game("gilbert").observation("full"))[None],))


def test_a_data_set_has_namespaces_and_reference_scores(solitaire, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    command = ("dataset", "gilbert", "--agent", "greedy", "--deals", "20000:20002", "--id")
    assert solitaire(*command, "cards/ours/first-v0")[0] == 0
    assert list_local_namespaces() == ["cards", "cards/ours"]
    update_namespace_metadata("cards", "Mine")
    assert solitaire(*command, "cards/second-v0", "--observation", "full", "--seed", 1)[0] == 0
    assert get_namespace_metadata("cards") == {"description": "Mine"}
    first, second = (
        minari.get_normalized_score(minari.load_dataset(name), np.array([0.0, 2.0])).tolist()
        for name in minari.list_local_datasets()
    )
    assert first == second
    assert -1 < first[0] < 0 < first[1] == 1
    for unlisted in ("a/games-v0", "cards/data/games-v0"):
        assert "no Minari id" in solitaire(*command, unlisted)[2]


@pytest.mark.filterwarnings("ignore:.*is set to None")
def test_an_episode_from_a_layout_replays_from_minaris_files(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = gymnasium.make(GILBERT, deals=range(20_000, 20_010))
    options = {"layout": json.dumps(Game("gilbert", 17).resample(1).layout())}
    observations = np.array([env.reset(options=options)[0], env.step(0)[0]])
    episode = EpisodeBuffer(
        options=options, observations=observations, actions=[0], rewards=[0.0], terminations=[False], truncations=[True]
    )
    minari.create_dataset_from_buffers("layout-v0", [episode], env=env)
    dataset = minari.load_dataset("layout-v0")
    twin, (stored,) = dataset.recover_environment(), dataset.storage.get_episode_metadata([0])
    assert np.array_equal([twin.reset(options=stored["options"])[0], twin.step(0)[0]], observations)
