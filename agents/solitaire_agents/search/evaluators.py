"""Evaluators say how lines turn out in reshuffles of the unseen cards. All lines meet the same reshuffles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.lines import padded
from solitaire_agents.players.built_in import CompiledAgent
from solitaire_agents.search.planner import Line, Planner
from solitaire_agents.search.playouts import latin_reshuffles, play_lines_out
from solitaire_env.engine import Integers, Records

_RESHUFFLES_IN_A_CALL = 200  # compiled code does not hear Ctrl-C


class Evaluator(Protocol):
    def evaluate(self, lines: Sequence[Line], reshuffles: int) -> NDArray[np.float64]:
        """Shape (reshuffles, lines): the chance of winning after each line, in each of so many new reshuffles."""


@dataclass(frozen=True, eq=False)
class PlayoutEvaluator(Evaluator):
    """A policy plays each line on to the end of the game, so every chance is 1 or 0."""

    policy: CompiledAgent
    positions: Records  # where the lines begin
    rng: np.random.Generator

    def evaluate(self, lines: Sequence[Line], reshuffles: int) -> NDArray[np.float64]:
        moves = padded([line.moves for line in lines])
        wins = np.zeros((reshuffles, len(lines)))
        for start in range(0, reshuffles, _RESHUFFLES_IN_A_CALL):
            seed = np.uint64(self.rng.integers(2**63))
            rows = wins[start : start + _RESHUFFLES_IN_A_CALL]
            play_lines_out(self.policy.players, self.policy.setups, self.positions, moves, seed, rows)
        return wins


@dataclass(frozen=True, eq=False)
class LookaheadEvaluator(Evaluator):
    """A small planner plays each line on for a few decisions, and the value network judges where it has got to."""

    planner: Planner
    unseen: Integers  # the cards to reshuffle
    rng: np.random.Generator
    budget: int  # of each decision
    depth: int = 1  # the decisions

    @property
    def nodes_per_reshuffle(self) -> int:
        """About what one line costs."""
        return self.depth * self.budget

    def evaluate(self, lines: Sequence[Line], reshuffles: int) -> NDArray[np.float64]:
        blocks = []
        for orders in latin_reshuffles(self.unseen, reshuffles, self.rng):
            estimates = [self.planner.look_ahead(line.afterstate, orders, self.depth, self.budget) for line in lines]
            blocks.append(np.column_stack([each.win_probabilities for each in estimates]))
        return np.concatenate(blocks)
