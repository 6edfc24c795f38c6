"""The project's own agents, which decide in compiled code, and those of them that look one move ahead."""

import dataclasses
import functools
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from solitaire_agents.agent import NOT_CONSIDERED, Agent, batch_to_ask
from solitaire_agents.lines import actions_towards, is_in_repeated_pass
from solitaire_agents.maxims.narrowing import NO_MAXIMS
from solitaire_agents.players.entries import decide_rows, play_rows, score_rows
from solitaire_agents.terms import Terms
from solitaire_env import Game, GameBatch, Rules
from solitaire_env.engine import GIVE_UP, BatchState, Floats, Integers, PackedMove, Records, game_move
from solitaire_env.game import lock_of, make_setup, options_of, share_rows, state_of
from solitaire_env.game.tally import count_steps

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


_GAMES_IN_A_SLICE = 256  # compiled code does not hear Ctrl-C


class CompiledAgent(BuiltInAgent, trusted=True):
    """`players` holds one record, whose type says which kernel scores. `setups` lists the moves that it scores."""

    may_look_ahead = False

    def __init__(self, name: str, rules: Rules, moves: str, stock: str, players: Records, seed: int) -> None:
        super().__init__(name, rules, moves, stock)
        self.players = players
        self.setups = make_setup(rules, moves, stock=stock)
        self._seed = np.uint64(seed)

    def play(self, games: GameBatch) -> None:
        """The same games as `act` and `step` give, without a return to Python at each move."""
        self._check_fit(games)
        if options_of(games).forced_moves == "skip" or options_of(games).actions == "cards":
            super().play(games)
            return
        with lock_of(games):
            state = state_of(games)
            planned = self._planned_moves(state.positions)
            steps_before = state.episodes["steps"].sum()
            share_rows(options_of(games).num_threads, len(games), self._play_in_slices, state, planned)
            count_steps(int(state.episodes["steps"].sum() - steps_before), self.rules, options_of(games))

    def identity(self) -> bytes:
        return self.players.tobytes() + self._seed.tobytes() + self.setups.tobytes() + self.maxims.tobytes()

    def warm_up(self) -> None:
        no_games = state_of(GameBatch(self.rules, []))
        self._play_slice(no_games, np.empty(0, np.int64), 0, 0)

    def _planned_moves(self, positions: Records) -> Integers:
        """The move that is due in each game, or UNDECIDED where compiled code can decide for itself."""
        planned = self._memory.recall(positions)
        if picks_from_stock(self):
            rows = np.flatnonzero(is_in_repeated_pass(positions, self.rules))
            if len(rows):
                planned[rows] = self._memory.next_moves(positions.take(rows), self._find_lines)
        return planned

    def _play_in_slices(self, state: BatchState, planned: Integers, start: int, stop: int) -> None:
        for first in range(start, stop, _GAMES_IN_A_SLICE):
            self._play_slice(state, planned, first, min(first + _GAMES_IN_A_SLICE, stop))

    def _play_slice(self, state: BatchState, planned: Integers, start: int, stop: int) -> None:
        play_rows(self.players, self.maxims, self.setups, self._seed, state, planned, start, stop)

    def _find_lines(self, positions: Records, threads: int = 1) -> Integers:
        moves = np.empty(len(positions), np.int64)
        share_rows(
            threads, len(moves), decide_rows, self.players, self.maxims, self.setups, self._seed, positions, moves
        )
        return moves.reshape(-1, 1)

    def _score(self, setups: Records, positions: Records, scores: Floats) -> None:
        score_rows(self.players, self.maxims, self.setups, setups, positions, scores)


class BaselineAgent(CompiledAgent, trusted=True):
    """Random and greedy play, which remember nothing."""

    def _terms_with(self, named: Mapping[str, Any]) -> Terms:
        return dataclasses.replace(Terms.of(named, is_final=True), makes_draws=True)
