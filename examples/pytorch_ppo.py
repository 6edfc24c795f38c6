"""Masked PPO in plain PyTorch, on the native vector env, as a learner for the benchmark.

solitaire benchmark examples.pytorch_ppo:learn --tasks gargantua/default
python examples/pytorch_ppo.py [STEPS]
"""

import math
import sys

import torch
from torch import nn

from solitaire_agents import Policy
from solitaire_training import Task, evaluate

ENVS = 256
ROLLOUT = 32  # steps of each env between updates
BATCH = 1024
EPOCHS = 2
REPORTS = 5
GAMMA = 0.995
LAMBDA = 0.9
CLIP = 0.2
ENTROPY = 0.003
RATE = 1e-3


def mlp(inputs, outputs):
    return nn.Sequential(
        nn.Flatten(), nn.Linear(inputs, 128), nn.Tanh(), nn.Linear(128, 64), nn.Tanh(), nn.Linear(64, outputs)
    )


class ActorCritic(nn.Module):
    def __init__(self, inputs, actions):
        super().__init__()
        self.actor = mlp(inputs, actions)
        self.critic = mlp(inputs, 1)

    def policy(self, observations, masks):
        logits = self.actor(observations).masked_fill(masks == 0, -1e8)
        return torch.distributions.Categorical(logits=logits, validate_args=False)

    def value(self, observations):
        return self.critic(observations).squeeze(1)

    @torch.no_grad()
    def best_actions(self, observations, masks):
        return self.policy(torch.from_numpy(observations), torch.from_numpy(masks)).logits.argmax(1).numpy()


@torch.no_grad()
def collect(model, envs, observation, info):
    """One rollout as flat tensors, and where it ended. A game cut off at the step limit counts as over."""
    rows = []
    outcomes = []
    for _ in range(ROLLOUT):
        seen = torch.from_numpy(observation)
        mask = torch.from_numpy(info["action_mask"])
        distribution = model.policy(seen, mask)
        action = distribution.sample()
        observation, reward, terminated, truncated, info = envs.step(action.numpy())
        rows.append((seen, mask, action, distribution.log_prob(action), model.value(seen)))
        outcomes.append((torch.from_numpy(reward).float(), torch.from_numpy(~(terminated | truncated))))

    advantages = []
    advantage = 0
    next_value = model.value(torch.from_numpy(observation))
    for (*_, value), (reward, going_on) in zip(reversed(rows), reversed(outcomes), strict=True):
        advantage = reward - value + GAMMA * going_on * (next_value + LAMBDA * advantage)
        advantages.insert(0, advantage)
        next_value = value
    columns = [torch.cat(column) for column in zip(*rows, strict=True)]
    return [*columns, torch.cat(advantages)], (observation, info)


def update(model, optimiser, observations, masks, chosen, old_log_probs, old_values, advantages):
    distribution = model.policy(observations, masks)
    ratio = (distribution.log_prob(chosen) - old_log_probs).exp()
    scaled = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    policy_loss = -torch.min(ratio * scaled, ratio.clamp(1 - CLIP, 1 + CLIP) * scaled)
    value_loss = (model.value(observations) - (old_values + advantages)) ** 2 / 2
    loss = policy_loss + value_loss - ENTROPY * distribution.entropy()
    optimiser.zero_grad()
    loss.mean().backward()
    nn.utils.clip_grad_norm_(model.parameters(), 0.5)
    optimiser.step()


def learn(task, report):
    torch.manual_seed(task.seed)
    torch.set_num_threads(1)
    envs = task.make_vec(ENVS, autoreset_mode="SameStep")
    model = ActorCritic(math.prod(envs.single_observation_space.shape), envs.single_action_space.n)
    policy = Policy(model.best_actions, batched=True, **task.options)
    rate = task.settings.get("learning_rate", RATE)
    optimiser = torch.optim.Adam(model.parameters())
    state = envs.reset(seed=task.seed)
    rollouts = math.ceil(task.steps / (ENVS * ROLLOUT))
    for done in range(rollouts):
        if done % math.ceil(rollouts / REPORTS) == 0:
            report(done * ENVS * ROLLOUT, policy)
        optimiser.param_groups[0]["lr"] = rate * (1 - done / rollouts)
        rollout, state = collect(model, envs, *state)
        for _ in range(EPOCHS):
            for batch in torch.randperm(ENVS * ROLLOUT).split(BATCH):
                update(model, optimiser, *(tensor[batch] for tensor in rollout))
    report(rollouts * ENVS * ROLLOUT, policy)
    return policy


if __name__ == "__main__":
    steps = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000
    learnt = learn(Task("gargantua", options={}, seed=0, steps=steps), report=lambda steps, policy: None)
    print(evaluate(learnt, "gargantua", deals=min(500, steps // 1000)))
