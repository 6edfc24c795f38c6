"""One agent for every network that is run in NumPy. A network is a function from games to logits."""

import pickle
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from solitaire_agents.agent import NOT_CONSIDERED, Actor, Agent
from solitaire_agents.networks.weights import Arrays
from solitaire_env import GameBatch, InputError, Rules
from solitaire_env.engine import FIRST_TRAINING_DEAL, GIVE_UP, Floats, Integers
from solitaire_env.game.tally import paused

Network: TypeAlias = Callable[[Arrays, GameBatch], Floats]  # it gives [games, actions]; only the mask's are read

ACTIVATIONS: dict[str, Callable[[Any], Any]] = {"tanh": np.tanh, "relu": lambda values: np.maximum(values, 0)}
_STEPS_BETWEEN_MARKS = 32


class NetworkAgent(Agent, trusted=True):
    """It always moves alike in one position, so with `minds_circles` it gives up a game that has come round in one."""

    may_look_ahead = False

    def __init__(
        self,
        name: str,
        rules: Rules,
        options: Mapping[str, str],
        network: Network,
        arrays: Arrays,
        minds_circles: bool = False,
    ) -> None:
        super().__init__(name, rules, **options)
        self._network = network
        self._arrays = dict(arrays)
        self._minds_circles = minds_circles
        with paused():
            self.scores(GameBatch(rules, [FIRST_TRAINING_DEAL], **self.options))  # refuses weights of the wrong shapes

    def scores(self, games: GameBatch) -> Floats:
        own = self._as_it_sees(games)
        masks = own.masks()
        logits = self._network(self._arrays, own)
        if logits.shape != masks.shape:
            raise InputError(f"it scores {logits.shape[-1]} actions, and the env has {masks.shape[1]}")
        return np.where(masks, logits, np.where(games.masks(), NOT_CONSIDERED, np.float32(-np.inf)))

    def identity(self) -> bytes:
        return pickle.dumps((self._network, [self._arrays[name].tobytes() for name in sorted(self._arrays)]))

    def actor_for_rows(self, rows: Integers) -> Actor:
        usual = super().actor_for_rows(rows)
        marks = np.zeros(rows.max(initial=0) + 1, np.uint64)
        steps = 0

        def act_unless_circling(live: GameBatch, live_rows: Integers) -> Any:
            nonlocal steps
            keys = live.keys()
            circling = keys == marks[live_rows]
            if steps % _STEPS_BETWEEN_MARKS == 0:
                marks[live_rows] = keys
            steps += 1
            return np.where(circling, GIVE_UP, usual(live, live_rows))

        return act_unless_circling if self._minds_circles else usual


def dense(arrays: Arrays, layer: str, inputs: Floats, outputs: int | None = None) -> Any:
    """A linear layer, with a row of weights for each output."""
    weights = arrays[f"{layer}.weight"]
    bias = arrays[f"{layer}.bias"]
    outputs = outputs or len(weights)
    if weights.shape != (outputs, inputs.shape[-1]) or bias.shape != (outputs,):
        raise InputError(f"{layer} has shape {weights.shape} where {inputs.shape[-1]} inputs arrive")
    flat = inputs.reshape(-1, inputs.shape[-1]) @ weights.T  # one large product is faster than many small ones
    flat += bias
    return flat.reshape(*inputs.shape[:-1], outputs)


def mlp_logits(arrays: Arrays, games: GameBatch, layers: Sequence[str], activation: str) -> Any:
    observations = games.observations()
    values = observations.reshape(len(games), np.prod(observations.shape[1:]))
    for layer in layers[:-1]:
        values = ACTIVATIONS[activation](dense(arrays, layer, values))
    return dense(arrays, layers[-1], values)


def blind_logits(arrays: Arrays, games: GameBatch) -> Any:
    """One fixed score for each action id."""
    return np.broadcast_to(arrays["scores"], (len(games), len(arrays["scores"])))
