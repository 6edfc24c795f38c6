"""The search agent: it weighs the planner's best lines in reshuffles of the unseen cards."""

import math

import numpy as np

from solitaire_agents.players.compiled import CompiledAgent
from solitaire_agents.search.determinization import latin_reshuffles
from solitaire_agents.search.last_pass import LastPass
from solitaire_agents.search.planner import Line, PlannerAgent, TrainedValues
from solitaire_agents.search.selection import Playoff
from solitaire_agents.solver.solution import compile_solver
from solitaire_env import Game, Rules
from solitaire_env.engine import DRAW, Integers, PackedMove, Records, game_key
from solitaire_env.game import positions_of, whole_number

MAX_BUDGET = 10**8
DEFAULT_BUDGET = 12_000

# The work for each unit of the budget, in a decision that is wide open.
_NODES_WITH_FREE_PASSES, _NODES_LATE_IN_A_GAME, _PLAYOUTS_IN_A_FIRST_PASS = 12, 10, 0.06
_WIDE_OPEN = 0.2  # the variance of a game's outcome from which a decision gets all of that
# Nodes to find candidates. While the stock's cards turn up one by one, there are far more decisions.
_CANDIDATES_WITH_FREE_PASSES, _CANDIDATES_IN_A_FIRST_PASS = 0.36, 0.08
_SHARE_FOR_INNER_DECISION = 0.001
_TOLERANCE = 0.65  # of a race, at a budget of one
_MOST_CANDIDATES = 8
_CANDIDATE_RANGE = 0.6  # in logits, below the planner's choice
_LEAST_INNER_BUDGET, _MOST_INNER_BUDGET = 70, 600  # of each decision that is looked ahead to
_FEWEST_RESHUFFLES = 3
_WEIGHT_OF_FIRST_SIGHT = 0.5  # of the planner's own view of a line, beside each round's


class SearchAgent(PlannerAgent):
    """Its `values`, and its scores for the moves that it does not choose, are the planner's."""

    def __init__(
        self, rules: Rules, trained: TrainedValues, seed: int, budget: int | None, moves: str, guide: CompiledAgent
    ) -> None:
        super().__init__("search", rules, trained, None, moves)
        self._effort = DEFAULT_BUDGET if budget is None else whole_number("budget", budget, 1, MAX_BUDGET)
        self._seed, self._guide = seed, guide

    def fingerprint(self) -> bytes:
        return super().fingerprint() + repr((self._effort, self._seed)).encode()

    def warm_up(self) -> None:
        super().warm_up()
        compile_solver()
        Playoff(self._guide, positions_of(Game(self.rules)), np.random.default_rng(0)).wins([[DRAW]], 1)
        self.planner.look_ahead(positions_of(Game(self.rules)), np.zeros((0, 0), np.int64), 1, 1)

    def _decide(self, positions: Records) -> list[PackedMove]:
        planner, nodes = self.planner, self._effort * _NODES_LATE_IN_A_GAME
        unseen = planner.unseen_cards(positions)
        if len(unseen) <= 1 and (win := planner.win_from(positions, nodes)):  # nothing is hidden
            return win
        chance = np.random.default_rng([self._seed, int(game_key(self._setups, positions))])
        playoff = Playoff(self._guide, positions, chance)
        if not self.picks_from_stock and positions["talon_seen"][0] == positions["talon_size"][0]:
            return LastPass(planner, playoff, positions, nodes, chance).best_line()
        share = _CANDIDATES_WITH_FREE_PASSES if self.picks_from_stock else _CANDIDATES_IN_A_FIRST_PASS
        budget = max(round(self._effort * share), _LEAST_INNER_BUDGET)
        lines = planner.best_lines(positions, budget, _MOST_CANDIDATES, _CANDIDATE_RANGE)
        if len(lines) < 2 or not len(unseen):
            return lines[0].moves if lines else []
        openness = min(lines[0].chance * (1 - lines[0].chance) / _WIDE_OPEN, 1)
        if self.picks_from_stock:
            return self._best_of(lines, unseen, openness, chance).moves
        playouts = round(self._effort * _PLAYOUTS_IN_A_FIRST_PASS * openness)
        return playoff.race(lines, playouts, _TOLERANCE / math.sqrt(self._effort)).moves

    def _best_of(self, lines: list[Line], unseen: Integers, openness: float, chance: np.random.Generator) -> Line:
        """Successive halving. Each round looks twice as far ahead, and all its lines meet the same cards."""
        rounds, planner, most = (len(lines) - 1).bit_length(), self.planner, self._effort * _NODES_WITH_FREE_PASSES
        nodes = round(most * openness)
        inner_budget = min(max(round(most * _SHARE_FOR_INNER_DECISION), _LEAST_INNER_BUDGET), _MOST_INNER_BUDGET)
        totals = {index: _WEIGHT_OF_FIRST_SIGHT * line.chance for index, line in enumerate(lines)}
        for rounds_left in range(rounds, 0, -1):
            depth = 2 ** (rounds - rounds_left)
            affordable = nodes // (rounds_left * len(totals) * depth * inner_budget)
            count = min(affordable - affordable % len(unseen) or affordable, len(unseen) ** depth)
            count = count if affordable >= _FEWEST_RESHUFFLES else 0
            nodes -= count * len(totals) * depth * inner_budget
            for reshuffles in latin_reshuffles(unseen, count, chance):
                for index in totals:
                    totals[index] += (
                        planner.look_ahead(
                            lines[index].reached, reshuffles, depth, inner_budget
                        ).win_probabilities.sum()
                        / count
                    )
            ranked = sorted(totals.items(), key=lambda item: -item[1])
            totals = dict(ranked[: (len(ranked) + 1) // 2])
        return lines[next(iter(totals))]
