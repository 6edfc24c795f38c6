"""An env's Gymnasium spec, kept as plain data."""

import dataclasses
import enum
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from solitaire_env.engine.batched import FIRST_TRAINING_DEAL
from solitaire_env.engine.records import Integers
from solitaire_env.game.rules import Rules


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
