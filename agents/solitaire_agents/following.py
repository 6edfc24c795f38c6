"""`forbid` and `prefer`: agents that follow a rule of thumb."""

import dataclasses
import warnings

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.agent import Agent, kept_fair
from solitaire_agents.maxims.conditions import Condition, truth_table
from solitaire_agents.maxims.narrowing import NO_MAXIMS, mark_allowed
from solitaire_agents.players.built_in import BuiltInAgent
from solitaire_agents.policy import name_of
from solitaire_agents.terms import PLAYING_OPTIONS
from solitaire_env import GameBatch, InputError
from solitaire_env.engine import GIVE_UP, Floats, Integers
from solitaire_env.game import brief, state_of

__all__ = ["forbid", "prefer"]


def forbid(agent: Agent, rule: Condition) -> Agent:
    """The agent, making the moves that match the rule only as a last resort. The agent itself is not changed.

    Args:
        agent: one that has `scores`, as all of ours do. If it follows rules already, this one comes first.
        rule: text such as "to_down and rank < 9", or a function of arrays such as
            `lambda move: move.to_down & (move.rank < 9)`. docs/studies.md lists the features.
            One that can match no move, or must match all, draws a warning.
    """
    return _following(agent, rule, prefers=False)


def prefer(agent: Agent, rule: Condition) -> Agent:
    """The agent, choosing among the moves that match the rule whenever there is one. See `forbid`.

    Where passes are limited, it draws towards a matching stock card only if the rule names `draw` or `draws`.
    """
    return _following(agent, rule, prefers=True)


def _following(agent: Agent, rule: Condition, prefers: bool) -> Agent:
    if not isinstance(agent, Agent):
        raise InputError(f"Give an agent, such as solitaire_agents.load('planner', 'gilbert'), not {brief(agent)}")
    if "scores" not in agent.own_methods:
        raise InputError(f"{agent.name} ranks no moves, so it has no second choice. Give it a method scores(games).")
    table = truth_table(rule)
    text = rule if isinstance(rule, str) else name_of(rule)
    _warn_if_constant(text, table.possible_answers(agent.rules), agent.rules.name)
    follower = agent if isinstance(agent, BuiltInAgent | _Follower) else _Follower(kept_fair(agent))
    maxims = np.concatenate([table.as_maxim(prefers), follower.maxims], dtype=NO_MAXIMS.dtype)
    name = f"{agent.name}, {'preferring' if prefers else 'never'} {text}"
    return follower.with_changes(name=name, maxims=maxims, imported_as=None)


def _warn_if_constant(text: str, answers: set[bool], variant: str) -> None:
    if True not in answers:
        problem = f"can match no move in {variant}, so it changes no game"
    elif False not in answers:
        problem = f"matches every move of a card in {variant}, so it tells none from another"
    else:
        return
    remedy = "Check its numbers and its and/or. A range is written as in '7 <= rank <= 9'."
    warnings.warn(f"The rule {brief(text)} {problem}. {remedy}", stacklevel=4)


class _Follower(Agent, trusted=True):
    """Any agent with scores. Our own apply maxims themselves, to the whole lines that they weigh."""

    maxims = NO_MAXIMS

    def __init__(self, agent: Agent) -> None:
        self.name = agent.name
        self.rules = agent.rules
        self.sees_hidden_cards = agent.sees_hidden_cards
        self._agent = agent
        self._settle(dataclasses.replace(agent.play_terms, settled=frozenset(PLAYING_OPTIONS)))

    def act(self, games: GameBatch) -> Integers:
        own = self._as_it_sees(games)
        actions = np.array(self._agent.act(own))
        is_allowed = self._allowed(own)[np.arange(len(own)), actions]
        rows = np.flatnonzero(~is_allowed & (actions != GIVE_UP))
        if len(rows):
            actions[rows] = super().act(own[rows])
        return actions

    def scores(self, games: GameBatch) -> Floats:
        own = self._as_it_sees(games)
        scores = np.where(own.masks(), self._agent.scores(own), -np.inf)
        allowed = self._allowed(own) & (scores > -np.inf)
        least = np.where(allowed, scores, np.inf).min(axis=1, keepdims=True)
        just_below_allowed = np.nextafter(least, -np.inf)
        return np.where(allowed, scores, np.minimum(scores, just_below_allowed))

    def _allowed(self, games: GameBatch) -> NDArray[np.bool_]:
        allowed = np.zeros_like(games.masks())
        mark_allowed(self.maxims, state_of(games).setups, state_of(games).positions, allowed)
        return allowed
