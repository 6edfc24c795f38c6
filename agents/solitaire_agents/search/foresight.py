"""The lines that a planner weighs, and what becomes of them as unseen cards turn. `search` and the coach use it."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.maxims.narrowing import is_untouched
from solitaire_agents.search.lookahead import list_unseen, look_ahead, make_blind_move
from solitaire_agents.search.planner import MAX_PLANNER_BUDGET, PlannerAgent
from solitaire_agents.search.tree import NO_NODE, WIN
from solitaire_agents.solver.finding import WINNABLE
from solitaire_agents.solver.shortening import winning_moves
from solitaire_agents.solver.strategy import search
from solitaire_env.engine import DRAW, MAX_CARDS, NO_CARD, Integers, PackedMove, Records
from solitaire_env.game import game_holding, plain_moves, positions_of

_SOLVER_MEMORY = 64 * 10**6


class Line(NamedTuple):
    moves: list[PackedMove]
    reached: Records  # its blanked position
    chance: float  # as the planner sees it at first sight


class Outlook(NamedTuple):
    chances: NDArray[np.float64]  # for each reshuffle
    nodes: int


class Foresight:
    """Nothing that it gives rests on an unseen card. Positions are arrays of one record."""

    def __init__(self, agent: PlannerAgent) -> None:
        self._agent, self._setups, self.budget = agent, agent._setups, agent._budget
        self.is_calibrated = agent._trained.is_for_these_rules

    def unseen(self, positions: Records) -> Integers:
        cards = np.empty(MAX_CARDS, np.int64)
        return cards[: list_unseen(self._setups, positions, cards)]

    def lines(self, positions: Records, budget: int, most: int = 1, within: float = math.inf) -> list[Line]:
        """The planner's choice, and then the leaves that come closest to it, `within` so many logits."""
        if self._agent._is_looking(positions):
            return [Line([DRAW], self.after(positions, [DRAW]), math.nan)]
        with self._agent._searched(positions, min(budget, MAX_PLANNER_BUDGET)) as (planner, goal):
            if goal == NO_NODE:
                return []
            nodes = planner.tree.nodes[: planner.tree.counts["nodes"][0]]
            merits, ranked = nodes["value"] - nodes["cost"], [goal]
            if most > 1 and nodes["value"][goal] != WIN:
                rivals = (nodes["is_leaf"] & (merits > merits[goal] - within)).nonzero()[0]
                ranked += [node for node in rivals[np.argsort(-merits[rivals], kind="stable")].tolist() if node != goal]
            chance = self._agent._trained.chance
            return [Line(*self._agent._line(planner, positions, node), chance(merits[node])) for node in ranked[:most]]

    def after(self, positions: Records, moves: Sequence[PackedMove]) -> Records:
        """The blanked position after some moves, of which only the last may show a card."""
        reached = positions.copy()
        for move in moves:
            make_blind_move(self._setups, reached, move)
        return reached

    @staticmethod
    def is_about_to_turn(reached: Records) -> bool:
        """Whether the move that led to a blanked position shows a card."""
        return bool((reached["face_up"] >> NO_CARD).any() or reached["waste_size"][0] > reached["talon_seen"][0])

    def outlook(self, reached: Records, reshuffles: Integers, depth: int, budget: int) -> Outlook:
        """The chance after `depth` more decisions, each of this budget."""
        logits = np.empty(len(reshuffles))
        with self._agent._planner(budget) as planner:
            nodes = look_ahead(planner, reached, reshuffles, depth, logits)
        return Outlook(np.array(list(map(self._agent._trained.chance, logits.tolist()))), nodes)

    def win_from(self, positions: Records, nodes: int) -> list[PackedMove] | None:
        """The solver's win, which sees every card. So give it a reshuffle, or a position that hides none."""
        finding = search(self._setups, positions, nodes, math.inf, _SOLVER_MEMORY)
        if finding.verdict != WINNABLE:
            return None
        moves, maxims = winning_moves(self._setups, positions, finding.steps, math.inf), self._agent._maxims
        return (
            moves
            if not len(maxims) or is_untouched(maxims, self._setups, positions, np.array(moves, np.int64))
            else None
        )

    def opening_of_a_win(self, positions: Records, nodes: int, seed: int) -> list[PackedMove]:
        """The solver's win in one reshuffle, up to the first card that it turns. Empty if it finds none."""
        game, opening = game_holding(self._agent.rules, positions, None).resample(seed), []
        sample, unseen = positions_of(game), len(self.unseen(positions))
        for move in self.win_from(sample, nodes) or []:
            opening.append(move)
            for plain in plain_moves(move):
                game.play(plain)
            if len(self.unseen(sample)) < unseen:
                break
        return opening


def latin_reshuffles(unseen: Integers, count: int, chance: np.random.Generator) -> Iterator[Integers]:
    """Orders of the unseen cards, in Latin squares: each card comes as often in each place.

    A square at a time also keeps each compiled call short, as none hears Ctrl-C.
    """
    size = len(unseen)
    for done in range(0, count, max(size, 1)):
        shifts = chance.permutation(max(size, 1))[: count - done, np.newaxis] + chance.permutation(size)
        yield chance.permutation(unseen)[shifts % max(size, 1)]
