"""PPO (Schulman et al., 2017). One call of `Ppo.update` plays a rollout and learns from it, and goes whole under `jit`.

Shapes: T steps of B games. Rewards and values have two heads, the win and progress, so that progress can fade out.
Muon trains the hidden layers, and Adam the rest.
An ended game is shown for one more step, on which it is dealt anew. That step gives the value from which a truncated
game bootstraps, and is not learnt from.
"""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array
from pydantic import Field

from solitaire_agents.players import best_stock_option
from solitaire_env import InputError, Rules
from solitaire_training.jax.games import Games, Seen
from solitaire_training.jax.networks import Network, is_hidden_layer
from solitaire_training.run.settings import RewardSettings, Share, TimedSettings, record

_CLIP = 0.2
_VALUE_WEIGHT = 0.5
_MOST_GRADIENT_NORM = 0.5
_MOST_DETOURS = 20  # a game is then given up. Under moves="all" a lost game would otherwise last to the step limit.
_MASKED = -1e9

# By network, and then for a CPU and for an accelerator.
_SIZES = {
    "mlp": (
        {"width": 128, "depth": 2, "envs": 1024, "rollout": 32, "batch_size": 2048},
        {"width": 1024, "depth": 3, "envs": 16384, "rollout": 32, "batch_size": 16384},
    ),
    "graph": (
        {"width": 16, "depth": 2, "envs": 128, "rollout": 32, "batch_size": 64},  # a batch fits the cache
        {"width": 64, "depth": 4, "envs": 4096, "rollout": 16, "batch_size": 4096},
    ),
}


@dataclass(frozen=True)
class Sizes:
    """The sizes of `JaxPpoSettings`, with none left open."""

    width: int
    depth: int
    envs: int
    rollout: int
    batch_size: int


@record
class JaxPpoSettings(TimedSettings, RewardSettings):
    """PPO with whole updates under `jit`. A size left as None is chosen to suit the device.

    Attributes:
        network: "mlp", or "graph" for the network over the cards.
        width: the values in a layer of the MLP, or for each card of the graph network.
        depth: the hidden layers of the MLP, or the blocks of the graph network.
        envs: games played side by side.
        batch_size: samples in one gradient step.
        rollout: steps of each game between updates.
        epochs: passes over a rollout.
        gae_lambda: the lambda of generalised advantage estimation.
        entropy: the weight of the entropy bonus at the start. It falls with the learning rate.
        progress_fade: how often the weight of the progress reward could fall from 1 to 0 in the run. At 2 it is gone
            by halfway, and at 0 it stays.
        detour_cost: under `moves="all"`, the cost of a move outside the useful mask, by default 0.005. Without it a
            policy could shuffle cards to and fro at no loss. A training game also ends at its twentieth such move.
    """

    network: Literal["mlp", "graph"] = "mlp"
    width: Annotated[int, Field(ge=4, le=4096)] | None = None
    depth: Annotated[int, Field(ge=1, le=16)] | None = None
    envs: Annotated[int, Field(ge=1, le=2**17)] | None = None
    rollout: Annotated[int, Field(ge=2, le=2**12)] | None = None
    batch_size: Annotated[int, Field(ge=2, le=2**20)] | None = None
    epochs: Annotated[int, Field(ge=1, le=1000)] = 1
    forced_moves: Literal["skip", "learn"] = "learn"
    learning_rate: Share = 1.5e-3
    gamma: Share = 1.0
    gae_lambda: Share = 0.9
    entropy: Share = 0.05
    progress_fade: Annotated[float, Field(ge=0, le=1000)] = 0.0
    detour_cost: Share | None = None

    @classmethod
    def defaults_for(cls, rules: Rules, given: Mapping[str, Any]) -> dict[str, Any]:
        defaults = super().defaults_for(rules, given)
        if given.get("network") == "graph":
            defaults |= {
                "observation": "cards",
                "actions": "cards",
                "stock": best_stock_option(rules),
                "forced_moves": "skip",
                "entropy": 0.01,
                "progress_fade": 2.0,
                "evaluations": 4,
                "evaluation_deals": 500,
            }
        if given.get("moves") == "all":
            defaults["detour_cost"] = 0.005
        return defaults

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.detour_cost is not None and self.moves != "all":
            raise InputError("detour_cost is for moves outside the useful mask. Leave it out, or set moves=all.")
        if self.network == "graph" and (self.observation, self.actions) != ("cards", "cards"):
            raise InputError("The graph network needs observation='cards' and actions='cards'. For others use the mlp.")

    def sizes_on(self, accelerator: bool) -> "Sizes":
        given = {name: getattr(self, name) for name in _SIZES["mlp"][0] if getattr(self, name) is not None}
        sizes = Sizes(**(_SIZES[self.network][accelerator] | given))
        samples = sizes.envs * sizes.rollout
        if self.batch_size is None:
            return dataclasses.replace(
                sizes, batch_size=max(n for n in range(1, sizes.batch_size + 1) if samples % n == 0)
            )
        if samples % sizes.batch_size:
            raise InputError(
                f"batch_size = {sizes.batch_size:,} does not divide the {samples:,} steps of a rollout "
                f"({sizes.envs:,} envs times {sizes.rollout}). Change one of them."
            )
        return sizes

    def memory_mb(self) -> int:
        return 1500


