"""The search agent: it weighs the planner's best lines by what the planner makes of the cards that may turn."""

import numpy as np

from solitaire_agents.players.compiled import CompiledAgent
from solitaire_agents.search.foresight import Foresight, Line, latin_reshuffles
from solitaire_agents.search.last_pass import LastPass
from solitaire_agents.search.planner import PlannerAgent, TrainedValues
from solitaire_agents.solver.solution import compile_solver
from solitaire_env import Game, Rules
from solitaire_env.engine import Integers, PackedMove, Records, game_key
from solitaire_env.game import positions_of, whole_number

MAX_BUDGET = 10**8
DEFAULT_BUDGET = 8000

# Positions to value, for each unit of the budget, in a decision that is wide open. While the stock's cards turn up one
# by one there are far more decisions, and each matters less.
_NODES_WITH_FREE_PASSES, _NODES_IN_A_FIRST_PASS, _NODES_IN_A_LAST_PASS = 12, 4, 10
_WIDE_OPEN = 0.2  # the variance of a game's outcome from which a decision gets all of that
_SHARE_FOR_CANDIDATES, _SHARE_FOR_INNER_DECISION = 0.03, 0.001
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
        LastPass(Foresight(self), self._guide, positions_of(Game(self.rules)), 1, np.random.default_rng(0)).warm_up()
        Foresight(self).outlook(positions_of(Game(self.rules)), np.zeros((0, 0), np.int64), 1, 1)

    @property
    def _nodes(self) -> int:
        return self._effort * (_NODES_WITH_FREE_PASSES if self.picks_from_stock else _NODES_IN_A_FIRST_PASS)

    def _decide(self, positions: Records) -> list[PackedMove]:
        foresight, late_nodes = Foresight(self), self._effort * _NODES_IN_A_LAST_PASS
        unseen = foresight.unseen(positions)
        if len(unseen) <= 1 and (win := foresight.win_from(positions, late_nodes)):  # nothing is hidden
            return win
        chance = np.random.default_rng([self._seed, int(game_key(self._setups, positions))])
        if not self.picks_from_stock and positions["talon_seen"][0] == positions["talon_size"][0]:
            return LastPass(foresight, self._guide, positions, late_nodes, chance).best_line()
        budget = max(round(self._nodes * _SHARE_FOR_CANDIDATES), _LEAST_INNER_BUDGET)
        lines = foresight.lines(positions, budget, _MOST_CANDIDATES, _CANDIDATE_RANGE)
        if len(lines) > 1 and len(unseen):
            return self._best_of(lines, unseen, chance).moves
        return lines[0].moves if lines else []

    def _best_of(self, lines: list[Line], unseen: Integers, chance: np.random.Generator) -> Line:
        """Successive halving. Each round looks twice as far ahead, and all its lines meet the same cards."""
        rounds, likely, foresight = (len(lines) - 1).bit_length(), lines[0].chance, Foresight(self)
        nodes = round(self._nodes * min(likely * (1 - likely) / _WIDE_OPEN, 1))
        inner_budget = min(max(round(self._nodes * _SHARE_FOR_INNER_DECISION), _LEAST_INNER_BUDGET), _MOST_INNER_BUDGET)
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
                        foresight.outlook(lines[index].reached, reshuffles, depth, inner_budget).chances.sum() / count
                    )
            ranked = sorted(totals.items(), key=lambda item: -item[1])
            totals = dict(ranked[: (len(ranked) + 1) // 2])
        return lines[next(iter(totals))]
