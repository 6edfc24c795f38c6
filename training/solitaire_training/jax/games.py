"""Many games behind one interface that `jit` can trace: the JAX env on an accelerator, the compiled one on a CPU."""

from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.experimental import io_callback

from solitaire_env import GameBatch
from solitaire_env.engine import FIRST_TRAINING_DEAL, GIVE_UP, TRAINING_DEAL_COUNT
from solitaire_env.formats import read_pool
from solitaire_env.jax import State, make
from solitaire_training.run.settings import RewardSettings


class Seen(NamedTuple):
    """What the learner is told of B games, after a step."""

    observation: Array  # float32 [B, ...]
    mask: Array  # bool [B, actions]
    detours: Array  # bool [B, actions]: the moves of the mask that are not useful
    reward: Array  # float32 [B]
    won: Array  # bool [B]
    terminated: Array  # bool [B]
    truncated: Array  # bool [B]


class Games(Protocol):
    def start(self, key: Array) -> tuple[Any, Seen]:
        """New games: whatever `step` needs back, and the first look at them."""

    def step(self, games: Any, actions: Array, restart: Array, key: Array) -> tuple[Any, Seen]:
        """Deal anew where `restart` is set, and play the actions elsewhere."""


class DeviceGames:
    def __init__(self, settings: RewardSettings, count: int) -> None:
        self._count = count
        options = settings.env_options
        self._env = make(settings.rules, deals=settings.pool, forced_moves=settings.forced_moves, **options)
        self._useful_env = None
        if settings.moves == "all":
            self._useful_env = make(settings.rules, max_episode_steps=-1, **(options | {"moves": "useful"}))

    def start(self, key: Array) -> tuple[State, Seen]:
        states = jax.vmap(self._env.init)(jax.random.split(key, self._count))
        return states, jax.vmap(self._look)(states)

    def step(self, games: State, actions: Array, restart: Array, key: Array) -> tuple[State, Seen]:
        states = jax.vmap(self._step_one)(games, actions, restart, jax.random.split(key, self._count))
        return states, jax.vmap(self._look)(states)

    def _step_one(self, state: State, action: Array, restart: Array, key: Array) -> State:
        new = self._env.init(key)
        stepped = self._env.step(state, action)
        return State(*jax.tree.map(lambda a, b: jnp.where(restart, a, b), new, stepped))

    def _look(self, state: State) -> Seen:
        mask = useful = state.legal_action_mask
        if self._useful_env:
            useful = self._useful_env.step(state, -1).legal_action_mask  # an illegal action moves no card
        return Seen(state.observation, mask, mask & ~useful, state.reward, state.won, state.terminated, state.truncated)


class HostGames:
    """On a CPU the compiled env is many times as fast as the JAX one, even through a callback."""

    def __init__(self, settings: RewardSettings, count: int) -> None:
        self._pool = read_pool(settings.rules, settings.pool)
        self._options = settings.env_options | {"forced_moves": settings.forced_moves}
        self._games = GameBatch(settings.rules, [FIRST_TRAINING_DEAL] * count, **self._options)
        # A first step compiles the kernels, which should not happen inside a callback.
        seen = self._step(np.zeros(count, int), np.ones(count, bool), np.zeros(2, np.uint32))
        self._shapes = jax.eval_shape(lambda: seen)

    def start(self, key: Array) -> tuple[None, Seen]:
        count = len(self._games)
        return self.step(None, jnp.zeros(count, jnp.int32), jnp.ones(count, bool), key)

    def step(self, games: None, actions: Array, restart: Array, key: Array) -> tuple[None, Seen]:
        return None, io_callback(self._step, self._shapes, actions, restart, jax.random.key_data(key), ordered=True)

    def _step(self, actions: Any, restart: Any, seed: Any) -> Seen:
        games = self._games
        restart = np.asarray(restart)
        rewards = games.step(np.where(restart, GIVE_UP, np.asarray(actions)))
        if restart.any():
            deals = self._draw_deals(np.random.default_rng(np.asarray(seed)), restart.sum())
            games[restart] = GameBatch(games.rules, deals, **self._options)
        masks = useful = games.masks()
        if self._options["moves"] == "all":
            useful = GameBatch.of(games, moves="useful").masks()
        truncated = games.endings == "step_limit"
        arrays: tuple[Any, ...] = (
            games.observations(),
            masks,
            masks & ~useful,
            rewards.astype(np.float32),
            games.won,
            games.ended & ~truncated,
            truncated,
        )
        return Seen(*arrays)

    def _draw_deals(self, rng: np.random.Generator, count: int) -> Any:
        if len(self._pool):
            return rng.choice(self._pool, count)
        return FIRST_TRAINING_DEAL + rng.integers(TRAINING_DEAL_COUNT, size=count)
