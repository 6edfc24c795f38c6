"""Gumbel search with mctx, on reshuffles of the unseen cards: python examples/jax_gumbel_search.py [DEALS]

It needs no training. A prior prefers moving cards to drawing, and a position is valued by the work left in it.
The search never meets the real unseen cards: it starts from `env.resample`.
"""

import sys

import jax
import jax.numpy as jnp
import mctx
import numpy as np

from solitaire_agents import Agent
from solitaire_env import observation_map
from solitaire_env.jax import make
from solitaire_training import compare

DEALS = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
SIMULATIONS = 12
BATCH = 100  # games searched at once. One size means one compilation.
DISCOUNT = 0.9
DRAW = 0

env = make("gargantua", reward="win")
LAYOUT = observation_map("gargantua")


def feature(states, part, name):
    values = states.observation[:, LAYOUT[part].slice].reshape(-1, *LAYOUT[part].shape)
    return values[..., LAYOUT[part].features.index(name)]


def worth(states):
    """Higher is better: few cards face down or left in the talon, and few sent home while they are of use."""
    talon = feature(states, "counts", "stock") + feature(states, "counts", "waste")
    return -feature(states, "counts", "face_down") - talon


def prior(states):
    logits = jnp.zeros(env.num_actions).at[DRAW].set(-3.0)
    return jnp.where(states.legal_action_mask, logits, -1e9)


def expand(_, key, actions, states):
    """What mctx calls to grow its tree. The reward is the gain in worth."""
    after = jax.vmap(env.step)(states, actions)
    output = mctx.RecurrentFnOutput(
        reward=worth(after) - worth(states),
        discount=jnp.where(after.terminated | after.truncated, 0, DISCOUNT),
        prior_logits=prior(after),
        value=jnp.zeros(BATCH),
    )
    return output, after


@jax.jit
def search(states, key):
    """The search's improved policy, [BATCH, actions]."""
    reshuffle_key, search_key = jax.random.split(key)
    imagined = jax.vmap(env.resample)(states, jax.random.split(reshuffle_key, BATCH))
    root = mctx.RootFnOutput(prior_logits=prior(imagined), value=jnp.zeros(BATCH), embedding=imagined)
    result = mctx.gumbel_muzero_policy(
        params=None,
        rng_key=search_key,
        root=root,
        recurrent_fn=expand,
        num_simulations=SIMULATIONS,
        invalid_actions=~states.legal_action_mask,
        max_num_considered_actions=4,
        gumbel_scale=0.0,
    )
    return result.action_weights


class GumbelSearch(Agent):
    def __init__(self):
        super().__init__("Gumbel search", "gargantua")
        self.key = jax.random.key(0)

    def scores(self, games):
        scores = games.masks().astype(np.float32)
        choices = np.flatnonzero(scores.sum(1) > 1)  # a lone move needs no search
        for start in range(0, len(choices), BATCH):
            rows = choices[start : start + BATCH]
            self.key, key = jax.random.split(self.key)
            scores[rows] = np.asarray(search(env.from_batch(games[np.resize(rows, BATCH)]), key))[: len(rows)]
        return scores


print(compare({"greedy": "greedy", "Gumbel search": GumbelSearch()}, "gargantua", deals=DEALS))