class Learner(NamedTuple):
    """What a checkpoint keeps."""

    weights: Any
    optimiser: Any


class Play(NamedTuple):
    """The games under way."""

    games: Any
    seen: Seen
    detours_made: Array  # int32 [B]


class Step(NamedTuple):
    """One step of B games. A rollout stacks T of them, and a minibatch picks from those."""

    observation: Array
    mask: Array
    detours: Array
    action: Array  # int32 [B]
    log_probability: Array  # [B]
    value: Array  # [B, 2]
    reward: Array  # [B, 2]
    live: Array  # bool [B]: the game had not ended before the step
    won: Array  # bool [B]
    terminated: Array  # bool [B]
    ended: Array  # bool [B]: terminated or truncated


class Ppo:
    def __init__(self, settings: JaxPpoSettings, sizes: Sizes, network: Network, games: Games) -> None:
        self._settings = settings
        self._sizes = sizes
        self._network = network
        self._games = games
        self._optimiser = _make_optimiser(network.muon_gain)

    def start(self, key: Array) -> Play:
        games, seen = self._games.start(key)
        return Play(games, seen, jnp.zeros(self._sizes.envs, jnp.int32))

    def new_learner(self, key: Array, observation: Array, detours: Array) -> Learner:
        weights = self._network.init(key, observation, detours)["params"]
        return Learner(weights, self._optimiser.init(weights))

    def update(self, learner: Learner, play: Play, key: Array, share_done: Array) -> tuple[Learner, Play, Any]:
        """Also returns figures for the log."""
        rollout_key, shuffle_key = jax.random.split(key)
        step_keys = jax.random.split(rollout_key, self._sizes.rollout)
        play, steps = jax.lax.scan(lambda play, key: self._act(learner.weights, play, key), play, step_keys)

        _, last_value = self._policy(learner.weights, play.seen)
        advantages = generalised_advantages(steps, last_value, self._settings.gamma, self._settings.gae_lambda)
        samples = jax.tree.map(lambda array: array.reshape(-1, *array.shape[2:]), (steps, advantages))

        def learn(learner: Learner, rows: Array) -> tuple[Learner, dict[str, Array]]:
            some_steps, some_advantages = jax.tree.map(lambda array: array[rows], samples)
            return self._descend(learner, some_steps, some_advantages, share_done)

        epoch_keys = jax.random.split(shuffle_key, self._settings.epochs)
        orders = jax.vmap(lambda key: jax.random.permutation(key, steps.action.size))(epoch_keys)
        learner, losses = jax.lax.scan(learn, learner, orders.reshape(-1, self._sizes.batch_size))
        return learner, play, jax.tree.map(jnp.mean, losses) | _describe_games(steps)

    def _policy(self, weights: Any, shown: Seen | Step) -> tuple[Array, Array]:
        """Log-probabilities [B, actions] and values [B, 2]."""
        logits, values = self._network.apply({"params": weights}, shown.observation, shown.detours)
        return jax.nn.log_softmax(jnp.where(shown.mask, logits, _MASKED)), values  # type: ignore[return-value]

    def _act(self, weights: Any, play: Play, key: Array) -> tuple[Play, Step]:
        action_key, deal_key = jax.random.split(key)
        before = play.seen
        live = ~(before.terminated | before.truncated)
        log_probabilities, value = self._policy(weights, before)
        action = _sample(action_key, log_probabilities, before.mask)
        games, after = self._games.step(play.games, action, ~live, deal_key)

        detour = live & _chosen(before.detours, action)
        detours_made = jnp.where(live, play.detours_made + detour, 0)
        after = after._replace(terminated=after.terminated | (detours_made >= _MOST_DETOURS))
        win = after.won.astype(jnp.float32)
        cost = detour * (self._settings.detour_cost or 0.0)
        step = Step(
            observation=before.observation,
            mask=before.mask,
            detours=before.detours,
            action=action,
            log_probability=_chosen(log_probabilities, action),
            value=value,
            reward=jnp.stack([win - cost, after.reward - win], axis=-1),
            live=live,
            won=after.won,
            terminated=after.terminated,
            ended=after.terminated | after.truncated,
        )
        return Play(games, after, detours_made), step

    def _descend(self, learner: Learner, steps: Step, advantages: Array, share_done: Array) -> tuple[Learner, Any]:
        gradients, losses = jax.grad(self._loss, has_aux=True)(learner.weights, steps, advantages, share_done)
        directions, optimiser = self._optimiser.update(gradients, learner.optimiser, learner.weights)
        rate = self._settings.learning_rate * (1 - share_done)
        weights = jax.tree.map(lambda weight, direction: weight + rate * direction, learner.weights, directions)
        return Learner(weights, optimiser), losses

    def _loss(self, weights: Any, steps: Step, advantages: Array, share_done: Array) -> tuple[Array, Any]:
        def mean(values: Array) -> Array:
            return jnp.where(steps.live, values, 0).sum() / jnp.maximum(steps.live.sum(), 1)

        log_probabilities, values = self._policy(weights, steps)
        value_loss = mean(jnp.square(values - (steps.value + advantages)).sum(-1))

        progress_weight = jnp.maximum(1 - self._settings.progress_fade * share_done, 0)
        advantage = advantages @ jnp.stack([1, progress_weight])
        advantage -= mean(advantage)
        advantage /= jnp.sqrt(mean(jnp.square(advantage))) + 1e-8
        log_ratio = _chosen(log_probabilities, steps.action) - steps.log_probability
        ratio = jnp.exp(log_ratio)
        policy_loss = -mean(jnp.minimum(ratio * advantage, jnp.clip(ratio, 1 - _CLIP, 1 + _CLIP) * advantage))

        entropy = -mean((jnp.exp(log_probabilities) * log_probabilities).sum(-1))
        loss = policy_loss + _VALUE_WEIGHT * value_loss - self._settings.entropy * (1 - share_done) * entropy
        return loss, {
            "train/policy_gradient_loss": policy_loss,
            "train/value_loss": value_loss,
            "train/entropy": entropy,
            "train/approx_kl": mean(ratio - 1 - log_ratio),
        }


