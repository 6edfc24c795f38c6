"""Make an agent of a trained policy's description and arrays, and of those that come with the package."""

import contextlib
import functools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from solitaire_agents.agent import Agent
from solitaire_agents.data import DATA, nearest_weights
from solitaire_agents.networks.agent import ACTIVATIONS, NetworkAgent, blind_logits, mlp_logits
from solitaire_agents.networks.cards import card_logits
from solitaire_agents.networks.graph import graph_logits
from solitaire_agents.networks.move_scorer.network import MOVE_SCORER_WEIGHTS
from solitaire_agents.networks.weights import CARD_NETWORK, GRAPH, MLP, MOVE_SCORER, VALUE, Arrays, read_policy
from solitaire_agents.players.built_in import BaselineAgent, CompiledAgent
from solitaire_agents.players.entries import BASELINE
from solitaire_agents.players.heuristic import heuristic_agent, shipped_heuristic
from solitaire_agents.search.agent import PlannerAgent, SearchAgent
from solitaire_agents.search.config import TrainedValues
from solitaire_env import VARIANTS, InputError, Rules
from solitaire_env.engine import Records
from solitaire_env.formats import JsonFormat
from solitaire_env.game import make_setup, one_of
from solitaire_env.game.tally import SHIPPED_WEIGHTS, note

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
            return CompiledAgent(name, rules, options["moves"], options["stock"], _scorer_weights(arrays), seed)
        trained = TrainedValues.read(description, arrays)
        moves = moves or options["moves"]
    return PlannerAgent(name, rules, trained, budget, moves)


def _scorer_weights(arrays: Arrays) -> Records:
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


AGENTS = ("random", "greedy", "blind", "heuristic", "ppo", "planner", "search")
RANDOM_AMONG_ALL = "random-all"
BLIND_FORMAT = JsonFormat("blind scores", 1)


def shipped_agent(
    name: str, rules: Rules, seed: int, budget: int | None = None, moves: str | None = None, stock: str | None = None
) -> Agent:
    """One of `AGENTS`, or `RANDOM_AMONG_ALL`. It reads the options that it can take; `load` checks the rest."""
    if name == "blind":
        return _blind(rules, stock or "draw")
    if name == "heuristic":
        return heuristic_agent(rules, shipped_heuristic(rules), seed)
    if name == "ppo":
        return _move_scorer(rules, seed)
    if name == "planner":
        return PlannerAgent(name, rules, _value_network(rules), budget, moves or "all")
    if name == "search":
        return SearchAgent(rules, _value_network(rules), seed, budget, moves or "all", _playout_policy(rules))
    if name == RANDOM_AMONG_ALL:
        moves = "all"
    players = np.array([(name == "greedy",)], BASELINE)
    return BaselineAgent(name, rules, moves or "useful", stock or "draw", players, seed)


def _blind(rules: Rules, stock: str) -> Agent:
    shipped = {path.stem: path for path in (DATA / "blind").iterdir()}
    if rules.name not in shipped:
        raise InputError(f"No blind scores ship for {rules.name}, only for {', '.join(sorted(shipped))}. Use greedy.")
    make_setup(rules, stock=stock)
    note(SHIPPED_WEIGHTS)
    scores = np.array(BLIND_FORMAT.read(shipped[rules.name])[stock], np.float32)
    options = {"moves": "useful", "stock": stock, "actions": "places"}
    return NetworkAgent("blind", rules, options, blind_logits, {"scores": scores})


@functools.lru_cache(maxsize=len(VARIANTS))
def _value_network(rules: Rules) -> TrainedValues:
    """Rules of a user's own get the network of the most similar variant. Agents share it, and none writes to it."""
    folder = nearest_weights("planner", rules)
    nearest = VARIANTS[folder.name]
    trained = TrainedValues.read(*read_policy(folder, nearest))
    return trained._replace(is_for_these_rules=nearest == rules)


def _playout_policy(rules: Rules) -> CompiledAgent:
    """The best agent that looks one move ahead."""
    agent = shipped_agent("ppo" if _move_scorer_folder(rules) else "heuristic", rules, seed=0)
    assert isinstance(agent, CompiledAgent)
    return agent


def _move_scorer_folder(rules: Rules) -> Path | None:
    folders = {folder.name: folder for folder in (DATA / "ppo").iterdir()}
    return folders.get(rules.name)


def _move_scorer(rules: Rules, seed: int) -> Agent:
    folder = _move_scorer_folder(rules)
    if folder is None:
        raise InputError(f"No ppo weights ship for {rules.name}. Train some: solitaire train {rules.name} --out DIR")
    return policy_agent("ppo", rules, *read_policy(folder, rules), seed)
