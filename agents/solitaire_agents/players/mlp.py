"""A trained multi-layer perceptron over the observation, run in NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np

from solitaire_agents.agent import Agent
from solitaire_env import Game, InputError, Rules
from solitaire_env.engine import DRAW, NO_MOVE, Floats, Integers, Mask, PackedMove, game_move, observe_game
from solitaire_env.game import action_count, check_position_fits, make_setup, observation_size, positions_of, view_of

ACTIVATIONS: dict[str, Callable[[Any], Any]] = {"tanh": np.tanh, "relu": lambda values: np.maximum(values, 0)}


class MlpAgent(Agent):
    """`layers` are (weights, bias) pairs, with a row of weights for each output."""

    def __init__(
        self, name: str, rules: Rules, options: dict[str, str], layers: list[tuple[Floats, Floats]], activation: str
    ) -> None:
        super().__init__(name, rules, options["moves"], options["stock"])
        self._options["observation"] = options["observation"]
        self._setups = make_setup(rules, **self._options)
        self._layers, self._activation = layers, activation
        self.sees_hidden_cards = options["observation"] == "open"
        width = observation_size(self._setups)
        for weights, bias in layers:
            if bias.ndim != 1 or weights.shape != (len(bias), width):
                raise InputError(f"a layer has shape {weights.shape} where {width} inputs arrive")
            width = len(bias)
        if width != action_count(self._setups):
            raise InputError(f"it scores {width} actions, and the env has {action_count(self._setups)}")

    def scores(self, observations: Floats) -> Floats:
        values: Any = observations
        for weights, bias in self._layers[:-1]:
            values = ACTIVATIONS[self._activation](values @ weights.T + bias)
        weights, bias = self._layers[-1]
        return np.asarray(values @ weights.T + bias)

    def actions(self, observations: Floats, masks: Mask) -> Integers:
        return np.asarray(np.where(masks, self.scores(observations), -np.inf).argmax(axis=1))

    def _decide(self, game: Game) -> PackedMove:
        if self._options["stock"] == "direct" and None in view_of(game).stock:
            return DRAW
        rated = self._rate(game)
        return max(rated, key=rated.__getitem__, default=NO_MOVE)

    def _rate(self, game: Game) -> dict[PackedMove, float]:
        check_position_fits(self._setups, positions_of(game))
        observation = np.empty(observation_size(self._setups), np.float32)
        mask = np.zeros(action_count(self._setups), np.int8)
        observe_game(self._setups, positions_of(game), observation, mask)
        scores = self.scores(observation)
        return {
            game_move(self._setups, positions_of(game), action): float(scores[action])
            for action in np.flatnonzero(mask).tolist()
        }
