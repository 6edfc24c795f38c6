"""A trained multi-layer perceptron over the observation, run in NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np

from solitaire_agents.agent import NOT_CONSIDERED, Agent
from solitaire_env import GameBatch, InputError, Rules
from solitaire_env.engine import Floats
from solitaire_env.game import action_count, make_setup, observation_size

ACTIVATIONS: dict[str, Callable[[Any], Any]] = {"tanh": np.tanh, "relu": lambda values: np.maximum(values, 0)}


class MlpAgent(Agent):
    """`layers` are (weights, bias) pairs, with a row of weights for each output."""

    def __init__(
        self, name: str, rules: Rules, options: dict[str, str], layers: list[tuple[Floats, Floats]], activation: str
    ) -> None:
        super().__init__(
            name,
            rules,
            options["moves"],
            options["stock"],
            observation=options["observation"],
            actions=options.get("actions", "places"),
        )
        self._layers = layers
        self._activation = activation
        setups = make_setup(rules, **self.options)
        width = observation_size(setups)
        for weights, bias in layers:
            if bias.ndim != 1 or weights.shape != (len(bias), width):
                raise InputError(f"a layer has shape {weights.shape} where {width} inputs arrive")
            width = len(bias)
        if width != action_count(setups):
            raise InputError(f"it scores {width} actions, and the env has {action_count(setups)}")

    def scores(self, games: GameBatch) -> Floats:
        own = self._as_it_sees(games)
        values: Any = own.observations().reshape(len(own), self._layers[0][0].shape[1])
        for weights, bias in self._layers[:-1]:
            values = ACTIVATIONS[self._activation](values @ weights.T + bias)
        weights, bias = self._layers[-1]
        logits = values @ weights.T + bias
        others = np.where(games.masks(), NOT_CONSIDERED, np.float32(-np.inf))
        return np.where(own.masks(), logits, others)

    def fingerprint(self) -> bytes:
        return b"".join(array.tobytes() for layer in self._layers for array in layer)
