"""The one place where a name, a path or an object becomes an agent."""

import difflib
import inspect
import os
import re
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from solitaire_agents.agent import Agent, Origin, kept_fair
from solitaire_agents.bisley import BisleyAgent
from solitaire_agents.networks.weights import POLICY_FILE, read_policy
from solitaire_agents.players.built_in import picks_from_stock
from solitaire_agents.players.heuristic import heuristic_agent, read_heuristic
from solitaire_agents.policy import Chooser, Policy
from solitaire_agents.references import Reference, is_reference
from solitaire_agents.search.agent import PlannerAgent
from solitaire_agents.terms import PLAYING_OPTIONS
from solitaire_agents.trained import AGENTS, RANDOM_AMONG_ALL, policy_agent, shipped_agent
from solitaire_env import InputError, Rules
from solitaire_env.families import rules_of
from solitaire_env.game import DEFAULT_OPTIONS, AnyRules, brief, get_rules, is_bisley, one_of, seed_word

__all__ = [
    "AGENTS",
    "BASELINES",
    "RANDOM_AMONG_ALL",
    "Resolved",
    "load",
    "plays_under",
    "resolve",
    "split_options",
    "takes_budget",
]

BASELINES = ("random", "greedy", "blind")  # they can play under either `stock`
_LOAD_OPTIONS = ("budget", "moves", "stock")
_NO_OPTIONS: Mapping[str, Any] = MappingProxyType({})
_NAME_WITH_OPTIONS = re.compile(r"(?P<name>.+?)(?P<options>(?:@\w+=\w{1,20})+)")
_BOOLEANS = {"yes": True, "true": True, "no": False, "false": False}
_PICKLE_SUFFIXES = (".zip", ".pkl", ".pt", ".pth")


def load(
    name: str | os.PathLike[str],
    variant: str | AnyRules,
    seed: int = 0,
    *,
    budget: int | None = None,
    moves: str | None = None,
    stock: str | None = None,
) -> Agent:
    """Get an agent. None of them needs torch.

    Args:
        name: "random", "greedy", "blind", "heuristic", "ppo", "planner" or "search"; or a folder that
            `solitaire train` wrote; or a file that `solitaire tune` wrote. "random-all" is "random" with
            `moves="all"`. "module:function" imports anything that `evaluate` takes, from the current folder or an
            installed package. Options may follow a name, as in "planner@budget=100" or "mine:policy@batched=yes".
        variant: a name or a `Rules` record. "bisley" has "random", "greedy" and "solver".
        seed: decides ties, and the search's reshuffles.
        budget: the effort for one decision. For "planner", or a value network's folder, it is the positions to value.
            For "search", time grows in proportion to it.
        moves: the mask that it chooses from. "heuristic" and trained policies keep the one that they were made for,
            and refuse another.
        stock: "direct" lets "random", "greedy" or "blind" pick among the cards that draws can reach. Other agents
            keep to what they were made for, and refuse a batch that cannot express that.
    """
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"An agent is given by its name or its path, not {brief(name)}")
    rules = rules_of(variant)
    bare_name, options = split_options(name)
    for option, value in (("budget", budget), ("moves", moves), ("stock", stock)):
        if value is None:
            continue
        if options.get(option, value) != value:
            raise InputError(f"{name} has its own {option}, so it cannot take {option}={value!r}. Give only one.")
        options[option] = value
    if is_reference(bare_name):
        return _import_agent(str(name), rules, options)
    agent = _load_our_own(bare_name, rules, seed_word(seed), options)
    if bare_name != name:
        agent.name = str(name)
    return agent


class Resolved(NamedTuple):
    """An agent, and what became of the arguments that `resolve` was given with it."""

    agent: Agent
    is_named: bool  # it was given as a name, a path or module:function
    took_env_options: bool
    offers_taken: tuple[str, ...] = ()


def resolve(
    given: Any,
    rules: AnyRules,
    seed: int = 0,
    *,
    env_options: Mapping[str, Any] = _NO_OPTIONS,
    offers: Mapping[str, Any] = _NO_OPTIONS,
    is_task: bool = False,
) -> Resolved:
    """Make an agent of anything that `evaluate` takes. A user's own comes back in a form that is kept fair.

    Args:
        given: a name or path for `load`, an `Agent`, an object with `choose`, a model or a function.
        seed: for an agent given by name.
        env_options: for a model or a function, and for whatever `module:function` names.
        offers: arguments of `load` for an agent of ours. It takes those that it can, unless its name has others.
        is_task: `env_options` are those of a task. A user's `Agent` then takes those that it does not name itself.
    """
    if not isinstance(given, str | os.PathLike):
        agent = _adapt(given, rules, env_options, is_task)
        is_bare_model = isinstance(agent, Policy) and not isinstance(given, Agent)
        return Resolved(agent, is_named=False, took_env_options=is_bare_model)
    bare_name, own_options = split_options(given)
    if is_reference(bare_name):
        agent = _import_agent(str(given), rules, _NO_OPTIONS if is_task else env_options)
        return Resolved(agent, is_named=True, took_env_options=not is_task)
    agent = load(given, rules, seed)
    taken = {}
    for option, value in offers.items():
        if own_options.get(option, value) == value and _can_take(bare_name, agent, option, value):
            taken[option] = value
    if taken:
        agent = load(given, rules, seed, **taken)
    return Resolved(agent, is_named=True, took_env_options=False, offers_taken=tuple(taken))


def takes_budget(agent: Agent) -> bool:
    return isinstance(agent, PlannerAgent)


