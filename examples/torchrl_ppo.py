"""Masked PPO in TorchRL.

pip install torchrl && python examples/torchrl_ppo.py [STEPS]
"""

import sys

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torchrl.envs import ActionMask, GymWrapper, TransformedEnv, step_mdp
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from solitaire_env.wrappers import MaskInObservation
from solitaire_training import evaluate

STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
ENVS = 32
ROLLOUT = 2048
BATCH = 256
EPOCHS = 4

torch.manual_seed(0)
torch.set_num_threads(1)
games = gymnasium.make_vec("solitaire_env:Gargantua-v0", ENVS, autoreset_mode="Disabled")
env = TransformedEnv(GymWrapper(MaskInObservation(games, "torchrl"), categorical_action_encoding=True), ActionMask())
env.set_seed(0)

inputs = games.single_observation_space.shape[0]
network = MLP(inputs, int(games.single_action_space.n), num_cells=[64, 64])
actor = ProbabilisticActor(
    TensorDictModule(
        lambda observation, mask: (network(observation), mask.bool()),
        ["observation", "action_mask"],
        ["logits", "mask"],
    ),
    in_keys=["logits", "mask"],
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = ValueOperator(MLP(inputs, 1, num_cells=[64, 64]), in_keys=["observation"])
advantages = GAE(gamma=0.99, lmbda=0.9, value_network=critic)
losses = ClipPPOLoss(actor, critic, normalize_advantage=True)
optimiser = torch.optim.Adam([*network.parameters(), *critic.parameters()], 1e-3)

state = env.reset()
for _ in range(0, STEPS, ROLLOUT):
    with torch.no_grad():
        steps = env.rollout(ROLLOUT // ENVS, actor, break_when_any_done=False, auto_reset=False, tensordict=state)
        state = env.maybe_reset(step_mdp(steps[:, -1]))  # the games go on in the next rollout
        rollout = advantages(steps).reshape(-1)
    for _ in range(EPOCHS):
        for batch in torch.randperm(ROLLOUT).split(BATCH):
            loss = losses(rollout[batch])
            optimiser.zero_grad()
            (loss["loss_objective"] + loss["loss_critic"] + loss["loss_entropy"]).backward()
            optimiser.step()


@torch.no_grad()
def best_action(observation, mask):
    logits = network(torch.from_numpy(observation))
    return int(logits.masked_fill(torch.from_numpy(~mask), -1e8).argmax())


print(evaluate(best_action, "gargantua", deals=min(500, STEPS // 200)))
