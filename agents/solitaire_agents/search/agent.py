"""The search agent: it weighs the planner's best lines by what the planner makes of the cards that may turn."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from solitaire_agents.search.lookahead import list_unseen, look_ahead, plan_position
from solitaire_agents.search.planner import MAX_PLANNER_BUDGET, PlannerAgent, TrainedValues
from solitaire_agents.search.tree import NO_NODE, WIN
from solitaire_agents.solver.finding import WINNABLE
from solitaire_agents.solver.shortening import winning_moves
from solitaire_agents.solver.solution import compile_solver
from solitaire_agents.solver.strategy import search
from solitaire_env import Game, Rules
from solitaire_env.engine import MAX_CARDS, Integers, PackedMove, Records, game_key
from solitaire_env.game import positions_of, whole_number

MAX_BUDGET = 10**8
DEFAULT_BUDGET = 8000

# Positions to value, for each unit of the budget, in a decision that is wide open. A game in which the stock's cards
# turn up one by one has far more decisions.
_NODES_WITH_FREE_PASSES, _NODES_WITH_LIMITED_PASSES = 12, 8
_WIDE_OPEN = 0.2  # the variance of a game's outcome from which a decision gets all of that
_SHARE_FOR_CANDIDATES, _SHARE_FOR_INNER_DECISION = 0.03, 0.001
_MOST_CANDIDATES = 8
_CANDIDATE_RANGE = 0.6  # in logits, below the planner's choice
_LEAST_INNER_BUDGET, _MOST_INNER_BUDGET = 70, 600  # of each decision that is looked ahead to
_FEWEST_RESHUFFLES = 3
_WEIGHT_OF_FIRST_SIGHT = 0.5  # of the planner's own view of a line, beside each round's
_SOLVER_MEMORY = 64 * 10**6


class _Candidate(NamedTuple):
    line: list[PackedMove]
    reached: Records  # its blanked position
    chance: float  # as the planner sees it


class SearchAgent(PlannerAgent):
    """Its `values`, and its scores for the moves that it does not choose, are the planner's."""

    def __init__(self, rules: Rules, trained: TrainedValues, seed: int, budget: int | None, moves: str) -> None:
        super().__init__("search", rules, trained, None, moves)
        budget = DEFAULT_BUDGET if budget is None else whole_number("budget", budget, 1, MAX_BUDGET)
        self._nodes = budget * (_NODES_WITH_FREE_PASSES if self.picks_from_stock else _NODES_WITH_LIMITED_PASSES)
        self._seed = seed

    def fingerprint(self) -> bytes:
        return super().fingerprint() + repr((self._nodes, self._seed)).encode()

    def warm_up(self) -> None:
        super().warm_up()
        compile_solver()
        with self._planner(1) as planner:
            look_ahead(planner, positions_of(Game(self.rules)), np.zeros((1, 1), np.int64), 0)

    def _decide(self, positions: Records) -> list[PackedMove]:
        unseen = np.empty(MAX_CARDS, np.int64)
        unseen = unseen[: list_unseen(self._setups, positions, unseen)]
        if len(unseen) <= 1:  # and so nothing is hidden
            finding = search(self._setups, positions, self._nodes, math.inf, _SOLVER_MEMORY)
            if finding.verdict == WINNABLE:
                return winning_moves(self._setups, positions, finding.steps, math.inf)
        candidates = self._candidates(positions, round(self._nodes * _SHARE_FOR_CANDIDATES))
        if len(candidates) > 1 and len(unseen):
            chance = np.random.default_rng([self._seed, int(game_key(self._setups, positions))])
            return self._best_of(candidates, unseen, chance).line
        return candidates[0].line if candidates else []

    def _candidates(self, positions: Records, budget: int) -> list[_Candidate]:
        """The planner's choice, and then the leaves that come closest to it."""
        with self._planner(min(max(budget, _LEAST_INNER_BUDGET), MAX_PLANNER_BUDGET)) as planner:
            goal = plan_position(planner, positions)
            if goal == NO_NODE:
                return []
            nodes = planner.tree.nodes[: planner.tree.counts["nodes"][0]]
            merits = nodes["value"] - nodes["cost"]
            rivals = (nodes["is_leaf"] & (merits > merits[goal] - _CANDIDATE_RANGE)).nonzero()[0]
            ranked = dict.fromkeys([goal, *rivals[np.argsort(-merits[rivals], kind="stable")].tolist()])
            return [
                _Candidate(*self._line(planner, positions, node), 1 / (1 + math.exp(-merits[node])))
                for node in itertools.islice(ranked, 1 if nodes["value"][goal] == WIN else _MOST_CANDIDATES)
            ]

    def _best_of(self, candidates: list[_Candidate], unseen: Integers, chance: np.random.Generator) -> _Candidate:
        """Successive halving. Each round looks twice as far ahead, and all its candidates meet the same cards."""
        rounds, likely = (len(candidates) - 1).bit_length(), candidates[0].chance
        nodes = round(self._nodes * min(likely * (1 - likely) / _WIDE_OPEN, 1))
        inner_budget = min(max(round(self._nodes * _SHARE_FOR_INNER_DECISION), _LEAST_INNER_BUDGET), _MOST_INNER_BUDGET)
        totals = {index: _WEIGHT_OF_FIRST_SIGHT * candidate.chance for index, candidate in enumerate(candidates)}
        for rounds_left in range(rounds, 0, -1):
            depth = 2 ** (rounds - rounds_left)
            affordable = nodes // (rounds_left * len(totals) * depth * inner_budget)
            count = min(affordable - affordable % len(unseen) or affordable, len(unseen) ** depth)
            count = count if affordable >= _FEWEST_RESHUFFLES else 0
            nodes -= count * len(totals) * depth * inner_budget
            for reshuffles in _reshuffles(unseen, count, chance):
                with self._planner(inner_budget) as planner:
                    for index in totals:
                        outlook = look_ahead(planner, candidates[index].reached, reshuffles, depth)
                        totals[index] += outlook * len(reshuffles) / count
            ranked = sorted(totals.items(), key=lambda item: -item[1])
            totals = dict(ranked[: (len(ranked) + 1) // 2])
        return candidates[next(iter(totals))]


def _reshuffles(unseen: Integers, count: int, chance: np.random.Generator) -> Iterator[Integers]:
    """Orders of the unseen cards, in Latin squares: each card comes as often in each place.

    A square at a time also keeps each compiled call short, as none hears Ctrl-C.
    """
    size = len(unseen)
    for done in range(0, count, size):
        shifts = chance.permutation(size)[: count - done, np.newaxis] + chance.permutation(size)
        yield chance.permutation(unseen)[shifts % size]
