"""Agents that score each move with a kernel, and look no further."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from solitaire_agents.lines import is_in_repeated_pass
from solitaire_agents.players.built_in import BuiltInAgent, picks_from_stock
from solitaire_agents.players.entries import decide_rows, play_rows, score_rows
from solitaire_agents.terms import Terms
from solitaire_env import GameBatch, Rules
from solitaire_env.engine import BatchState, Floats, Integers, Records
from solitaire_env.game import lock_of, make_setup, options_of, share_rows, state_of
from solitaire_env.game.tally import count_steps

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
