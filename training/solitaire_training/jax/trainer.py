"""`jax-ppo` as a run drives it."""

import dataclasses
import math
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from solitaire_agents.networks import MAX_WEIGHTS_BYTES, Arrays
from solitaire_env import InputError
from solitaire_env.game import action_count, make_setup, observation_shape
from solitaire_training.jax.devices import check_memory, find_device, memory_errors_explained
from solitaire_training.jax.games import DeviceGames, Games, HostGames
from solitaire_training.jax.networks import NETWORKS
from solitaire_training.jax.ppo import Learner, Ppo
from solitaire_training.learning.board import Board
from solitaire_training.learning.checkpoints import Checkpoint
from solitaire_training.learning.jax_settings import JaxPpoSettings, Sizes
from solitaire_training.learning.runs import Run
from solitaire_training.parallel.deals import Harness

_FLOAT_BYTES = 4


class JaxTrainer:
    """The `Trainer` of `jax-ppo`. A checkpoint has no games in it, so any device can go on from one."""

    shipped_agent = None

    _learner: Learner

    def __init__(self, settings: JaxPpoSettings, device: str, threads: int) -> None:
        self._settings = settings
        self._device = find_device(device, threads)
        self._build(settings.sizes_on(self._is_accelerator))

    @property
    def description(self) -> dict[str, Any]:
        sizes = dataclasses.asdict(self._sizes)
        return self._network.description() | {"options": self._settings.env_options, "sizes": sizes}

    def weights(self) -> dict[str, Any]:
        """With a row for each output, as the agents read them."""
        arrays = {}
        for name, layer in jax.device_get(self._learner.weights).items():
            arrays[f"{name}.weight"] = layer["kernel"].T
            arrays[f"{name}.bias"] = layer["bias"]
        return arrays

    def set_weights(self, arrays: Arrays) -> None:
        """A width or a depth that the settings leave open is taken from the weights."""
        try:
            width, depth = self._network.shape_of(arrays)
        except KeyError:
            raise InputError(f"Those weights are not from jax-ppo with network={self._settings.network}.") from None
        sizes = dataclasses.replace(
            self._sizes, width=self._settings.width or width, depth=self._settings.depth or depth
        )
        if sizes != self._sizes:
            self._build(sizes)
        if _shapes(arrays) != _shapes(self.weights()):
            raise InputError(
                f"Those weights, of width {width} and depth {depth}, do not fit this run's network. "
                "Leave out width and depth, and keep their observation, actions and stock."
            )
        layers = self._learner.weights
        weights = {name: {"kernel": arrays[f"{name}.weight"].T, "bias": arrays[f"{name}.bias"]} for name in layers}
        self._learner = self._learner._replace(weights=jax.device_put(weights, self._device))

    def snapshot(self) -> Checkpoint:
        weights = {f"weights/{name}": array for name, array in self.weights().items()}
        moments = jax.device_get(jax.tree.leaves(self._learner.optimiser))
        return Checkpoint({}, weights | {f"optimiser/{index}": array for index, array in enumerate(moments)})

    def restore(self, checkpoint: Checkpoint) -> None:
        self.set_weights(checkpoint.group("weights/"))
        fresh, structure = jax.tree.flatten(self._learner.optimiser)
        stored = checkpoint.group("optimiser/")
        if _shapes(stored) != {str(index): array.shape for index, array in enumerate(fresh)}:
            raise InputError("The checkpoint is from another version of Optax. Use --start-from with another --out.")
        optimiser = jax.tree.unflatten(structure, [stored[str(index)] for index in range(len(fresh))])
        self._learner = self._learner._replace(optimiser=jax.device_put(optimiser, self._device))

    def prepare(self, harness: Harness) -> None:
        pass

    def learn(self, run: Run, board: Board, pause: Callable[[], None]) -> None:
        pause()
        steps = self._sizes.envs * self._sizes.rollout
        with memory_errors_explained(self._device):
            play = self._start(self._key("deals", run.steps))
            while run.share_done < 1:
                started = time.perf_counter()
                key = self._key("update", run.steps)
                learner, play, figures = self._update(self._learner, play, key, np.float32(run.share_done))
                figures = {name: float(value) for name, value in jax.device_get(figures).items()}
                if not math.isfinite(figures["train/value_loss"] + figures["train/entropy"]):
                    raise InputError(f"Training diverged at step {run.steps:,}. Lower learning_rate.")
                self._learner = learner
                run.steps += steps
                figures["time/fps"] = steps / (time.perf_counter() - started)
                board.record({name: value for name, value in figures.items() if math.isfinite(value)}, run.steps)
                pause()

    @property
    def _is_accelerator(self) -> bool:
        return bool(self._device.platform != "cpu")

    def _key(self, purpose: str, steps: int = 0) -> jax.Array:
        """The steps already taken are in the key, so that a resumed run meets new deals."""
        words = np.random.SeedSequence([self._settings.seed, steps, *purpose.encode()]).generate_state(2)
        key: jax.Array = jax.random.wrap_key_data(jax.device_put(words, self._device), impl="threefry2x32")
        return key

    def _build(self, sizes: Sizes) -> None:
        """Compile now, and not in the minutes that were asked for, or while Ctrl-C is held back."""
        settings = self._settings
        setups = make_setup(settings.rules, **settings.env_options)
        shape = observation_shape(setups)
        actions = action_count(setups)
        check_memory(self._device, sizes.envs * sizes.rollout * math.prod(shape) * _FLOAT_BYTES)
        dtype = jnp.bfloat16 if self._is_accelerator else jnp.float32
        self._sizes = sizes
        self._network = NETWORKS[settings.network](actions, sizes.width, sizes.depth, dtype)
        games: Games = (DeviceGames if self._is_accelerator else HostGames)(settings, sizes.envs)
        ppo = Ppo(settings, sizes, self._network, games)

        def new_learner(key: jax.Array) -> Learner:
            return ppo.new_learner(key, jnp.zeros((1, *shape)), jnp.zeros((1, actions), bool))

        key = self._key("weights")
        with memory_errors_explained(self._device), jax.default_device(self._device):
            learner = jax.eval_shape(new_learner, key)
            _check_storable(learner)
            self._start = jax.jit(ppo.start).lower(key).compile()
            self._update = (
                jax.jit(ppo.update).lower(learner, jax.eval_shape(ppo.start, key), key, np.float32(0)).compile()
            )
            memory = self._update.memory_analysis()
            if memory is not None:
                held = memory.argument_size_in_bytes + memory.output_size_in_bytes
                check_memory(self._device, held + memory.temp_size_in_bytes)
            self._learner = jax.jit(new_learner)(key)


def _shapes(arrays: Arrays) -> dict[str, tuple[int, ...]]:
    return {name: array.shape for name, array in arrays.items()}


def _check_storable(learner: Learner) -> None:
    size = sum(array.size for array in jax.tree.leaves(learner)) * _FLOAT_BYTES
    if size > 0.99 * MAX_WEIGHTS_BYTES:
        raise InputError(
            f"A checkpoint of this network would take {size / 1e6:,.0f} MB, and the limit is "
            f"{MAX_WEIGHTS_BYTES // 10**6}. Lower width or depth."
        )
