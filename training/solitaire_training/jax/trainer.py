"""`jax-ppo` as a run drives it, on a device that exists and is large enough."""

import contextlib
import dataclasses
import math
import os
import re
import time
import warnings
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from solitaire_agents.networks import MAX_WEIGHTS_BYTES, Arrays
from solitaire_env import InputError
from solitaire_env.game import action_count, brief, make_setup, observation_shape
from solitaire_training.jax.games import DeviceGames, Games, HostGames
from solitaire_training.jax.networks import NETWORKS
from solitaire_training.jax.ppo import JaxPpoSettings, Learner, Ppo, Sizes
from solitaire_training.run import training
from solitaire_training.run.folder import Board, Checkpoint
from solitaire_training.run.loop import Report

_FLOAT_BYTES = 4
_REMEDY = "Lower the setting envs, rollout, batch_size or width."
_threads_at_start: list[int] = []


class Trainer(training.Trainer):
    """A checkpoint has no games in it, so any device can go on from one."""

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
        weights = super().snapshot().arrays
        moments = jax.device_get(jax.tree.leaves(self._learner.optimiser))
        return Checkpoint({}, weights | {f"optimiser/{index}": array for index, array in enumerate(moments)})

    def restore(self, checkpoint: Checkpoint) -> None:
        super().restore(checkpoint)
        fresh, structure = jax.tree.flatten(self._learner.optimiser)
        stored = checkpoint.group("optimiser/")
        if _shapes(stored) != {str(index): array.shape for index, array in enumerate(fresh)}:
            raise InputError(
                "The checkpoint is from another version of Optax. Start a new run from it, with start_from."
            )
        optimiser = jax.tree.unflatten(structure, [stored[str(index)] for index in range(len(fresh))])
        self._learner = self._learner._replace(optimiser=jax.device_put(optimiser, self._device))

    def learn(self, report: Report, board: Board) -> None:
        report(report.steps, self)
        steps = self._sizes.envs * self._sizes.rollout
        with memory_errors_explained(self._device):
            play = self._start(self._key("deals", report.steps))
            while report.share_done < 1:
                started = time.perf_counter()
                key = self._key("update", report.steps)
                learner, play, figures = self._update(self._learner, play, key, np.float32(report.share_done))
                figures = {name: float(value) for name, value in jax.device_get(figures).items()}
                if not math.isfinite(figures["train/value_loss"] + figures["train/entropy"]):
                    raise InputError(f"Training diverged at step {report.steps:,}. Lower learning_rate.")
                self._learner = learner
                done = report.steps + steps
                figures["time/fps"] = steps / (time.perf_counter() - started)
                board.record({name: value for name, value in figures.items() if math.isfinite(value)}, done)
                report(done, self)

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


def find_device(name: str, threads: int) -> Any:
    """`name` is "cpu", "auto", or a platform such as "cuda" with an optional index: "cuda:1"."""
    match = re.fullmatch(r"(cpu|auto|cuda|gpu|rocm|tpu)(?::(\d{1,4}))?", str(name))
    if not match:
        raise InputError(f"Give the device as cpu, auto, cuda, cuda:1 or tpu, not {brief(name)}")
    platform = match[1]
    index = int(match[2] or 0)
    try:
        with _thread_count(threads):
            devices = jax.devices(None if platform == "auto" else platform)
    except RuntimeError:
        raise InputError(
            f"JAX finds no {platform} device. For a GPU, install its build of JAX, such as pip install 'jax[cuda12]'. "
            "Or use --device cpu."
        ) from None
    if index >= len(devices):
        raise InputError(f"There is no device {name}: JAX finds {len(devices)}, numbered from 0.")
    return devices[index]


@contextlib.contextmanager
def _thread_count(threads: int) -> Iterator[None]:
    """XLA sizes its pool of CPU threads from this variable, once, when JAX first looks for devices."""
    _threads_at_start.append(threads)
    if threads != _threads_at_start[0]:
        warnings.warn(
            f"JAX has started with threads={_threads_at_start[0]}, and keeps that. For {threads}, use a new process.",
            stacklevel=2,
        )
    before = os.environ.get("PJRT_NPROC")
    os.environ["PJRT_NPROC"] = str(threads)
    try:
        yield
    finally:
        del os.environ["PJRT_NPROC"]
        if before is not None:
            os.environ["PJRT_NPROC"] = before


def check_memory(device: Any, needed_bytes: int) -> None:
    """Refuse before anything is allocated: on a CPU, too little memory gets the process killed without a word."""
    available = _memory_of(device)
    if available is not None and needed_bytes > available:
        raise InputError(
            f"This run needs {needed_bytes / 1e9:,.1f} GB, and the {device.platform} has {available / 1e9:,.1f} GB "
            f"of memory. {_REMEDY}"
        )


def _memory_of(device: Any) -> int | None:
    if device.platform != "cpu":
        return (device.memory_stats() or {}).get("bytes_limit")
    if hasattr(os, "sysconf"):
        return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return None


@contextlib.contextmanager
def memory_errors_explained(device: Any) -> Iterator[None]:
    try:
        yield
    except (jax.errors.JaxRuntimeError, ValueError) as error:  # XLA raises either
        if "RESOURCE_EXHAUSTED" not in str(error):
            raise
        raise InputError(f"The {device.platform} ran out of memory. {_REMEDY} Or stop what else uses it.") from None