def generalised_advantages(steps: Step, last_value: Array, gamma: float, gae_lambda: float) -> Array:
    """[T, B, 2] Termination is worth nothing more. Truncation bootstraps from the value of where it stopped."""
    next_values = jnp.concatenate([steps.value[1:], last_value[None]])
    errors = steps.reward + gamma * jnp.where(steps.terminated[..., None], 0, next_values) - steps.value

    def look_back(later: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
        error, ended = step
        advantage = error + gamma * gae_lambda * jnp.where(ended[:, None], 0, later)
        return advantage, advantage

    return jax.lax.scan(look_back, jnp.zeros_like(last_value), (errors, steps.ended), reverse=True)[1]


def _make_optimiser(muon_gain: float) -> optax.GradientTransformation:
    """Directions for a learning rate of 1: Muon's for the hidden layers' matrices, and Adam's for the rest."""

    def labels(weights: Any) -> Any:
        return {name: {"kernel": "muon" if is_hidden_layer(name) else "adam", "bias": "adam"} for name in weights}

    by_label = {"muon": optax.contrib.muon(muon_gain), "adam": optax.adam(1.0, eps=1e-6)}
    return optax.chain(optax.clip_by_global_norm(_MOST_GRADIENT_NORM), optax.multi_transform(by_label, labels))


def _sample(key: Array, log_probabilities: Array, mask: Array) -> Array:
    """[B] By one random number for each game. `jax.random.categorical` takes one for each action."""
    cumulative = jnp.exp(log_probabilities).cumsum(-1)
    threshold = jax.random.uniform(key, (len(mask), 1)) * cumulative[:, -1:]
    return (mask & (cumulative >= threshold)).argmax(-1)


def _chosen(by_action: Array, action: Array) -> Array:
    return jnp.take_along_axis(by_action, action[:, None], axis=1)[:, 0]


def _describe_games(steps: Step) -> dict[str, Array]:
    """NaN where no game has ended."""
    games = (steps.live & steps.ended).sum()
    detours = jax.vmap(_chosen)(steps.detours, steps.action)
    return {
        "rollout/success_rate": (steps.live & steps.won).sum() / games,
        "rollout/detour_rate": (steps.live & detours).sum() / steps.live.sum(),
    }
