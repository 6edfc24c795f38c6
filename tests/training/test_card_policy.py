"""`ppo-cards`: its network, its buffer and its checkpoints."""

import json
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import torch
from gymnasium import spaces

from solitaire_agents.networks.cards import card_logits
from solitaire_env import GameBatch, InputError, SolitaireEnv
from solitaire_training import TrainingSettings, train
from solitaire_training.run.folder import Board, RunFolder
from solitaire_training.sb3 import CardPolicy
from solitaire_training.sb3.card_policy import _SumsOfCodes
from solitaire_training.sb3.sampled_buffer import SampledBuffer

pytestmark = pytest.mark.slow

CARDS = {"observation": "cards", "actions": "cards"}
STEPS = 64


@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
def test_torch_and_numpy_give_the_same_policy(variant):
    env, games = SolitaireEnv(variant, **CARDS), GameBatch(variant, range(8), **CARDS)
    policy = CardPolicy(env.observation_space, env.action_space, lambda _: 0.0)
    arrays = {name: 3 * tensor.numpy() for name, tensor in policy.state_dict().items()}
    policy.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    for _ in range(12):
        observations, masks = torch.from_numpy(games.observations()), games.masks()
        logits = torch.from_numpy(np.where(masks, card_logits(arrays, games), -np.inf))
        with torch.no_grad():
            theirs = policy.get_distribution(observations, masks).distribution.probs
            np.testing.assert_allclose(theirs, logits.softmax(1), atol=1e-4)
            np.testing.assert_allclose(policy.predict_values(observations), policy(observations, False, masks)[1])
        games.step(logits.argmax(1).numpy())


def test_the_gradient_of_the_sums_is_their_slope():
    codes = torch.randn(2 * 4, 32, dtype=torch.float64, requires_grad=True)
    rows, sizes = torch.tensor([0, 2, 2, 5, 0]), torch.tensor([2, 0, 3])
    assert torch.autograd.gradcheck(lambda codes: _SumsOfCodes.apply(codes, 2, rows, sizes), codes)


def epoch_of(advantages, share):
    """The steps of one epoch, whose observations are their numbers."""
    buffer = SampledBuffer(STEPS // 4, spaces.Box(0, STEPS, (1,)), spaces.Discrete(2), "cpu", n_envs=4, share=share)
    buffer.observations.flat = range(STEPS)
    buffer.advantages.flat = advantages
    buffer.values[:] = 1
    batches = list(buffer.get(8))
    steps, weighted, returns = (
        np.concatenate([getattr(batch, name) for batch in batches]).ravel()
        for name in ("observations", "advantages", "returns")
    )
    np.testing.assert_allclose(returns, 1 + weighted, atol=1e-6)
    return steps.astype(int), weighted


def test_sampled_steps_add_up_to_the_whole_rollout_on_average():
    np.random.seed(0)
    advantages = np.random.standard_t(3, STEPS)
    totals, counts = np.zeros(STEPS), np.zeros(STEPS)
    for _ in range(1000):
        steps, weighted = epoch_of(advantages, 0.25)
        assert abs(len(steps) - STEPS / 4) <= 1
        totals[steps] += weighted / 0.25
        counts[steps] += 1
    np.testing.assert_allclose(totals / 1000, advantages, rtol=0.25, atol=0.05)
    assert counts[abs(advantages).argmax()] > 10 * counts[abs(advantages).argmin()] > 0


@pytest.mark.parametrize(("advantages", "share"), [(np.arange(STEPS), 1), (np.zeros(STEPS), 0.25)])
def test_with_nothing_to_choose_by_every_step_comes_once(advantages, share):
    steps, weighted = epoch_of(advantages, share)
    assert sorted(steps) == list(range(STEPS))
    assert np.array_equal(weighted, advantages[steps])


def test_a_share_that_leaves_no_batch_to_learn_from_is_refused():
    with pytest.raises(InputError, match="Raise sample_share"):
        TrainingSettings("gilbert", learner="ppo-cards", envs=2, rollout=2, sample_share=0.1)


def test_a_resumed_run_ends_with_the_same_weights(tmp_path, monkeypatch):
    sizes = {"envs": 8, "rollout": 16, "batch_size": 4, "evaluations": 1, "evaluation_deals": 2}
    settings = TrainingSettings("gilbert", 768, "ppo-cards", **sizes)
    train(settings, tmp_path / "whole")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Board, "record", lambda _, values, step: step == 256 and signal.raise_signal(signal.SIGINT))
        train(settings, tmp_path / "parts")
    assert 0 < RunFolder(tmp_path / "parts").stored_run()["steps"] < 768
    train(settings, tmp_path / "parts", resume=True)
    whole, parts = (RunFolder(tmp_path / name).read_checkpoint().group("weights/") for name in ("whole", "parts"))
    np.testing.assert_equal(parts, whole)


def test_a_run_of_an_earlier_release_goes_on_as_it_began(solitaire, tmp_path):
    run = shutil.copytree(Path(__file__).parents[1] / "released/0.3.0/cards", tmp_path / "run")
    status, _, errors = solitaire("train", "gilbert", "--out", run, "--resume", "--set", "optimiser=soap")
    assert (status, "optimiser = 'adam', not 'soap'" in errors) == (2, True)
    assert solitaire("train", "gilbert", "--out", run, "--resume", "--steps", 640)[0] == 0
    settings = json.loads((run / "run.json").read_text())["settings"]
    assert [settings[name] for name in ("optimiser", "value_weight", "sample_share")] == ["adam", 0.5, 1]
