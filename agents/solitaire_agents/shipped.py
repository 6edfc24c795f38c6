"""The agents that come with the package."""

import functools
from pathlib import Path

import numpy as np

from solitaire_agents.agent import Agent
from solitaire_agents.data import DATA, nearest_weights
from solitaire_agents.networks.agent import NetworkAgent, blind_logits
from solitaire_agents.networks.weights import read_policy
from solitaire_agents.players.baselines import BASELINE
from solitaire_agents.players.compiled import BaselineAgent, CompiledAgent
from solitaire_agents.players.heuristic_weights import heuristic_agent, shipped_heuristic
from solitaire_agents.search.agent import PlannerAgent, SearchAgent
from solitaire_agents.search.values import TrainedValues
from solitaire_agents.trained import policy_agent
from solitaire_env import VARIANTS, InputError, Rules
from solitaire_env.formats import JsonFormat
from solitaire_env.game import make_setup
from solitaire_env.game.tally import SHIPPED_WEIGHTS, note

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