def plays_under(agent: Agent, option: str, value: Any) -> bool:
    """Whether an agent has this value for an env option."""
    if (option, value) == ("stock", "direct") and picks_from_stock(agent):
        return True
    return bool(value == agent.options.get(option, getattr(DEFAULT_OPTIONS, option)))


def _can_take(name: Any, agent: Agent, option: str, value: Any) -> bool:
    """Whether `load` accepts this argument for one of our own agents."""
    if option == "budget":
        return takes_budget(agent)
    if option == "moves" and (name in ("random", "greedy") or takes_budget(agent)):
        return True
    if option == "stock" and name in (*BASELINES, RANDOM_AMONG_ALL):
        return value == "draw" or (not is_bisley(agent.rules) and agent.rules.passes is None)
    return plays_under(agent, option, value)


def split_options(name: Any) -> tuple[Any, dict[str, Any]]:
    """A name without the options that follow it, and those options."""
    match = _NAME_WITH_OPTIONS.fullmatch(name) if isinstance(name, str) else None
    if match is None or Path(name).exists():
        return name, {}
    options: dict[str, Any] = {}
    for setting in match["options"].split("@")[1:]:
        option, text = setting.split("=")
        options[option] = int(text) if text.isdecimal() else _BOOLEANS.get(text.lower(), text)
    return match["name"], options


def _load_our_own(name: Any, rules: AnyRules, seed: int, options: Mapping[str, Any]) -> Agent:
    """A shipped agent, or one of stored weights. An option that it cannot take is refused."""
    for option in options:
        one_of(f"option for {name}:", option, _LOAD_OPTIONS)
    agent: Agent
    if is_bisley(rules):
        agent = BisleyAgent(name, seed, options.get("moves"))
    elif name in (*AGENTS, RANDOM_AMONG_ALL):
        agent = shipped_agent(name, get_rules(rules), seed, **options)
    else:
        agent = _read_agent(Path(name), get_rules(rules), seed, options.get("budget"), options.get("moves"))
    if "budget" in options and not takes_budget(agent):
        raise InputError(f"Only planner, search and value networks take a budget, and this is {name}.")
    for option, value in options.items():
        if option != "budget" and not plays_under(agent, option, value):
            raise InputError(f"{name} was made for {option}={agent.options[option]!r}, not {value!r}. Leave it out.")
    return agent


def _read_agent(path: Path, rules: Rules, seed: int, budget: int | None, moves: str | None) -> Agent:
    if path.is_dir() or path.name == POLICY_FILE:
        description, arrays = read_policy(path if path.is_dir() else path.parent, rules)
        return policy_agent(str(path), rules, description, arrays, seed, budget, moves)
    if path.suffix in _PICKLE_SUFFIXES:
        raise InputError(
            f"{path} may be a pickle, which can run code, so it is not opened. If you trust it, "
            "load the model in Python and pass it to solitaire_training.compare."
        )
    if path.exists():
        return heuristic_agent(rules, read_heuristic(path, rules), seed, str(path))
    similar = difflib.get_close_matches(str(path).lower(), AGENTS, n=1)
    hint = f" Did you mean {similar[0]!r}?" if similar else ""
    raise InputError(
        f"No agent or path is called {brief(str(path))}.{hint} Choose from {', '.join(AGENTS)}, "
        "or give a folder that `solitaire train` wrote, or module:function."
    )


def _import_agent(name: str, rules: AnyRules, default_options: Mapping[str, Any]) -> Agent:
    """An agent given as `module:function`. Options in its name override the defaults."""
    bare_name, own_options = split_options(name)
    options = {**default_options, **own_options}
    for option in options:
        one_of(f"option for {bare_name}:", option, (*PLAYING_OPTIONS, "batched"))
    agent = _agent_at(Reference.find(bare_name), name, rules, options)
    for option, value in options.items():
        if option != "batched" and agent.options.get(option, getattr(DEFAULT_OPTIONS, option)) != value:
            raise InputError(f"{bare_name} has its own options, so it cannot take {option}={value!r}. Leave it out.")
    return agent


def _agent_at(reference: Reference, name: str, rules: AnyRules, options: Mapping[str, Any]) -> Agent:
    """Import an agent. It pickles as this call, so that a worker imports the code for itself."""
    found = reference.resolve()
    if inspect.isclass(found):
        found = _instantiate(found, reference, name, rules)
    if isinstance(found, Agent) and "batched" in options:
        raise InputError(f"{reference.name} is an agent already, so batched does not apply. Leave it out.")
    origin = Origin(reference, _agent_at, (reference, name, rules, dict(options)))
    return _adapt(found, rules, options, is_task=True).with_changes(name=name, imported_as=origin)


def _instantiate(kind: type, reference: Reference, name: str, rules: AnyRules) -> Any:
    """A subclass of `Agent` is called with the name and the rules, if it takes arguments."""
    takes_arguments = issubclass(kind, Agent) and inspect.signature(kind).parameters
    try:
        return kind(name, rules) if takes_arguments else kind()
    except TypeError as error:
        raise InputError(f"Cannot make a {reference.name}: {error}. Name an instance of it instead.") from None


def _adapt(given: Any, rules: AnyRules, options: Mapping[str, Any], is_task: bool) -> Agent:
    """An agent, an object with `choose`, a model or a function, as an agent. An agent takes only a task's options."""
    if isinstance(given, Agent):
        agent = given.with_changes(given.play_terms.for_task(options)) if is_task else given
    elif hasattr(given, "choose"):
        agent = Chooser(given, rules)
    else:
        agent = Policy(given, **options)
    agent.take_up(rules)
    return kept_fair(agent)
