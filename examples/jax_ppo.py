"""PPO on Gargantua, wholly in JAX, with several seeds under `vmap`: python examples/jax_ppo.py [STEPS] [DEALS]"""

import sys

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax

from solitaire_agents import Policy
from solitaire_env.jax import GymnaxEnv, make
from solitaire_training import compare

STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000  # for each seed
DEALS = int(sys.argv[2]) if len(sys.argv) > 2 else 2000
SEEDS = 3
GAMES = 256
ROLLOUT = 32
MINIBATCHES = 8
GAE_LAMBDA = 0.9
CLIP = 0.2
ENTROPY = 0.005
UPDATES = max(STEPS // (GAMES * ROLLOUT), 1)

env = GymnaxEnv(make("gargantua"))


class ActorCritic(nn.Module):
    @nn.compact
    def __call__(self, observation, mask):
        hidden = nn.relu(nn.Dense(128)(observation))
        hidden = nn.relu(nn.Dense(64)(hidden))
        logits = nn.Dense(env.num_actions, kernel_init=nn.initializers.zeros)(hidden)
        return nn.log_softmax(jnp.where(mask, logits, -1e9)), nn.Dense(1)(hidden)[..., 0]


network = ActorCritic()
schedule = optax.linear_schedule(3e-3, 0, UPDATES * MINIBATCHES)
optimiser = optax.chain(optax.clip_by_global_norm(0.5), optax.adam(schedule))


def chosen(log_probabilities, action):
    return jnp.take_along_axis(log_probabilities, action[:, None], axis=1)[:, 0]


def loss(weights, observation, mask, action, old_log_probability, value, advantage):
    log_probabilities, new_value = network.apply(weights, observation, mask)
    ratio = jnp.exp(chosen(log_probabilities, action) - old_log_probability)
    scaled = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    gain = jnp.minimum(ratio * scaled, jnp.clip(ratio, 1 - CLIP, 1 + CLIP) * scaled)
    entropy = -(jnp.exp(log_probabilities) * log_probabilities).sum(-1)
    return (0.5 * (new_value - value - advantage) ** 2 - gain - ENTROPY * entropy).mean()


def update(carry, key):
    weights, moments, games = carry

    def play(games, key):
        action_key, deal_key = jax.random.split(key)
        observation, mask = games.observation, games.legal_action_mask
        log_probabilities, value = network.apply(weights, observation, mask)
        action = jax.random.categorical(action_key, log_probabilities)
        # The useful mask allows no cycles, so games hardly ever meet the step limit, and `done` is enough.
        _, games, reward, done, _ = jax.vmap(env.step)(jax.random.split(deal_key, GAMES), games, action)
        return games, ((observation, mask, action, chosen(log_probabilities, action), value), (reward, done, value))

    def look_back(later, step):
        (next_value, next_advantage), (reward, done, value) = later, step
        advantage = reward + jnp.where(done, 0, next_value + GAE_LAMBDA * next_advantage) - value
        return (value, advantage), advantage

    def descend(learner, minibatch):
        weights, moments = learner
        changes, moments = optimiser.update(jax.grad(loss)(weights, *minibatch), moments)
        return (optax.apply_updates(weights, changes), moments), None

    play_key, shuffle_key = jax.random.split(key)
    games, (samples, outcomes) = jax.lax.scan(play, games, jax.random.split(play_key, ROLLOUT))
    _, last_value = network.apply(weights, games.observation, games.legal_action_mask)
    _, advantages = jax.lax.scan(look_back, (last_value, jnp.zeros(GAMES)), outcomes, reverse=True)
    order = jax.random.permutation(shuffle_key, GAMES * ROLLOUT).reshape(MINIBATCHES, -1)
    minibatches = [array.reshape(-1, *array.shape[2:])[order] for array in (*samples, advantages)]
    (weights, moments), _ = jax.lax.scan(descend, (weights, moments), minibatches)
    return (weights, moments, games), None


def train(key):
    deal_key, weight_key, update_key = jax.random.split(key, 3)
    _, games = jax.vmap(env.reset)(jax.random.split(deal_key, GAMES))
    weights = network.init(weight_key, games.observation, games.legal_action_mask)
    start = weights, optimiser.init(weights), games
    (weights, _, _), _ = jax.lax.scan(update, start, jax.random.split(update_key, UPDATES))
    return weights


def as_policy(weights):
    """Observations and ids are the compiled env's too, so the network plays there as it is."""
    best = jax.jit(lambda observations, masks: network.apply(weights, observations, masks)[0].argmax(-1))
    return Policy(best, batched=True)


trained = jax.jit(jax.vmap(train))(jax.random.split(jax.random.key(0), SEEDS))
policies = {f"seed {seed}": as_policy(jax.tree.map(lambda each, s=seed: each[s], trained)) for seed in range(SEEDS)}
print(compare({"greedy": "greedy", **policies}, "gargantua", deals=DEALS))
