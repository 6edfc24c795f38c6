"""Stock MaskablePPO on Bisley. The command imports this file, which trains `model`:

solitaire compare bisley --agents random,greedy,benchmarks.bisley_ppo:model --deals 2000 --workers 1
"""

from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

env = make_vec_env("solitaire_env:Bisley-v0", n_envs=32)
model = MaskablePPO("MlpPolicy", env, n_steps=128, batch_size=1024, n_epochs=4, learning_rate=1e-3, seed=0)
model.learn(500_000)
