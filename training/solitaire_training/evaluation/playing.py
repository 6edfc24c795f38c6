"""Play one agent on given deals."""

import functools
import hashlib
import inspect
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents import Agent, load
from solitaire_agents.agent import Chooser
from solitaire_agents.players import CompiledAgent, MlpAgent, play_out
from solitaire_env import Game, InputError, Rules
from solitaire_env.engine import ENDING_NAMES, STEP_LIMIT, WON
from solitaire_env.envs import Batch
from solitaire_env.game import brief, check_deals, get_rules, make_setup, observation_size, one_of, whole_number
from solitaire_training.evaluation.statistics import Estimate, wilson
from solitaire_training.parallel.deals import QUIETLY, Harness, over_deals

# Takes the observations and the boolean masks of several games, and gives an action for each.
BatchPolicy = Callable[[Any, Any], Any]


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
    """One agent's games. `name` says so if the agent sees hidden cards."""

    name: str
    games: list[GameResult]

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
        return f"{self.name} wins {self.win_rate} of {len(self.games):,} deals"

    __repr__ = __str__


def evaluate(
    agent: Any, variant: str | Rules, deals: int | Iterable[int] = 1000, *, seed: int = 0, **env_options: str
) -> Evaluation:
    """Play an agent on the same deals, and to the same endings, as every other.

    Args:
        agent: a name or path for `solitaire_agents.load`; an object with `choose(game)`; a Stable-Baselines3
            model; or a function of (observation, mask) that returns an action. The mask is boolean.
        variant: a name or a `Rules` record.
        deals: a count of test deals, or deal numbers such as `VALIDATION_DEALS[:1000]`.
        seed: for an agent given by name.
        env_options: the `moves`, `observation` and `stock` that a model or function was made for.
    """
    rules = get_rules(variant)
    agent = load(agent, rules, seed) if isinstance(agent, str | os.PathLike) else agent
    return evaluate_named(name_of(agent), agent, rules, check_deals(deals), env_options)


def name_of(agent: Any) -> str:
    return agent.name if isinstance(agent, Agent) else getattr(agent, "__name__", type(agent).__name__)


def evaluate_named(
    name: str, agent: Any, rules: Rules, deals: Sequence[int], options: Mapping[str, str], harness: Harness = QUIETLY
) -> Evaluation:
    for option in options:
        one_of("env option", option, ("moves", "observation", "stock"))
    cheats = getattr(agent, "sees_hidden_cards", False)
    work: functools.partial[list[Any]]
    if isinstance(agent, MlpAgent):
        agent._check(Game(rules))
        work = functools.partial(_play_in_env, agent.actions, rules, agent._options)
    elif hasattr(agent, "choose"):
        work = functools.partial(_play_on_games, agent, rules)
    else:
        work = functools.partial(_play_in_env, _as_batch_policy(agent, rules, options), rules, options)
        cheats = options.get("observation") == "open"
    name += " (sees hidden cards)" if cheats else ""
    rows = over_deals(work, deals, name, _identity(agent), harness, batched=work.func is _play_in_env)
    return Evaluation(name, [GameResult(*row) for row in rows])


def _identity(agent: Any) -> dict[str, Any] | None:
    """What an agent's games depend on, for agents where that can be known."""
    if isinstance(agent, CompiledAgent):
        content = agent._players.tobytes() + agent._seed.tobytes()
    elif isinstance(agent, MlpAgent):
        content = b"".join(array.tobytes() for layer in agent._layers for array in layer)
    else:
        return None
    return {"play": agent.rules.name, **agent._options, "agent": hashlib.sha256(content).hexdigest()}


def _as_batch_policy(agent: Any, rules: Rules, options: Mapping[str, str]) -> BatchPolicy:
    if hasattr(agent, "predict"):
        setups = make_setup(rules, **options)
        if getattr(agent, "observation_space", None) and agent.observation_space.shape != (observation_size(setups),):
            raise InputError(
                f"The model takes observations of shape {agent.observation_space.shape}, and this env gives "
                f"{observation_size(setups)} values. Pass the options it was trained with, such as observation='full'."
            )
        if "action_masks" in inspect.signature(agent.predict).parameters:
            return lambda observations, masks: agent.predict(observations, action_masks=masks, deterministic=True)[0]
        return lambda observations, masks: agent.predict(observations, deterministic=True)[0]
    if not callable(agent):
        raise InputError(
            f"Cannot play {brief(agent)}. Give an agent's name, an object with choose(game), "
            "a Stable-Baselines3 model, or a function of (observation, mask)."
        )
    return lambda observations, masks: [
        whole_number("The action that the function returns", agent(observation, mask), 0, len(mask) - 1)
        for observation, mask in zip(observations, masks, strict=True)
    ]


def _play_on_games(agent: Chooser, rules: Rules, deals: Sequence[int]) -> list[GameResult]:
    if isinstance(agent, CompiledAgent):
        agent._warm_up()
    results = []
    for deal in deals:
        game, started = Game(rules, deal), time.thread_time()
        ending, moves = play_out(agent, game)
        results.append(GameResult(deal, ending, game.foundation_cards, len(moves), time.thread_time() - started))
    return results


def _play_in_env(policy: BatchPolicy, rules: Rules, options: Mapping[str, Any], deals: Sequence[int]) -> list[Any]:
    batch = Batch(rules, len(deals), **options)
    out = batch.reset(batch.every_row, None, list(deals), None)
    playing, results, started = np.ones(batch.size, np.bool_), {}, time.process_time()
    while playing.any():
        actions, choosing = np.zeros(batch.size, np.int64), playing & out.masks.any(axis=1)
        if choosing.any():
            actions[choosing] = policy(out.observations[choosing], out.masks[choosing].view(np.bool_))
        out = batch.step(actions)
        for row in np.flatnonzero(playing & (out.terminated | out.truncated)).tolist():
            ending = ENDING_NAMES[out.endings[row] if out.terminated[row] else STEP_LIMIT]
            moves = batch.positions["moves_played"][row] + batch.episodes["illegal_actions"][row]
            results[row], playing[row] = (ending, batch.game(row).foundation_cards, int(moves)), False
    each = (time.process_time() - started) / batch.size
    return [GameResult(deal, *results[row], each) for row, deal in enumerate(deals)]
