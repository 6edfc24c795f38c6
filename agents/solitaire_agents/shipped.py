"""The agents that come with the package."""

import functools
from pathlib import Path

import numpy as np

from solitaire_agents.agent import Agent
from solitaire_agents.data import DATA, nearest_weights
from solitaire_agents.networks.weights import read_policy
from solitaire_agents.players.baselines import BASELINE
from solitaire_agents.players.compiled import CompiledAgent
from solitaire_agents.players.heuristic_weights import heuristic_agent, shipped_heuristic
from solitaire_agents.search.agent import PlannerAgent, SearchAgent
from solitaire_agents.search.values import TrainedValues
from solitaire_agents.trained import policy_agent
from solitaire_env import VARIANTS, InputError, Rules

AGENTS = ("random", "greedy", "heuristic", "ppo", "planner", "search")
RANDOM_AMONG_ALL = "random-all"


def shipped_agent(
    name: str, rules: Rules, seed: int, budget: int | None = None, moves: str | None = None, stock: str | None = None
) -> Agent:
    """One of `AGENTS`, or `RANDOM_AMONG_ALL`. It reads the options that it can take; `load` checks the rest."""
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
    return CompiledAgent(name, rules, moves or "useful", stock or "draw", players, seed)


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
