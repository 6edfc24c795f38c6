"""Find an agent by name or by path."""

import difflib
import functools
import operator
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from solitaire_agents.agent import Agent
from solitaire_agents.data import DATA
from solitaire_agents.networks.weights import POLICY_FILE, read_policy
from solitaire_agents.players.baselines import BASELINE
from solitaire_agents.players.built_in import picks_from_stock
from solitaire_agents.players.compiled import CompiledAgent
from solitaire_agents.players.heuristic_weights import heuristic_agent, read_heuristic, shipped_heuristic
from solitaire_agents.policy import referenced_agent
from solitaire_agents.references import Reference, is_reference
from solitaire_agents.search.agent import SearchAgent
from solitaire_agents.search.planner import PlannerAgent, TrainedValues
from solitaire_agents.trained import policy_agent
from solitaire_env import VARIANTS, InputError, Rules
from solitaire_env.game import ANY_CARD, DEFAULT_OPTIONS, brief, get_rules, one_of, seed_word

__all__ = [
    "AGENTS",
    "PLAYING_OPTIONS",
    "RANDOM_AMONG_ALL",
    "is_outside",
    "load",
    "load_outside",
    "split_options",
    "strongest_guide",
    "takes_budget",
]

AGENTS = ("random", "greedy", "heuristic", "ppo", "planner", "search")
RANDOM_AMONG_ALL = "random-all"
PLAYING_OPTIONS = ("moves", "observation", "stock", "actions", "forced_moves")  # those that change an agent's games
_WITH_OPTIONS = re.compile(r"(.+?)((?:@\w+=\w{1,20})+)")
_TRUTHS = {"yes": True, "true": True, "no": False, "false": False}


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
        name: "random", "greedy", "heuristic", "ppo", "planner" or "search"; or a folder that `solitaire train` wrote;
            or a file that `solitaire tune` wrote. "random-all" is "random" with `moves="all"`. "module:function"
            imports anything that `evaluate` takes, from the current folder or an installed package. Options may
            follow a name, as in "planner@budget=100" or "mine:policy@observation=full@batched=yes".
        variant: a name or a `Rules` record.
        seed: decides ties, and the search's reshuffles.
        budget: the effort for one decision. For "planner", or a value network's folder, it is the positions to value.
            For "search", time grows in proportion to it.
        moves: the mask that it chooses from. "heuristic" and trained policies keep the one that they were made for,
            and refuse another.
        stock: "direct" lets "random" or "greedy" pick among the cards that draws can reach. Other agents keep to
            what they were made for, and refuse a batch that cannot express that.
    """
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"An agent is given by its name or its path, not {brief(name)}")
    rules, (bare, options) = get_rules(variant), split_options(name)
    for option, value in (("budget", budget), ("moves", moves), ("stock", stock)):
        if value is not None and options.setdefault(option, value) != value:
            raise InputError(f"{name} has its own {option}, so it cannot take {option}={value!r}. Give only one.")
    if is_reference(bare):
        return load_outside(str(name), rules, options)
    for option in options:
        one_of(f"option for {bare}:", option, ("budget", "moves", "stock"))
    agent = _load_our_own(bare, rules, seed_word(seed), **options)
    agent.name = agent.name if bare == name else str(name)
    return agent


def split_options(name: Any) -> tuple[Any, dict[str, Any]]:
    """A name without the options that follow it, and those."""
    if not isinstance(name, str) or not (match := _WITH_OPTIONS.fullmatch(name)) or Path(name).exists():
        return name, {}
    pairs = (each.split("=") for each in match[2].split("@")[1:])
    return match[1], {key: int(text) if text.isdecimal() else _TRUTHS.get(text.lower(), text) for key, text in pairs}


def load_outside(name: str, rules: Rules, options: Mapping[str, Any]) -> Agent:
    """An agent given as `module:function`. Options in its name come before these."""
    bare, own = split_options(name)
    for option in {**options, **own}:
        one_of(f"option for {bare}:", option, (*PLAYING_OPTIONS, "batched"))
    agent = referenced_agent(Reference.find(bare), name, rules, {**options, **own})
    for option, value in {**options, **own}.items():
        if option != "batched" and agent.options.get(option, getattr(DEFAULT_OPTIONS, option)) != value:
            raise InputError(f"{bare} has its own options, so it cannot take {option}={value!r}. Leave it out.")
    return agent


def is_outside(name: Any) -> bool:
    return is_reference(split_options(name)[0])


def _load_our_own(
    name: Any, rules: Rules, seed: int, budget: int | None = None, moves: str | None = None, stock: str | None = None
) -> Agent:
    if name in ("random", "greedy", RANDOM_AMONG_ALL):
        mask = "all" if name == RANDOM_AMONG_ALL else moves or "useful"
        players = np.array([(name == "greedy",)], BASELINE)
        agent: Agent = CompiledAgent(str(name), rules, mask, stock or "draw", players, seed)
    elif name == "heuristic":
        agent = heuristic_agent(rules, shipped_heuristic(rules), seed)
    elif name == "ppo":
        agent = _shipped_network(rules, seed)
    elif name == "planner":
        agent = PlannerAgent("planner", rules, _shipped_value_network(rules), budget, moves or "all")
    elif name == "search":
        agent = SearchAgent(rules, _shipped_value_network(rules), seed, budget, moves or "all", strongest_guide(rules))
    else:
        agent = _stored_agent(Path(name), rules, seed, budget, moves)
    if budget is not None and not takes_budget(agent):
        raise InputError(f"Only planner, search and value networks take a budget, and this is {name}.")
    for option, value in (("moves", moves), ("stock", stock)):
        if value not in (
            None,
            agent.options[option],
            "direct" if option == "stock" and picks_from_stock(agent) else None,
        ):
            raise InputError(f"{name} was made for {option}={agent.options[option]!r}, not {value!r}. Leave it out.")
    return agent


def takes_budget(agent: Agent) -> bool:
    return isinstance(agent, PlannerAgent)


@functools.lru_cache(maxsize=len(VARIANTS))
def _shipped_value_network(rules: Rules) -> TrainedValues:
    """Rules of a user's own get the network of the most similar variant. Agents share it, and none writes to it."""

    def traits(of: Rules) -> tuple[Any, ...]:
        # Passes come first: a network that has learnt that draws are free squanders limited ones.
        return of.passes is None, of.decks, of.two_way, of.draw == 1, of.fill == ANY_CARD, of.passes, of.columns

    nearest = min(VARIANTS, key=lambda name: list(map(operator.ne, traits(VARIANTS[name]), traits(rules))))
    trained = TrainedValues.read(*read_policy(DATA / "planner" / nearest, VARIANTS[nearest]))
    return trained._replace(is_for_these_rules=VARIANTS[nearest] == rules)


def strongest_guide(rules: Rules) -> CompiledAgent:
    """The best agent that looks one move ahead."""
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


def _stored_agent(path: Path, rules: Rules, seed: int, budget: int | None, moves: str | None) -> Agent:
    if path.is_dir() or path.name == POLICY_FILE:
        return policy_agent(
            str(path), rules, *read_policy(path if path.is_dir() else path.parent, rules), seed, budget, moves
        )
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
        "or give a folder that `solitaire train` wrote, or module:function."
    )
