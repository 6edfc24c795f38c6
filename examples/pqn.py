"""PQN in plain PyTorch, as a learner for the benchmark: Q(lambda) on many envs at once, with layer normalisation in
place of a replay buffer and a target network (Gallici et al., "Simplifying Deep Temporal Difference Learning", 2024).

solitaire benchmark examples.pqn:learn --tasks default-10m
python examples/pqn.py [STEPS]
"""

import math
import sys
from typing import NamedTuple

import torch
from torch import nn

from solitaire_agents import Policy
from solitaire_training import Task, evaluate

ENVS = 512
ROLLOUT = 32  # steps of each env between updates
BATCH = 512
WIDTH = 128
REPORTS = 10
GAMMA = 0.99
LAMBDA = 0.8
RATE = 1e-3
FIRST_EPSILON = 1.0
LAST_EPSILON = 0.01
EXPLORING_SHARE = 0.2  # of the run, over which epsilon falls


class QNetwork(nn.Module):
    """Dueling, as moves differ in value by far less than positions do."""

    def __init__(self, inputs, actions):
        super().__init__()
        self.body = nn.Sequential(
            nn.Flatten(),
            nn.Linear(inputs, WIDTH),
            nn.LayerNorm(WIDTH),
            nn.ReLU(),
            nn.Linear(WIDTH, WIDTH),
            nn.LayerNorm(WIDTH),
            nn.ReLU(),
        )
        self.value = nn.Linear(WIDTH, 1)
        self.advantages = nn.Linear(WIDTH, actions)
        nn.init.zeros_(self.advantages.weight)
        nn.init.zeros_(self.advantages.bias)

    def forward(self, observations, masks):
        """The value of each action. It means nothing outside the mask."""
        hidden = self.body(observations)
        advantages = self.advantages(hidden)
        mean_advantage = (advantages * masks).sum(1, keepdim=True) / masks.sum(1, keepdim=True).clamp(min=1)
        return advantages + (self.value(hidden) - mean_advantage)

    @torch.no_grad()
    def best(self, observations, masks):
        """The highest value in each mask, and its action."""
        return self(observations, masks).masked_fill_(masks == 0, -1e8).max(1)

    def best_actions(self, observations, masks):
        return self.best(torch.from_numpy(observations), torch.from_numpy(masks)).indices.numpy()


class Step(NamedTuple):
    """One step of every env."""

    observations: torch.Tensor
    masks: torch.Tensor
    actions: torch.Tensor
    best_values: torch.Tensor
    is_real: torch.Tensor  # false where the env only began a new game
    rewards: torch.Tensor
    terminated: torch.Tensor
    ended: torch.Tensor


class Collector:
    """Steps the envs. They reset in the step after an end, so the position at a cut-off is seen and can be valued."""

    def __init__(self, envs, seed):
        self.envs = envs
        self.ended = torch.zeros(envs.num_envs, dtype=torch.bool)
        self.see(*envs.reset(seed=seed))

    def see(self, observations, info):
        self.observations = torch.from_numpy(observations)
        self.masks = torch.from_numpy(info["action_mask"])

    def step(self, network, epsilon):
        best_values, actions = network.best(self.observations, self.masks)
        exploring = torch.rand(len(actions)) < epsilon
        allowed = self.masks[exploring]
        actions[exploring] = (allowed * (1 + torch.rand(allowed.shape))).argmax(1)
        observations, rewards, terminated, truncated, info = self.envs.step(actions.numpy())
        step = Step(
            observations=self.observations,
            masks=self.masks,
            actions=actions,
            best_values=best_values,
            is_real=~self.ended,
            rewards=torch.from_numpy(rewards).float(),
            terminated=torch.from_numpy(terminated),
            ended=torch.from_numpy(terminated | truncated),
        )
        self.ended = step.ended
        self.see(observations, info)
        return step


def lambda_returns(steps, last_values):
    """Peng's Q(lambda) target for each step. A cut-off bootstraps, and the end of a game does not."""
    targets = []
    next_values = last_values
    next_targets = last_values
    for step in reversed(steps):
        future = torch.where(step.ended, next_values, torch.lerp(next_values, next_targets, LAMBDA))
        next_targets = step.rewards + GAMMA * future.masked_fill(step.terminated, 0)
        next_values = step.best_values
        targets.insert(0, next_targets)
    return torch.cat(targets)


def update(network, optimiser, steps, targets):
    flat = Step(*map(torch.cat, zip(*steps, strict=True)))
    rows = flat.is_real.nonzero().squeeze(1)
    for batch in rows[torch.randperm(len(rows))].tensor_split(math.ceil(len(rows) / BATCH)):
        values = network(flat.observations[batch], flat.masks[batch])
        chosen = values.gather(1, flat.actions[batch].unsqueeze(1)).squeeze(1)
        optimiser.zero_grad()
        nn.functional.mse_loss(chosen, targets[batch]).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 10)
        optimiser.step()


def learn(task, report):
    torch.manual_seed(task.seed)
    torch.set_num_threads(1)
    envs = task.make_vec(ENVS)
    network = QNetwork(math.prod(envs.single_observation_space.shape), envs.single_action_space.n)
    policy = Policy(network.best_actions, batched=True, **task.options)
    optimiser = torch.optim.Adam(network.parameters())
    collector = Collector(envs, task.seed)
    rollouts = math.ceil(task.steps / (ENVS * ROLLOUT))
    for done in range(rollouts):
        if done % math.ceil(rollouts / REPORTS) == 0:
            report(done * ENVS * ROLLOUT, policy)
        share_done = done / rollouts
        epsilon = max(FIRST_EPSILON * (1 - share_done / EXPLORING_SHARE), LAST_EPSILON)
        optimiser.param_groups[0]["lr"] = task.settings.get("learning_rate", RATE) * (1 - share_done)
        steps = [collector.step(network, epsilon) for _ in range(ROLLOUT)]
        last_values = network.best(collector.observations, collector.masks).values
        update(network, optimiser, steps, lambda_returns(steps, last_values))
    report(rollouts * ENVS * ROLLOUT, policy)
    return policy


if __name__ == "__main__":
    steps = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000
    learnt = learn(Task("gargantua", options={}, seed=0, steps=steps), report=lambda steps, policy: None)
    print(evaluate(learnt, "gargantua", deals=min(500, steps // 1000)))
