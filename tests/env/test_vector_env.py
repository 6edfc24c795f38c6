"""The native vector env, against Gymnasium's own."""

import copy
import multiprocessing
import pickle
import random
import tracemalloc

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers

from solitaire_env import Game, SolitaireVectorEnv
from support import random_action

GARGANTUA, GILBERT = "solitaire_env:Gargantua-v0", "solitaire_env:Gilbert-v0"


def assert_same(ours, theirs):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        for key in theirs:
            assert_same(ours[key], theirs[key])
    elif isinstance(theirs, tuple) or (isinstance(theirs, np.ndarray) and theirs.dtype == object):
        for mine, other in zip(ours, theirs, strict=True):
            assert_same(mine, other)
    else:
        np.testing.assert_array_equal(ours, theirs, strict=True)


def some_illegal_actions(info, rng):
    return np.array([random_action(mask, rng) if rng.random() < 0.95 else 5 for mask in info["action_mask"]])


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        (GILBERT, {"max_episode_steps": 70}),
        (GILBERT, {"stock": "direct", "observation": "full", "deals": range(20_000, 20_009)}),
        (GILBERT, {"forced_moves": "skip", "max_episode_steps": 25}),
        (GARGANTUA, {"moves": "all", "max_episode_steps": 90, "reward": "win"}),
    ],
)
@pytest.mark.slow
def test_it_equals_sync_vector_env_and_never_changes_an_earlier_output(env_id, options, mode):
    ours = gymnasium.make_vec(env_id, 6, autoreset_mode=mode, **options)
    theirs = gymnasium.make_vec(env_id, 6, "sync", vector_kwargs={"autoreset_mode": mode}, **options)
    assert isinstance(ours, SolitaireVectorEnv)
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    rng, endings = random.Random(0), 0
    pairs = [(ours.reset(seed=11), theirs.reset(seed=11))]
    masks = pairs[0][0][1]
    for _ in range(300):
        actions = some_illegal_actions(masks, rng)
        pairs.append((ours.step(actions), theirs.step(actions)))
        ended = pairs[-1][0][2] | pairs[-1][0][3]
        endings += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            pairs.append(tuple(envs.reset(options={"reset_mask": ended}) for envs in (ours, theirs)))
        masks = {"action_mask": ours.action_masks()}
    assert endings > 10
    for mine, other in pairs:
        assert_same(mine, other)


def test_each_env_can_have_its_own_seed_deal_or_layout():
    envs, single = gymnasium.make_vec(GILBERT, 3), gymnasium.make(GILBERT)
    assert envs.reset(seed=[7, 2**70, 7])[1]["deal"].tolist() == [
        single.reset(seed=s)[1]["deal"] for s in (7, 2**70, 7)
    ]
    observations, _ = envs.reset(options={"deal": np.array([4, 5, 6])})
    assert np.array_equal(observations, [Game("gilbert", deal).observation() for deal in (4, 5, 6)])
    envs.reset(options={"layout": Game("gilbert", 9).layout()})
    assert envs.game(2).layout() == Game("gilbert", 9).layout()


def play(envs, steps=80):
    _, info = envs.reset(seed=0)
    rng, outputs = np.random.default_rng(0), []
    for _ in range(steps):
        *arrays, info = envs.step((info["action_mask"] * (1 + rng.random(info["action_mask"].shape))).argmax(1))
        outputs.append((*arrays, info["deal"]))
    return tuple(outputs)


@pytest.mark.slow
def test_threads_change_no_result():
    assert_same(*(play(gymnasium.make_vec(GILBERT, 6201, num_threads=threads), 40) for threads in (3, 1)))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_fork_after_threads_have_started_can_step():
    envs = gymnasium.make_vec(GILBERT, 4096, num_threads=2)
    expected = play(envs, 3)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_same(play(envs, 3), expected), daemon=True
    )
    child.start()
    child.join(120)
    assert child.exitcode == 0


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
def test_a_copy_has_the_same_future(duplicate):
    envs = gymnasium.make_vec(GILBERT, 4096, num_threads=2)
    play(envs, 5)
    other = duplicate(envs)
    for _ in range(40):  # past the stalled ending, into the next deal
        assert_same(other.step(np.zeros(4096, int))[:4], envs.step(np.zeros(4096, int))[:4])


def test_the_standard_wrappers_work():
    envs = wrappers.RecordEpisodeStatistics(gymnasium.make_vec(GILBERT, 4))
    envs = wrappers.DictInfoToList(wrappers.NormalizeReward(wrappers.NormalizeObservation(envs)))
    envs.reset(seed=0)
    infos = [envs.step(np.zeros(4, int))[4] for _ in range(27)][-1]
    assert [(info["episode"]["l"], info["ending"]) for info in infos] == [(27, "stalled")] * 4


@pytest.mark.parametrize(
    "actions", [[0, -1], [0, 128], [0, 2**63], [0, 2**80], [0.0, 0.0], [0], [[0], [0]], 0, None, [True] * 2]
)
def test_wrong_actions_are_refused_before_any_game_moves(actions):
    envs = gymnasium.make_vec(GARGANTUA, 2)
    envs.reset(options={"deal": 0})
    with pytest.raises(ValueError, match="Actions"):
        envs.step(actions)
    assert envs.game(0).layout() == Game("gargantua", 0).layout()


def test_raising_on_an_illegal_action_names_the_env_and_moves_nothing():
    envs = gymnasium.make_vec(GARGANTUA, 2, on_illegal="raise")
    envs.reset(options={"deal": 0})
    with pytest.raises(ValueError, match="in env 1"):
        envs.step([0, 1])
    assert envs.game(0).layout() == Game("gargantua", 0).layout()


def test_ignoring_the_mask_draws_one_warning():
    envs = gymnasium.make_vec(GARGANTUA, 2)
    envs.reset(seed=0)
    with pytest.warns(UserWarning, match="ignore the action mask") as caught:
        for _ in range(150):
            envs.step([1, 1])
    assert len(caught) == 1


def test_a_reset_that_is_needed_is_asked_for():
    envs = gymnasium.make_vec(GILBERT, 2, autoreset_mode="Disabled", max_episode_steps=1)
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step([0, 0])
    envs.reset()
    envs.step([0, 0])
    with pytest.raises(gymnasium.error.ResetNeeded, match="reset_mask"):
        envs.step([0, 0])


def test_memory_is_reused_only_once_nothing_refers_to_it():
    envs, draws = gymnasium.make_vec(GILBERT, 8192), np.zeros(8192, int)
    envs.reset(seed=0)
    views = [envs.step(draws)[0][5:6, :9] for _ in range(4)]
    expected = [view.copy() for view in views]
    addresses = {envs.step(draws)[0].ctypes.data for _ in range(6)}
    assert_same(tuple(views), tuple(expected))
    assert len(addresses) <= 2


def test_closing_gives_back_the_memory_kept_for_outputs():
    envs = SolitaireVectorEnv(8192, "gargantua")
    tracemalloc.start()
    size = envs.reset(seed=0)[0].nbytes
    before = tracemalloc.get_traced_memory()[0]
    envs.close()
    freed = before - tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert freed > 0.9 * size
