"""Our side of TorchRL's contract."""

import re
import runpy
import sys
from pathlib import Path

import gymnasium
import pytest
import torch
from torchrl.envs import ActionMask, GymWrapper, TransformedEnv

from solitaire_env.wrappers import MaskInObservation


@pytest.mark.parametrize(("mode", "info"), [("Disabled", "text"), ("SameStep", "numeric")])
def test_torchrl_plays_masked_moves_in_the_vector_env(mode, info):
    envs = gymnasium.make_vec("solitaire_env:Gilbert-v0", 3, autoreset_mode=mode, info=info, max_episode_steps=6)
    env = GymWrapper(MaskInObservation(envs, "torchrl"), categorical_action_encoding=True)
    env = TransformedEnv(env, ActionMask())
    envs.reset(seed=0)
    steps = env.rollout(20, break_when_any_done=False)
    assert steps["action_mask"].gather(2, steps["action"][..., None]).all()
    ended = steps["next", "done"][:, :-1, 0]
    assert ended.any()
    assert steps["next", "action_mask"][:, :-1][ended].any(1).all()
    assert torch.equal((steps["next", "observation"][:, :-1] != steps["observation"][:, 1:]).any(2), ended)


def test_the_torchrl_example_reports_a_win_rate(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["torchrl_ppo.py", "2048"])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "torchrl_ppo.py"))
    assert re.search(r"\d% \[[\d.]+, [\d.]+\]", capsys.readouterr().out)
