"""Masked PPO in plain PyTorch, on the native vector env.

python examples/pytorch_ppo.py [STEPS]
"""

import sys

import gymnasium
import torch
from torch import nn

from solitaire_training import evaluate

STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000
ENVS, ROLLOUT, BATCH, EPOCHS = 256, 32, 1024, 2
GAMMA, LAMBDA, CLIP, ENTROPY, RATE = 0.995, 0.9, 0.2, 0.003, 1e-3

torch.manual_seed(0)
torch.set_num_threads(1)
envs = gymnasium.make_vec("solitaire_env:Gargantua-v0", ENVS, autoreset_mode="SameStep")
inputs, actions = envs.single_observation_space.shape[0], envs.single_action_space.n
actor, critic = (
    nn.Sequential(nn.Linear(inputs, 128), nn.Tanh(), nn.Linear(128, 64), nn.Tanh(), nn.Linear(64, outputs))
    for outputs in (actions, 1)
)
parameters = [*actor.parameters(), *critic.parameters()]
optimiser = torch.optim.Adam(parameters, RATE)


def policy(observations, masks):
    return torch.distributions.Categorical(
        logits=actor(observations).masked_fill(masks == 0, -1e8), validate_args=False
    )


@torch.no_grad()
def collect(observation, info):
    """One rollout as flat tensors, and where it ended. Useful moves cannot reach the step limit in Gargantua."""
    rows, outcomes = [], []
    for _ in range(ROLLOUT):
        seen, mask = torch.from_numpy(observation), torch.from_numpy(info["action_mask"])
        distribution = policy(seen, mask)
        action = distribution.sample()
        observation, reward, terminated, _, info = envs.step(action.numpy())
        rows.append((seen, mask, action, distribution.log_prob(action), critic(seen).squeeze(1)))
        outcomes.append((torch.from_numpy(reward).float(), torch.from_numpy(~terminated)))
    advantages, advantage, next_value = [], 0, critic(torch.from_numpy(observation)).squeeze(1)
    for (*_, value), (reward, going_on) in zip(reversed(rows), reversed(outcomes), strict=True):
        advantage = reward - value + GAMMA * going_on * (next_value + LAMBDA * advantage)
        advantages.insert(0, advantage)
        next_value = value
    return [*map(torch.cat, zip(*rows, strict=True)), torch.cat(advantages)], (observation, info)


def update(observations, masks, chosen, old_log_probs, old_values, advantages):
    distribution = policy(observations, masks)
    ratio = (distribution.log_prob(chosen) - old_log_probs).exp()
    scaled = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    gain = torch.min(ratio * scaled, ratio.clamp(1 - CLIP, 1 + CLIP) * scaled) + ENTROPY * distribution.entropy()
    value_error = critic(observations).squeeze(1) - (old_values + advantages)
    optimiser.zero_grad()
    (value_error**2 / 2 - gain).mean().backward()
    nn.utils.clip_grad_norm_(parameters, 0.5)
    optimiser.step()


@torch.no_grad()
def best_action(observation, mask):
    return int(actor(torch.from_numpy(observation)).masked_fill(torch.from_numpy(~mask), -1e8).argmax())


state = envs.reset(seed=0)
for done in range(0, STEPS, ENVS * ROLLOUT):
    optimiser.param_groups[0]["lr"] = RATE * (1 - done / STEPS)
    rollout, state = collect(*state)
    for _ in range(EPOCHS):
        for batch in torch.randperm(ENVS * ROLLOUT).split(BATCH):
            update(*(tensor[batch] for tensor in rollout))
print(evaluate(best_action, "gargantua", deals=min(500, STEPS // 1000)))
