"""The Gymnasium ids, and the specs that envs keep."""

import dataclasses
import enum
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from solitaire_env.bisley.rules import BISLEY
from solitaire_env.engine.batched import FIRST_TRAINING_DEAL
from solitaire_env.engine.records import Integers
from solitaire_env.envs.options import ENV_VERSION
from solitaire_env.game.rules import VARIANTS, Rules


def env_id(variant: str) -> str:
    return f"{variant.title().replace('-', '')}-v{ENV_VERSION}"


def register_ids() -> None:
    for variant, rules in VARIANTS.items():
        gymnasium.register(
            env_id(variant),
            entry_point="solitaire_env:SolitaireEnv",
            vector_entry_point="solitaire_env:SolitaireVectorEnv",
            max_episode_steps=rules.step_limit,
            kwargs={"variant": variant},
            # The env makes both checks itself, and each wrapper would slow every step.
            order_enforce=False,
            disable_env_checker=True,
        )
    gymnasium.register(
        env_id("bisley"),
        entry_point="solitaire_env.envs.bisley:BisleyEnv",
        max_episode_steps=BISLEY.step_limit,
        order_enforce=False,
        disable_env_checker=True,
    )


class PlainSpec:
    """Gymnasium assigns `spec` the options just as they were given, and Minari stores it as JSON."""

    _pool: Integers
    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec is not None:
            options = {name: _plain(value) for name, value in spec.kwargs.items()}
            if options.get("deals") is not None and not (self._pool < FIRST_TRAINING_DEAL).any():
                options["deals"] = self._pool.tolist()  # an iterator is used up by now, and a file may move
            spec = dataclasses.replace(spec, kwargs=options)
        self._spec = spec


def _plain(value: Any) -> Any:
    if isinstance(value, Rules):
        return value.name
    if isinstance(value, enum.Enum):
        return value.value
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value
