"""Make an agent of a trained policy's description and arrays."""

import contextlib
import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from solitaire_agents.agent import Agent
from solitaire_agents.networks.agent import ACTIVATIONS, NetworkAgent, mlp_logits
from solitaire_agents.networks.cards import card_logits
from solitaire_agents.networks.graph import graph_logits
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
            activation = one_of("activation", description["activation"], ACTIVATIONS)
            network = functools.partial(mlp_logits, layers=description["layers"], activation=activation)
            own = {option: options[option] for option in ("moves", "stock", "observation")}
            return NetworkAgent(name, rules, own | {"actions": options.get("actions", "places")}, network, arrays)
        if kind in (CARD_NETWORK, GRAPH):
            stock = "draw" if rules.passes else options["stock"]
            own = {"moves": options["moves"], "stock": stock, "observation": "cards", "actions": "cards"}
            is_graph = kind == GRAPH
            return NetworkAgent(name, rules, own, graph_logits if is_graph else card_logits, arrays, is_graph)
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
    except (KeyError, IndexError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(f"The weights of {name} do not fit their description: {cause}. Train again.") from None
