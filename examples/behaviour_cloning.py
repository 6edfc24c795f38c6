"""Learn to play from a Minari data set of an agent's games.

solitaire dataset gargantua --agent heuristic --deals 20000:21000
python examples/behaviour_cloning.py [DATASET_ID]
"""

import sys

import minari
import numpy as np
import torch
from torch import nn

from solitaire_training import compare

EPOCHS = 12
BATCH = 512

torch.manual_seed(0)
torch.set_num_threads(1)
dataset = minari.load_dataset(sys.argv[1] if len(sys.argv) > 1 else "solitaire/gargantua-heuristic-v0")
# An episode has one more observation and mask than it has actions: the last ones.
games = [(game.observations[:-1], game.infos["action_mask"][:-1] > 0, game.actions) for game in dataset]
observations, masks, actions = (torch.from_numpy(np.concatenate(part)) for part in zip(*games, strict=True))
choices = (masks.sum(dim=1) > 1).nonzero().squeeze(1)

network = nn.Sequential(
    nn.Linear(observations.shape[1], 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, masks.shape[1])
)
optimiser = torch.optim.AdamW(network.parameters(), 2e-3, weight_decay=0.05)
schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, EPOCHS)
for _ in range(EPOCHS):
    for rows in choices[torch.randperm(len(choices))].split(BATCH):
        optimiser.zero_grad()
        logits = network(observations[rows]).masked_fill(~masks[rows], -1e8)
        nn.functional.cross_entropy(logits, actions[rows]).backward()
        optimiser.step()
    schedule.step()


@torch.no_grad()
def clone(observation, mask):
    logits = network(torch.from_numpy(observation))
    return int(logits.masked_fill(torch.from_numpy(~mask), -1e8).argmax())


rules = dataset.recover_environment().unwrapped.rules
print(compare(["greedy", clone], rules, deals=min(1000, len(games))))
