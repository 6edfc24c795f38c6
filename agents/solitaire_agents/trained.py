"""Make an agent of a trained policy's description and arrays."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from solitaire_agents.agent import Agent
from solitaire_agents.networks.cards import CardAgent
from solitaire_agents.networks.graph import GraphAgent
from solitaire_agents.networks.mlp import ACTIVATIONS, MlpAgent
from solitaire_agents.networks.move_scorer.network import MOVE_SCORER_WEIGHTS
from solitaire_agents.networks.weights import CARD_NETWORK, GRAPH, MLP, MOVE_SCORER, VALUE, Arrays
from solitaire_agents.players.compiled import CompiledAgent
from solitaire_agents.search.agent import PlannerAgent
from solitaire_agents.search.values import TrainedValues
from solitaire_env import InputError, Rules
from solitaire_env.engine import Records
from solitaire_env.game import one_of

__all__ = ["policy_agent"]

# The torch parameter behind each field of the compiled network.
_SCORER_PARAMETERS = {
    "table_weights": "table_layer.weight",
    "table_bias": "table_layer.bias",
    "move_weights": "move_layer.weight",
    "second_weights": "second_layer.weight",
    "second_bias": "second_layer.bias",
    "score_weights": "score_layer.weight",
}


def policy_agent(
    name: str,
    rules: Rules,
    description: Mapping[str, Any],
    arrays: Arrays,
    seed: int,
    budget: int | None = None,
    moves: str | None = None,
) -> Agent:
    """`budget` and `moves` are for a value network, whose planner can play under either mask."""
    with _fitting(name):
        kind = one_of("policy", description["policy"], (MOVE_SCORER, MLP, VALUE, CARD_NETWORK, GRAPH))
        options = description["options"]
        if kind == MLP:
            layers = [(arrays[f"{layer}.weight"], arrays[f"{layer}.bias"]) for layer in description["layers"]]
            return MlpAgent(name, rules, options, layers, one_of("activation", description["activation"], ACTIVATIONS))
        if kind == CARD_NETWORK:
            return CardAgent(name, rules, options, arrays)
        if kind == GRAPH:
            return GraphAgent(name, rules, options, arrays)
        if kind == MOVE_SCORER:
            return CompiledAgent(name, rules, options["moves"], options["stock"], _move_scorer(arrays), seed)
        trained = TrainedValues.read(description, arrays)
        moves = moves or options["moves"]
    return PlannerAgent(name, rules, trained, budget, moves)


def _move_scorer(arrays: Arrays) -> Records:
    networks = np.zeros(1, MOVE_SCORER_WEIGHTS)
    for field, parameter in _SCORER_PARAMETERS.items():
        weights = arrays[parameter].T.squeeze()
        if weights.shape != MOVE_SCORER_WEIGHTS[field].shape:
            raise InputError(f"{parameter} has shape {arrays[parameter].shape}")
        networks[field] = weights
    return networks


@contextlib.contextmanager
def _fitting(name: str) -> Iterator[None]:
    """Turn any fault in a description, or in the shapes of its weights, into an InputError."""
    try:
        yield
    except (KeyError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(f"The weights of {name} do not fit their description: {cause}. Train again.") from None
