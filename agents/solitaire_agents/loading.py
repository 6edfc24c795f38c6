"""Find an agent by name or by path."""

import difflib
import os
from pathlib import Path

import numpy as np

from solitaire_agents.agent import Agent
from solitaire_agents.players.baselines import BASELINE
from solitaire_agents.players.compiled import CompiledAgent
from solitaire_agents.players.shipped import heuristic_agent, shipped_heuristic
from solitaire_agents.players.weights import DATA, POLICY_FILE, policy_agent, read_heuristic, read_policy
from solitaire_agents.search.agent import SearchAgent
from solitaire_env import InputError, Rules
from solitaire_env.game import brief, get_rules, seed_word

__all__ = ["AGENTS", "RANDOM_AMONG_ALL", "load", "strongest_guide"]

AGENTS = ("random", "greedy", "heuristic", "ppo", "search")
RANDOM_AMONG_ALL = "random-all"


def load(
    name: str | os.PathLike[str],
    variant: str | Rules,
    seed: int = 0,
    *,
    budget: int | None = None,
    moves: str | None = None,
    stock: str | None = None,
) -> Agent:
    """Get an agent. None of them needs torch.

    Args:
        name: "random", "greedy", "heuristic", "ppo" or "search"; or a folder that `solitaire train` wrote;
            or a file that `solitaire tune` wrote. "random-all" is "random" with `moves="all"`.
        variant: a name or a `Rules` record.
        seed: decides ties, and the search's reshuffles.
        budget: for "search", the simulated moves that one decision may take.
        moves: the mask that "random" or "greedy" chooses from. Other agents keep the one that they were
            made for, and refuse another.
        stock: likewise, "draw" or "direct".
    """
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"An agent is given by its name or its path, not {brief(name)}")
    rules, seed = get_rules(variant), seed_word(seed)
    if budget is not None and name != "search":
        raise InputError(f"Only the search agent takes a budget, and this is {name}.")
    if name in ("random", "greedy", RANDOM_AMONG_ALL):
        mask = "all" if name == RANDOM_AMONG_ALL else moves or "useful"
        players = np.array([(name == "greedy",)], BASELINE)
        agent: Agent = CompiledAgent(str(name), rules, mask, stock or "draw", players, seed)
    elif name == "heuristic":
        agent = heuristic_agent(rules, shipped_heuristic(rules), seed)
    elif name == "ppo":
        agent = _shipped_network(rules, seed)
    elif name == "search":
        agent = SearchAgent(strongest_guide(rules), seed, budget)
    else:
        agent = _stored_agent(Path(name), rules, seed)
    for option, value in (("moves", moves), ("stock", stock)):
        if value not in (None, agent._options[option]):
            raise InputError(f"{name} was made for {option}={agent._options[option]!r}, not {value!r}. Leave it out.")
    return agent


def strongest_guide(rules: Rules) -> CompiledAgent:
    """The best agent that needs no search."""
    agent = load("ppo" if _network_folder(rules) else "heuristic", rules)
    assert isinstance(agent, CompiledAgent)
    return agent


def _network_folder(rules: Rules) -> Path | None:
    return next((folder for folder in (DATA / "ppo").glob("*") if folder.name == rules.name), None)


def _shipped_network(rules: Rules, seed: int) -> Agent:
    folder = _network_folder(rules)
    if folder is None:
        raise InputError(f"No ppo weights ship for {rules.name}. Train some: solitaire train {rules.name} --out DIR")
    return policy_agent("ppo", rules, *read_policy(folder, rules), seed)


def _stored_agent(path: Path, rules: Rules, seed: int) -> Agent:
    if path.is_dir() or path.name == POLICY_FILE:
        return policy_agent(str(path), rules, *read_policy(path if path.is_dir() else path.parent, rules), seed)
    if path.suffix in (".zip", ".pkl", ".pt", ".pth"):
        raise InputError(
            f"{path} may be a pickle, which can run code, so it is not opened. If you trust it, "
            "load the model in Python and pass it to solitaire_training.compare."
        )
    if path.exists():
        return heuristic_agent(rules, read_heuristic(path, rules), seed, str(path))
    hint = "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(str(path).lower(), AGENTS, n=1))
    raise InputError(
        f"No agent or path is called {brief(str(path))}.{hint} Choose from {', '.join(AGENTS)}, "
        "or give a folder that `solitaire train` wrote."
    )
