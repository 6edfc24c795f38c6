"""Masked PPO in RLlib, in this process.

pip install "ray[rllib]" && python examples/rllib_ppo.py [STEPS]
"""

import os
import sys
import tempfile
from pathlib import Path

os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # keeps Ray on the loopback address

import gymnasium
import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
from ray.tune import register_env

from solitaire_env.wrappers import MaskInObservation
from solitaire_training import evaluate

STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000
ROLLOUT = 4096

# Unless its home folder has this file, Ray queries the clouds' metadata addresses, even with usage statistics off.
home = tempfile.TemporaryDirectory()
Path(home.name, "ray_bootstrap_config.yaml").write_text("{}")
os.environ["HOME"] = home.name
ray.init(address="local", num_cpus=1, include_dashboard=False, _node_ip_address="127.0.0.1")
torch.set_num_threads(1)
register_env("gargantua", lambda _: MaskInObservation(gymnasium.make("solitaire_env:Gargantua-v0"), "rllib"))
network = RLModuleSpec(ActionMaskingTorchRLModule, model_config={"fcnet_hiddens": [64, 64], "vf_share_layers": False})
algorithm = (
    PPOConfig()
    .environment("gargantua")
    .env_runners(num_env_runners=0, num_envs_per_env_runner=16)
    .training(lr=1e-3, gamma=0.99, lambda_=0.9, train_batch_size_per_learner=ROLLOUT, minibatch_size=512, num_epochs=4)
    .rl_module(rl_module_spec=network)
    .debugging(seed=0)
    .build_algo()
)
module = algorithm.get_module()


@torch.no_grad()
def best_action(observation, mask):
    row = {"observations": torch.from_numpy(observation)[None], "action_mask": torch.from_numpy(mask).float()[None]}
    return int(module.forward_inference({"obs": row})["action_dist_inputs"].argmax())


print("before:", evaluate(best_action, "gargantua", deals=300))
for _ in range(0, STEPS, ROLLOUT):
    algorithm.train()
print("after:", evaluate(best_action, "gargantua", deals=300))
algorithm.stop()
ray.shutdown()
