"""Play one agent on given deals, and save agents' games as records."""

import functools
import hashlib
import time
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents import Agent
from solitaire_agents.agent import labelled, play_and_record
from solitaire_agents.loading import plays_under, resolve
from solitaire_agents.terms import PLAYING_OPTIONS
from solitaire_env import InputError, Rules
from solitaire_env.engine import ENDING_NAMES, WON
from solitaire_env.families import move_counts, new_batch, new_game, rules_of
from solitaire_env.formats import record_of, safe_name
from solitaire_env.game import DEFAULT_OPTIONS, AnyRules, check_deals, one_of
from solitaire_training.evaluation.statistics import Estimate, wilson
from solitaire_training.evaluation.wording import describe_options
from solitaire_training.parallel.deals import QUIETLY, Harness, over_deals


class GameResult(NamedTuple):
    deal: int
    ending: str
    cards_home: int
    moves: int
    cpu_seconds: float

    @property
    def won(self) -> bool:
        return self.ending == ENDING_NAMES[WON]


@dataclass(frozen=True)
class Evaluation:
    """One agent's games. `name` says so if the agent sees hidden cards, and `options` are its task's."""

    name: str
    games: list[GameResult]
    options: dict[str, str] = field(default_factory=dict)

    @property
    def won(self) -> NDArray[np.bool_]:
        return np.array([game.won for game in self.games])

    @property
    def win_rate(self) -> Estimate:
        """`value`, with `low` and `high` from Wilson's 95% interval."""
        return wilson(int(self.won.sum()), len(self.games))

    @property
    def endings(self) -> dict[str, int]:
        return dict(Counter(game.ending for game in self.games).most_common())

    def __str__(self) -> str:
        text = f"{self.name} wins {self.win_rate} of {len(self.games):,} deals"
        task = describe_options(self.options)
        return text if task == "default" else f"{text} ({task})"

    __repr__ = __str__


def evaluate(
    agent: Any, variant: str | Rules, deals: int | Iterable[int] = 1000, *, seed: int = 0, **env_options: Any
) -> Evaluation:
    """Play an agent on the same deals, and to the same endings, as every other.

    Args:
        agent: a name or path for `solitaire_agents.load`; an `Agent` or a `Policy`; an object with `choose(game)`;
            a Stable-Baselines3 model; or a function of (observation, mask) that returns an action. The mask is boolean.
        variant: a name or a `Rules` record.
        deals: a count of test deals, or deal numbers such as `VALIDATION_DEALS[:1000]`.
        seed: for an agent given by name.
        env_options: the `moves`, `observation`, `stock`, `actions` and `forced_moves` that a model was made for.
            A named agent takes `moves`, `stock` and `budget` as `load` does. An option that has no effect is warned of.
    """
    rules = rules_of(variant)
    numbers = check_deals(deals)
    budget = env_options.pop("budget", None)
    check_env_options(env_options)
    offers: dict[str, Any] = {option: env_options[option] for option in ("moves", "stock") if option in env_options}
    if budget is not None:
        offers["budget"] = budget
    resolved = resolve(agent, rules, seed, env_options=env_options, offers=offers)
    player = resolved.agent
    if budget is not None and "budget" not in resolved.offers_taken:
        raise InputError(
            f"{player.name} cannot take budget={budget!r}. Only planner, search and value networks take a budget, "
            "and only when given by a name that has none."
        )
    if not resolved.took_env_options:
        _warn_of_unused(player, env_options)
    if seed and not resolved.is_named:
        warnings.warn(f"seed is for an agent given by name, so it does nothing for {player.name}.", stacklevel=2)
    return evaluate_agent(player.name, player, numbers)


def check_env_options(options: Mapping[str, Any]) -> Mapping[str, Any]:
    for option in options:
        one_of("env option", option, PLAYING_OPTIONS)
    DEFAULT_OPTIONS.changed(options)
    return options


def _warn_of_unused(agent: Agent, options: Mapping[str, Any]) -> None:
    for option, value in options.items():
        if plays_under(agent, option, value):
            continue
        if option in agent.options:
            reason = f"it was made for {option}={agent.options[option]!r}"
        else:
            reason = "it reads the game itself"
        warnings.warn(f"{agent.name} cannot take {option}={value!r}: {reason}.", stacklevel=3)


def evaluate_agent(name: str, agent: Agent, deals: Sequence[int], harness: Harness = QUIETLY) -> Evaluation:
    name = labelled(name, agent.sees_hidden_cards)
    identity = identity_of(agent) if harness.journals else None
    rows = over_deals(functools.partial(_play, agent), deals, name, identity, harness, agent.gains_from_batches)
    return Evaluation(name, [GameResult(*row) for row in rows], agent.play_terms.task)


def identity_of(agent: Agent) -> dict[str, Any] | None:
    """What an agent's games depend on, as a journal notes it."""
    identity = agent.identity()
    if identity is None:
        return None
    return {"play": agent.rules.name, **agent.options, "agent": hashlib.sha256(identity).hexdigest()}


def _play(agent: Agent, deals: Sequence[int]) -> list[GameResult]:
    agent.warm_up()
    games: Any = new_batch(agent.rules, deals, **agent.options)
    started = time.process_time()
    agent.play(games)
    seconds_a_game = (time.process_time() - started) / max(len(deals), 1)
    outcomes = zip(deals, games.endings, games.foundation_cards.tolist(), move_counts(games).tolist(), strict=True)
    return [GameResult(*outcome, seconds_a_game) for outcome in outcomes]


def save_records(
    agents: Mapping[str, Agent], rules: AnyRules, deals: Sequence[int], folder: Path, harness: Harness
) -> int:
    """Write VARIANT-AGENT-DEAL.json for each agent and deal, and return the number of files."""
    for name, stem in record_stems(agents, rules).items():
        agent = agents[name]
        player = labelled(name, agent.sees_hidden_cards)
        games = over_deals(functools.partial(_moves_in, agent, rules), deals, f"{name}, records", None, harness)
        for deal, moves in zip(deals, games, strict=True):
            record_of(new_game(rules, deal), moves.split(), player).save(folder / f"{stem}-{deal}.json")
    return len(agents) * len(deals)


def record_stems(names: Iterable[str], rules: AnyRules) -> dict[str, str]:
    """For each agent, the start of its files' names. No two share one."""
    stems: dict[str, str] = {}
    for name in names:
        stem = f"{safe_name(rules.name)}-{safe_name(name)}"
        while stem in stems.values():
            stem += "_"
        stems[name] = stem
    return stems


def _moves_in(agent: Agent, rules: AnyRules, deals: Sequence[int]) -> list[str]:
    return [
        " ".join(map(str, game.moves)) for game in play_and_record(agent, [new_game(rules, deal) for deal in deals])
    ]
