"""Train `ppo-cards` on Gargantua and on Gilbert, and let each network play all eight games.

python benchmarks/transfer.py
"""

import tempfile

import torch

from solitaire_agents import load
from solitaire_env import VARIANTS
from solitaire_training import evaluate
from solitaire_training.sb3 import TrainingSettings, train

TRAINED_ON = ("gargantua", "gilbert")
STEPS = 500_000
DEALS = 1000

if __name__ == "__main__":
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as runs:
        for variant in TRAINED_ON:
            settings = TrainingSettings(variant, learner="ppo-cards", steps=STEPS, evaluations=1, evaluation_deals=200)
            train(settings, f"{runs}/{variant}")
        print("played", "greedy", *TRAINED_ON, sep=" | ")
        for variant in VARIANTS:
            agents = ("greedy", *(load(f"{runs}/{trained_on}", variant) for trained_on in TRAINED_ON))
            print(variant, *(evaluate(agent, variant, DEALS).win_rate for agent in agents), sep=" | ", flush=True)
