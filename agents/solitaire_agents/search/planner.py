"""The planner: a value network, and a search up to the next unseen card."""

import contextlib
import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.lines import actions_towards, padded
from solitaire_agents.maxims.narrowing import NO_MAXIMS, is_untouched
from solitaire_agents.networks.nnue.network import value_network_from
from solitaire_agents.networks.weights import Arrays
from solitaire_agents.players.built_in import BuiltInAgent
from solitaire_agents.players.heuristic_weights import best_stock_option
from solitaire_agents.search.entries import Workspace, line_to, list_unseen, look_ahead, make_blind_move, plan_position
from solitaire_agents.search.tree import LOSS, MOST_LOGIT, NO_NODE, PLANNING, WIN, new_tree
from solitaire_agents.solver.finding import WINNABLE
from solitaire_agents.solver.shortening import winning_moves
from solitaire_agents.solver.strategy import search
from solitaire_env import Game, GameBatch, Rules
from solitaire_env.engine import (
    DRAW,
    ENDING_NAMES,
    MAX_CARDS,
    MAX_MOVES,
    NO_CARD,
    NO_MOVES,
    POSITION,
    Floats,
    Integers,
    PackedMove,
    Records,
    look_through_game_stock,
)
from solitaire_env.game import (
    game_holding,
    make_setup,
    options_of,
    packed_moves,
    plain_moves,
    positions_of,
    state_of,
    whole_number,
)

MAX_PLANNER_BUDGET = 200_000  # a search is one compiled call, which does not hear Ctrl-C
_LEAST_PATIENCE, _MOST_NODES = 200, 400_000
_STOCK_SAMPLES = 8


class TrainedValues(NamedTuple):
    """A value network, with what was settled when it was trained."""

    networks: Records
    budget: int  # the planner's default
    slope: float = 1.0  # Platt scaling: the chance of winning is the sigmoid of `slope * logit + offset`
    offset: float = 0.0
    is_for_these_rules: bool = True

    @classmethod
    def read(cls, description: Mapping[str, Any], arrays: Arrays) -> "TrainedValues":
        slope, offset = description.get("calibration", (1, 0))
        return cls(value_network_from(arrays), _checked_budget(description["budget"]), float(slope), float(offset))

    def chance(self, logit: float) -> float:
        return float(logit > 0) if abs(logit) > MOST_LOGIT else 1 / (1 + math.exp(-self.slope * logit - self.offset))


def _checked_budget(budget: Any) -> int:
    return whole_number("budget", budget, 1, MAX_PLANNER_BUDGET)


def planning_for(rules: Rules, budget: int, patience: int | None = None) -> Records:
    """`PLANNING` says what each setting means. They were chosen on training deals."""
    plannings = np.zeros(1, PLANNING)
    plannings["budget"], plannings["patience"] = budget, patience or min(4 * budget + _LEAST_PATIENCE, _MOST_NODES)
    plannings["margin"], plannings["leaf_bonus"] = 2.0, 0.7
    plannings["step_cost"], plannings["leaf_cost"] = (0.02, 0.5) if rules.passes else (0.03, 1.0)
    plannings["return_cost"] = 0.1
    plannings["progress_bonus"] = 0.02 if rules.passes else 0
    return plannings


