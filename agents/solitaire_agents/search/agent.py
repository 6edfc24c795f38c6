"""The search agent: it weighs the planner's best lines by what the planner makes of the cards that may turn."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from solitaire_agents.search.lookahead import list_unseen, look_ahead, plan_position
from solitaire_agents.search.planner import MAX_PLANNER_BUDGET, PlannerAgent, TrainedValues
from solitaire_agents.search.tree import NO_NODE, WIN
from solitaire_env import Game, Rules
from solitaire_env.engine import MAX_CARDS, Integers, PackedMove, Records, game_key
from solitaire_env.game import positions_of, whole_number

MAX_BUDGET = 10**8
DEFAULT_BUDGET = 8000

S = {"root": 0.1, "inner": 100, "candidates": 8, "spread": 0.7, "prior": 0.3, "grow": 1, "first": 1, "scale": 100}
_NODES_IN_A_SLICE = 50_000  # compiled code does not hear Ctrl-C


class _Candidate(NamedTuple):
    line: list[PackedMove]
    reached: Records  # blanked
    chance: float  # as the network sees it


class SearchAgent(PlannerAgent):
    """Its `values` and the scores of the moves that it does not choose are the planner's."""

    def __init__(self, rules: Rules, trained: TrainedValues, seed: int, budget: int | None, moves: str) -> None:
        super().__init__("search", rules, trained, None, moves)
        budget = DEFAULT_BUDGET if budget is None else whole_number("budget", budget, 1, MAX_BUDGET)
        # A budget costs about the same time for a game in every variant, however many decisions that has.
        unseen = rules.cards - rules.columns - (0 if self.picks_from_stock else -rules.stock_size) - rules.stock_size
        self._nodes, self._seed = max(budget * S["scale"] // max(unseen, 20), 1), seed

    def fingerprint(self) -> bytes:
        return super().fingerprint() + repr((self._nodes, self._seed)).encode()

    def warm_up(self) -> None:
        super().warm_up()
        with self._planner(1) as planner:
            look_ahead(planner, positions_of(Game(self.rules)), np.zeros((1, 1), np.int64), 0)

    def _decide(self, positions: Records) -> list[PackedMove]:
        unseen = np.empty(MAX_CARDS, np.int64)
        unseen = unseen[: list_unseen(self._setups, positions, unseen)]
        candidates = self._candidates(positions, self._nodes if len(unseen) == 0 else int(self._nodes * S["root"]))
        if len(candidates) > 1 and len(unseen):
            chance = np.random.default_rng([self._seed, game_key(self._setups, positions)])
            return self._best_of(candidates, unseen, chance).line
        return candidates[0].line if candidates else []

    def _candidates(self, positions: Records, budget: int) -> list[_Candidate]:
        """The planner's choice, and the leaves that come closest to it."""
        with self._planner(min(max(budget, 1), MAX_PLANNER_BUDGET)) as planner:
            goal = plan_position(planner, positions)
            if goal == NO_NODE:
                return []
            nodes = planner.tree.nodes[: planner.tree.counts["nodes"][0]]
            merits = nodes["value"] - nodes["cost"]
            rivals = (nodes["is_leaf"] & (merits > merits[goal] - S["spread"])).nonzero()[0]
            ranked = dict.fromkeys([goal, *rivals[np.argsort(-merits[rivals], kind="stable")].tolist()])
            chosen = list(ranked)[: 1 if nodes["value"][goal] == WIN else S["candidates"]]
            return [
                _Candidate(*self._line(planner, positions, node), 1 / (1 + math.exp(-nodes["value"][node])))
                for node in chosen
            ]

    def _best_of(self, candidates: list[_Candidate], unseen: Integers, chance: np.random.Generator) -> _Candidate:
        """Successive halving. Each round looks further ahead, and all candidates meet the same cards."""
        rounds = (len(candidates) - 1).bit_length()
        totals = {index: S["prior"] * candidate.chance for index, candidate in enumerate(candidates)}
        for lap in range(rounds):
            depth = S["first"] + lap * S["grow"]
            count = self._nodes // (rounds * len(totals) * depth * S["inner"])
            if count < min(len(unseen), 4):
                totals = dict(list(totals.items())[: (len(totals) + 1) // 2])
                continue
            count = count - count % len(unseen) if count > len(unseen) else count
            count = min(count, len(unseen) ** depth)
            for reshuffles in _reshuffles(unseen, count, depth * S["inner"], chance):
                with self._planner(S["inner"]) as planner:
                    for index in totals:
                        totals[index] += (
                            look_ahead(planner, candidates[index].reached, reshuffles, depth) * len(reshuffles) / count
                        )
            ranked = sorted(totals.items(), key=lambda item: -item[1])
            totals = dict(ranked[: (len(ranked) + 1) // 2])
        return candidates[next(iter(totals))]


def _reshuffles(unseen: Integers, count: int, nodes_for_each: int, chance: np.random.Generator) -> Iterator[Integers]:
    """Orders of the unseen cards, a few at a time. They are Latin squares: each card comes as often in each place."""
    size = len(unseen)
    for done in range(0, count, size):
        shifts = chance.permutation(size)[: count - done, np.newaxis] + chance.permutation(size)
        square = chance.permutation(unseen)[shifts % size]
        yield from np.array_split(square, min(len(square) * nodes_for_each // _NODES_IN_A_SLICE + 1, len(square)))
