"""What an outside learner is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from solitaire_env import InputError, SolitaireVectorEnv
from solitaire_env.engine import Integers
from solitaire_env.formats import read_pool
from solitaire_env.game import get_rules
from solitaire_training.experiments.counting import CountedVectorEnv, Ledger


@dataclass(frozen=True)
class Task:
    """What an outside learner is asked to learn.

    Attributes:
        variant: the variant's name.
        options: the env's options, as `gymnasium.make`, `GameBatch` and `SolitaireVecEnv` take them.
        seed: already mixed, so that `reset(seed=task.seed)` gives two runs unrelated deals.
        steps: the env steps that it is to take, over all its envs. On an open task it is only a suggestion.
        settings: the rest of its table in the experiment file.
        deals: the pool file to train on, or None for all training deals.
        folder: the run's own, for checkpoints. It is still there when an interrupted run is started again.
        device: the command's `--device`.
        cpu_seconds: on an open task, the CPU time that it may train for; `report.cpu_seconds` is the time used so far.
            On other tasks it is None.
        game_seconds: on an open task, the CPU time that its policy may take for a game, on average.
    """

    variant: str
    options: dict[str, str]
    seed: int
    steps: int
    settings: dict[str, Any] = field(default_factory=dict)
    deals: str | None = None
    folder: Path = Path()
    device: str = "cpu"
    cpu_seconds: float | None = None
    game_seconds: float | None = None
    _ledger: Ledger | None = field(default=None, repr=False, compare=False)

    def make_vec(self, num_envs: int, **more: Any) -> Any:
        """The native Gymnasium vector env, whose steps and deals the benchmark sees.

        `more` is for such options as `autoreset_mode` and `info`. On an open task it may hold any.
        """
        options = self._options_with(more)
        if self._ledger is None:
            return SolitaireVectorEnv(num_envs, self.variant, **options)
        return CountedVectorEnv(self._ledger, self._pool_of(self.deals), num_envs, self.variant, **options)

    def make_jax(self, **more: Any) -> Any:
        """The task's env from `solitaire_env.jax.make`. Its steps cannot be counted, so `report` them."""
        from solitaire_env.jax import make

        options = self._options_with(more)
        pool = self._pool_of(options["deals"])
        env = make(self.variant, **options)
        if self._ledger is not None:
            self._ledger.add("jax_envs")
            self._ledger.note_pool(pool, self._pool_of(self.deals))
        return env

    def _options_with(self, more: Mapping[str, Any]) -> dict[str, Any]:
        fixed = ["variant"] if self.cpu_seconds else ["variant", "max_episode_steps", *self.options]
        for option in fixed:
            if option in more:
                raise InputError(
                    f"{option} is part of the task. Set it in the experiment file, so that the report shows it."
                )
        return {**self.options, "deals": self.deals, **more}

    def _pool_of(self, deals: Any) -> Integers | None:
        return None if deals is None else read_pool(get_rules(self.variant), deals)