class PlannerAgent(BuiltInAgent):
    """`budget` is the number of positions that it values for one decision."""

    def __init__(self, name: str, rules: Rules, trained: TrainedValues, budget: int | None, moves: str) -> None:
        super().__init__(name, rules, moves, best_stock_option(rules))
        self._trained, self._setups = trained, make_setup(rules, moves)
        self._budget = trained.budget if budget is None else _checked_budget(budget)
        self._spare_planners: dict[int, list[Workspace]] = {}

    def values(self, games: GameBatch) -> NDArray[np.float64]:
        """Each game's chance of being won, on what has been seen. A game that has ended has 1 or 0."""
        self._check_variant(games)
        if not self._trained.is_for_these_rules:
            warnings.warn(
                "These chances are those of another variant's network, so they are not calibrated. "
                f"Train one: solitaire train {self.rules.name} --learner value --out DIR",
                stacklevel=2,
            )
        values = games.won.astype(np.float64)
        rows = (~games.ended | (games.endings == ENDING_NAMES[NO_MOVES])).nonzero()[0]  # a wider mask may have a move
        values[rows] = _for_each(state_of(games).positions.take(rows), self._value, options_of(games).num_threads)
        return values

    @property
    def planner(self) -> "Planner":
        return Planner(self)

    def fingerprint(self) -> bytes:
        return self._trained.networks.tobytes() + self._maxims.tobytes() + repr(self._budget).encode()

    def warm_up(self) -> None:
        with self._planner(1) as planner:
            positions = positions_of(Game(self.rules))
            self._line(planner, positions, max(plan_position(planner, positions), 0))
        self._memory.next_moves(positions_of(Game(self.rules)), lambda _: padded([[DRAW]]))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_spare_planners": {}}

    @contextlib.contextmanager
    def _planner(self, budget: int) -> Iterator[Workspace]:
        """The memory for a search, which no other thread is using."""
        spare = self._spare_planners.setdefault(budget, [])
        try:
            planner = spare.pop()
        except IndexError:
            plannings = planning_for(self.rules, budget)
            planner = Workspace(
                self._trained.networks, self._setups, plannings, new_tree(int(plannings["patience"][0]))
            )
        yield planner._replace(tree=planner.tree._replace(maxims=self._maxims)) if len(self._maxims) else planner
        spare.append(planner)

    @contextlib.contextmanager
    def _searched(self, positions: Records, budget: int) -> Iterator[tuple[Workspace, int]]:
        """A finished search and its goal. It breaks its maxims only where it finds no way on with them."""
        with self._planner(budget) as planner:
            goal = plan_position(planner, positions)
            if goal == NO_NODE and len(self._maxims):
                planner = planner._replace(tree=planner.tree._replace(maxims=NO_MAXIMS))
                goal = plan_position(planner, positions)
            yield planner, goal

    def _is_looking(self, positions: Records) -> bool:
        return self.picks_from_stock and bool(positions["talon_seen"][0] < positions["talon_size"][0])

    def _find_lines(self, positions: Records, threads: int = 1) -> Integers:
        return padded(_for_each(positions, lambda one: [DRAW] if self._is_looking(one) else self._decide(one), threads))

    def _decide(self, positions: Records) -> list[PackedMove]:
        with self._searched(positions, self._budget) as (planner, goal):
            return [] if goal == NO_NODE else self._line(planner, positions, goal)[0]

    @staticmethod
    def _line(planner: Workspace, positions: Records, goal: int) -> tuple[list[PackedMove], Records]:
        """The moves to a node of the last search, and its blanked position."""
        moves, reached = np.empty(MAX_MOVES, np.int64), np.empty(1, POSITION)
        return moves[: line_to(planner, positions, goal, moves, reached)].tolist(), reached

    def _value(self, positions: Records) -> float:
        if self._is_looking(positions):
            samples = GameBatch.of([game_holding(self.rules, positions, None)] * _STOCK_SAMPLES).resample()
            stocks = state_of(samples).positions
            for sample in stocks[:, np.newaxis]:
                look_through_game_stock(self._setups, sample)
            return float(np.mean(_for_each(stocks, self._planned_chance, 1)))
        return self._planned_chance(positions)

    def _planned_chance(self, positions: Records) -> float:
        with self._searched(positions, self._budget) as (planner, goal):
            return self._trained.chance(LOSS if goal == NO_NODE else float(planner.tree.nodes["value"][goal]))

    def _score(self, setups: Records, positions: Records, scores: Floats) -> None:
        """A move's score is the chance of winning after it."""
        for one, row in zip(positions[:, np.newaxis], scores, strict=True):
            if not self._is_looking(one):
                moves = packed_moves(
                    game_holding(self.rules, one, None), self._made_for["moves"], self._made_for["stock"]
                )
                actions = np.empty(len(moves), np.int64)
                actions_towards(setups, one.repeat(len(moves)), np.array(moves, np.int64), actions)
                np.maximum.at(row, actions, [self._value_after(one, move) for move in moves])

    def _value_after(self, positions: Records, move: PackedMove) -> float:
        after = positions.copy()
        make_blind_move(self._setups, after, move)
        return self._planned_chance(after)


_SOLVER_MEMORY = 64 * 10**6


class Line(NamedTuple):
    moves: list[PackedMove]
    reached: Records  # its blanked position
    chance: float  # as the planner sees it at first sight


class Estimates(NamedTuple):
    win_probabilities: NDArray[np.float64]  # for each reshuffle
    nodes: int


class Planner:
    """Nothing that it gives rests on an unseen card. Positions are arrays of one record."""

    def __init__(self, agent: PlannerAgent) -> None:
        self._agent, self._setups, self.budget = agent, agent._setups, agent._budget
        self.is_calibrated = agent._trained.is_for_these_rules

    def unseen_cards(self, positions: Records) -> Integers:
        cards = np.empty(MAX_CARDS, np.int64)
        return cards[: list_unseen(self._setups, positions, cards)]

    def best_lines(self, positions: Records, budget: int, most: int = 1, within: float = math.inf) -> list[Line]:
        """The planner's choice, and then the leaves that come closest to it, `within` so many logits."""
        if self._agent._is_looking(positions):
            return [Line([DRAW], self.afterstate(positions, [DRAW]), math.nan)]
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

    def afterstate(self, positions: Records, moves: Sequence[PackedMove]) -> Records:
        """The blanked position after some moves, of which only the last may show a card."""
        reached = positions.copy()
        for move in moves:
            make_blind_move(self._setups, reached, move)
        return reached

    @staticmethod
    def is_about_to_turn(reached: Records) -> bool:
        """Whether the move that led to a blanked position shows a card."""
        return bool((reached["face_up"] >> NO_CARD).any() or reached["waste_size"][0] > reached["talon_seen"][0])

    def look_ahead(self, reached: Records, reshuffles: Integers, depth: int, budget: int) -> Estimates:
        """The chance after `depth` more decisions, each of this budget."""
        logits = np.empty(len(reshuffles))
        with self._agent._planner(budget) as planner:
            nodes = look_ahead(planner, reached, reshuffles, depth, logits)
        return Estimates(np.array(list(map(self._agent._trained.chance, logits.tolist()))), nodes)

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
        sample, unseen = positions_of(game), len(self.unseen_cards(positions))
        for move in self.win_from(sample, nodes) or []:
            opening.append(move)
            for plain in plain_moves(move):
                game.play(plain)
            if len(self.unseen_cards(sample)) < unseen:
                break
        return opening


def _for_each(positions: Records, work: Callable[[Records], Any], threads: int) -> list[Any]:
    """Call `work` with an array of one position, for each."""
    each = positions[:, np.newaxis]
    if threads == 1:
        return list(map(work, each))
    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(work, each))
    finally:
        pool.shutdown(cancel_futures=True)
