"""The settings of PPO in JAX."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from solitaire_agents.players import best_stock_option
from solitaire_env import InputError, Rules
from solitaire_env.game import one_of
from solitaire_training.learning.learner_settings import EnvLearnerSettings

if TYPE_CHECKING:
    from solitaire_training.learning.trainer import Trainer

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
_SIZE_LIMITS = {
    "width": (4, 4096),
    "depth": (1, 16),
    "envs": (1, 2**17),
    "rollout": (2, 2**12),
    "batch_size": (2, 2**20),
}
_MEMORY_MB = 1500


@dataclass(frozen=True, kw_only=True)
class JaxPpoSettings(EnvLearnerSettings):
    """PPO with whole updates under `jit`. A size left as None is chosen to suit the device.

    Attributes:
        clock: "cpu" counts `minutes` in CPU time, without the evaluations.
        network: "mlp", or "graph" for the network over the cards.
        width, depth: the values in a layer and the hidden layers; or the values for each card and the blocks.
        rollout: steps of each game between updates.
        epochs: passes over a rollout.
        gae_lambda: the lambda of generalised advantage estimation.
        entropy: the weight of the entropy bonus at the start. It falls with the learning rate.
        progress_fade: how often the weight of the progress reward could fall from 1 to 0 in the run. At 2 it is gone
            by halfway, and at 0 it stays.
        detour_cost: under `moves="all"`, the cost of a move outside the useful mask.
    """

    name = "jax-ppo"
    extra = "jax"
    takes_minutes = True

    clock: str = "wall"
    network: str = "mlp"
    width: int | None = None
    depth: int | None = None
    envs: int | None = None  # type: ignore[assignment]
    rollout: int | None = None
    batch_size: int | None = None  # type: ignore[assignment]
    epochs: int = 1
    forced_moves: str = "learn"
    learning_rate: float = 1.5e-3
    gamma: float = 1.0
    gae_lambda: float = 0.9
    entropy: float = 0.05
    progress_fade: float = 0.0
    detour_cost: float | None = None

    @classmethod
    def defaults_for(cls, rules: Rules, given: Mapping[str, Any]) -> dict[str, Any]:
        defaults: dict[str, Any] = {}
        if given.get("network") == "graph":
            defaults = {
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
        self.check_clock(self.clock)
        one_of("network", self.network, _SIZES)
        self.check_whole("epochs", 1, 1000)
        self.check_number("gae_lambda")
        self.check_number("entropy")
        self.check_number("progress_fade", 1000)
        if self.moves == "all":
            self.check_number("detour_cost")
        elif self.detour_cost is not None:
            raise InputError("detour_cost is for moves outside the useful mask. Leave it out, or set moves=all.")
        if self.network == "graph" and (self.observation, self.actions) != ("cards", "cards"):
            raise InputError("The graph network needs observation='cards' and actions='cards'. For others use the mlp.")

    def check_sizes(self) -> None:
        for name, (low, high) in _SIZE_LIMITS.items():
            if getattr(self, name) is not None:
                self.check_whole(name, low, high)

    def sizes_on(self, accelerator: bool) -> "Sizes":
        given = {name: getattr(self, name) for name in _SIZE_LIMITS if getattr(self, name) is not None}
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

    def make_trainer(self, device: str, threads: int) -> "Trainer":
        from solitaire_training.jax.trainer import JaxTrainer

        return JaxTrainer(self, device, threads)

    def memory_mb(self) -> int:
        return _MEMORY_MB


@dataclass(frozen=True)
class Sizes:
    """The sizes of `JaxPpoSettings`, with none left open."""

    width: int
    depth: int
    envs: int
    rollout: int
    batch_size: int
