"""Stock MaskablePPO on the default env: the control for the README's example, which uses `CardPolicy`.

python examples/stable_baselines3_ppo.py [STEPS]
"""

import sys

from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from solitaire_training import compare

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 1_450_000

env = make_vec_env("solitaire_env:Gargantua-v0", n_envs=32)
model = MaskablePPO("MlpPolicy", env, n_steps=128, batch_size=1024, n_epochs=4, learning_rate=1e-3, seed=0)
model.learn(steps)
print(compare({"my model": model}, "gargantua", deals=2000, baseline="blind"))
