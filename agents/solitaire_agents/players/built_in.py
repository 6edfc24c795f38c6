"""What the project's own agents share: they decide in compiled code, on the positions themselves."""

import dataclasses
import functools
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from solitaire_agents.agent import NOT_CONSIDERED, Agent, batch_to_ask
from solitaire_agents.lines import actions_towards
from solitaire_agents.maxims.narrowing import NO_MAXIMS
from solitaire_agents.terms import Terms
from solitaire_env import Game, GameBatch
from solitaire_env.engine import GIVE_UP, Floats, Integers, PackedMove, Records, game_move
from solitaire_env.game import lock_of, options_of, state_of

_LEAST_LEAD = np.float32(1e-6)


class BuiltInAgent(Agent, ABC):
    """One that is made for `stock="direct"` plays a plain batch too, by making the draws one by one."""

    maxims = NO_MAXIMS
    gains_from_batches = False

    def act(self, games: GameBatch) -> Integers:
        self._check_fit(games)
        rows, positions = live_positions(games)
        find_lines = functools.partial(self._find_lines, threads=options_of(games).num_threads)
        moves = self._memory.next_moves(positions, find_lines)
        chosen = np.empty(len(rows), np.int64)
        actions_towards(state_of(games).setups, positions, moves, chosen)
        actions = np.full(len(games), GIVE_UP)
        actions[rows] = chosen
        return actions

    def scores(self, games: GameBatch) -> Floats:
        actions = self.act(games)
        rows, positions = live_positions(games)
        scores = np.where(games.masks(), NOT_CONSIDERED, np.float32(-np.inf))
        live_scores = scores[rows]
        self._score(state_of(games).setups, positions, live_scores)
        scores[rows] = live_scores
        _put_first(scores, actions)
        return scores

    def _terms_with(self, named: Mapping[str, Any]) -> Terms:
        return dataclasses.replace(Terms.of(named, is_final=True, observation="full"), makes_draws=True)

    @abstractmethod
    def _find_lines(self, positions: Records, threads: int = 1) -> Integers: ...

    @abstractmethod
    def _score(self, setups: Records, positions: Records, scores: Floats) -> None:
        """Overwrite the scores of the moves that it considers, by their ids under `setups`."""


def live_positions(games: GameBatch) -> tuple[Integers, Records]:
    """The rows that have not ended, and a copy of their positions."""
    with lock_of(games):
        rows = (~games.ended).nonzero()[0]
        return rows, state_of(games).positions.take(rows)


def _put_first(scores: Floats, actions: Integers) -> None:
    """Where a tie or a line already begun has decided, lift the action just above the rest."""
    rows = (actions != GIVE_UP).nonzero()[0]
    chosen = rows, actions[rows]
    own = scores[chosen]
    scores[chosen] = -np.inf
    rivals = np.maximum(scores[rows].max(axis=1), NOT_CONSIDERED)
    lead = np.maximum(np.spacing(np.abs(rivals)), _LEAST_LEAD)
    just_above = np.where(rivals > NOT_CONSIDERED, rivals + lead, 0)
    scores[chosen] = np.where(own > rivals, own, just_above)


def picks_from_stock(agent: Agent) -> bool:
    """Whether it looks through the stock first, and then weighs every card that draws can reach."""
    return agent.play_terms.options.stock == "direct"


def considered_moves(agent: Agent, game: Game) -> dict[PackedMove, float]:
    """The moves that an agent weighs, with their scores. One that picks from the stock must have seen it."""
    games = batch_to_ask(game, agent.options | {"stock": "direct" if picks_from_stock(agent) else "draw"})
    scores = agent.scores(games)[0]
    state = state_of(games)
    actions = (scores > NOT_CONSIDERED).nonzero()[0].tolist()
    return {game_move(state.setups, state.positions, action): float(scores[action]) for action in actions}
