"""The planner: a value network, and a best-first search up to the next unseen card."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.maxims.narrowing import NO_MAXIMS
from solitaire_agents.search.afterstates import blank_unseen, take_blind_step
from solitaire_agents.search.best_first import plan, position_of, principal_variation
from solitaire_agents.search.config import MAX_PLANNER_BUDGET, TrainedValues, planning_for
from solitaire_agents.search.playouts import reveal
from solitaire_agents.search.tree import LOSS, NO_NODE, WIN, Tree, is_certain, new_tree
from solitaire_agents.solver.steps import lowest_card_home
from solitaire_env import Rules
from solitaire_env.engine import (
    DRAW,
    MAX_CARDS,
    MAX_MOVES,
    NO_CARD,
    POSITION,
    Integers,
    MoveList,
    PackedMove,
    Position,
    Records,
    RulesRecord,
    append,
    count_unseen,
    is_won,
    new_move_list,
    new_pack,
    new_position,
    play,
    sort_unseen,
)
from solitaire_env.engine.lowlevel import copy_record, entry, kernel


class Workspace(NamedTuple):
    """All that a search needs. Each array but the tree's holds one record."""

    networks: Records
    setups: Records
    plannings: Records
    tree: Tree


@kernel
def _plan(workspace: Workspace, position: Position) -> int:
    return plan(workspace.networks[0], position, workspace.setups[0], workspace.plannings[0], workspace.tree)


@entry
def plan_position(workspace: Workspace, positions: Records) -> int:
    """Search from one position, and return the node to play for. The tree keeps the rest."""
    return _plan(workspace, positions[0])


@entry
def line_to(workspace: Workspace, positions: Records, goal: int, out: Integers, afterstate: Records) -> int:
    """Fill `out` with the moves to a node of the last search, and `afterstate` with its position. Count them."""
    setup = workspace.setups[0]
    line = new_move_list()
    principal_variation(positions[0], setup, workspace.tree, goal, line)
    position_of(workspace.tree, goal, setup, afterstate[0])
    if line.count == 0:  # only runs are left
        _send_runs_home(positions[0], setup.rules, line)
    for index in range(line.count):
        out[index] = line.items[index]
    return int(line.count)


@kernel
def _send_runs_home(start: Position, rules: RulesRecord, line: MoveList) -> None:
    position = new_position()
    copy_record(start, position)
    while not is_won(position, rules):
        move = lowest_card_home(position)
        append(line, move)
        play(position, rules, move)


@entry
def make_blind_move(setups: Records, positions: Records, move: PackedMove) -> None:
    """Blank the unseen cards, and make the move."""
    blank_unseen(positions[0], setups[0].rules)
    take_blind_step(positions[0], setups[0].rules, move)


@entry
def list_unseen(setups: Records, positions: Records, out: Integers) -> int:
    """Fill `out` with the unseen cards in ascending order, and count them."""
    pack = new_pack()
    count_unseen(positions[0], setups[0].rules, pack)
    count = sort_unseen(pack)
    for index in range(count):
        out[index] = pack.cards[index]
    return count


@entry
def look_ahead(
    workspace: Workspace, positions: Records, reshuffles: Integers, depth: int, logits: NDArray[np.float64]
) -> int:
    """For each reshuffle, the value `depth` decisions after a blanked position. Return the positions valued."""
    setup = workspace.setups[0]
    tree = workspace.tree
    position = new_position()
    nodes = 0
    for row in range(len(reshuffles)):
        copy_record(positions[0], position)
        turned = 0
        for _ in range(depth):
            turned = reveal(position, setup.rules, reshuffles[row], turned)
            goal = _plan(workspace, position)
            logits[row] = LOSS if goal == NO_NODE else tree.nodes[goal].value
            nodes += tree.counts[0].nodes
            if is_certain(logits[row]):
                break
            position_of(tree, goal, setup, position)
    return nodes


class Line(NamedTuple):
    """Some moves, of which only the last may show a card."""

    moves: list[PackedMove]
    afterstate: Records  # the position that they lead to, with its unseen cards blanked
    win_probability: float = math.nan  # the planner's own estimate, if it has one


class Estimates(NamedTuple):
    """What looking ahead from an afterstate found."""

    win_probabilities: NDArray[np.float64]  # one for each reshuffle
    nodes: int  # the positions valued


class _TreePool:
    """Trees that no thread is using. They are large, so each is used again, and none is pickled."""

    def __init__(self) -> None:
        self._spare: dict[int, list[Tree]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _TreePool, ()

    @contextlib.contextmanager
    def borrow(self, most_nodes: int) -> Iterator[Tree]:
        spare = self._spare.setdefault(most_nodes, [])
        try:
            tree = spare.pop()
        except IndexError:
            tree = new_tree(most_nodes)
        yield tree
        spare.append(tree)


@dataclass(frozen=True, eq=False)
class Planner:
    """Finds lines and values positions, for the agents and the coach. Several threads may share one.

    Nothing that it gives rests on an unseen card. Each `positions` is an array of one record.
    """

    rules: Rules
    setups: Records  # says which moves it may make
    trained: TrainedValues
    budget: int  # the positions that it values for one decision
    maxims: Records  # the rules of thumb that it follows
    _trees: _TreePool = field(default_factory=_TreePool)

    def must_see_stock(self, positions: Records) -> bool:
        """Whether the stock has unseen cards that cost nothing to see. If so, it draws before it plans."""
        return self.rules.passes is None and not has_seen_stock(positions)

    def best_lines(self, positions: Records, budget: int, most: int = 1, within: float = math.inf) -> list[Line]:
        """Its choice, and then the leaves that come closest to it, `within` so many logits. Empty at a dead end."""
        if self.must_see_stock(positions):
            return [Line([DRAW], self.afterstate(positions, [DRAW]))]
        with self._searched(positions, min(budget, MAX_PLANNER_BUDGET)) as (workspace, goal):
            if goal == NO_NODE:
                return []
            ranked = [goal, *_rivals(workspace.tree, goal, within)] if most > 1 else [goal]
            return [self._line_to(workspace, positions, node) for node in ranked[:most]]

    def win_probability(self, positions: Records) -> float:
        """The value of its choice. With unlimited passes the stock must have been seen."""
        with self._searched(positions, self.budget) as (workspace, goal):
            logit = LOSS if goal == NO_NODE else float(workspace.tree.nodes["value"][goal])
        return self.trained.win_probability(logit)

    def look_ahead(self, afterstate: Records, reshuffles: Integers, depth: int, budget: int) -> Estimates:
        """In each reshuffle, its estimate after `depth` more decisions, each of this budget."""
        logits = np.empty(len(reshuffles))
        with self._workspace(budget) as workspace:
            nodes = look_ahead(workspace, afterstate, reshuffles, depth, logits)
        return Estimates(np.array([self.trained.win_probability(logit) for logit in logits.tolist()]), nodes)

    def unseen_cards(self, positions: Records) -> Integers:
        """In ascending order."""
        cards = np.empty(MAX_CARDS, np.int64)
        count = list_unseen(self.setups, positions, cards)
        return cards[:count]

    def afterstate(self, positions: Records, moves: Sequence[PackedMove]) -> Records:
        """The blanked position after some moves, of which only the last may show a card."""
        afterstate = positions.copy()
        for move in moves:
            make_blind_move(self.setups, afterstate, move)
        return afterstate

    @staticmethod
    def is_about_to_turn(afterstate: Records) -> bool:
        """Whether the move that led to an afterstate shows a card."""
        turns_in_column = (afterstate["face_up"] >> NO_CARD).any()
        turns_from_stock = afterstate["waste_size"][0] > afterstate["talon_seen"][0]
        return bool(turns_in_column or turns_from_stock)

    def load_code(self, positions: Records) -> None:
        """Run the smallest search, so that its compiled code is loaded."""
        with self._searched(positions, 1) as (workspace, goal):
            self._line_to(workspace, positions, max(goal, 0))

    @contextlib.contextmanager
    def _workspace(self, budget: int) -> Iterator[Workspace]:
        plannings = planning_for(self.rules, budget)
        with self._trees.borrow(int(plannings["patience"][0])) as tree:
            yield Workspace(self.trained.networks, self.setups, plannings, tree._replace(maxims=self.maxims))

    @contextlib.contextmanager
    def _searched(self, positions: Records, budget: int) -> Iterator[tuple[Workspace, int]]:
        """A finished search and its goal. It breaks its maxims only where it finds no way on with them."""
        with self._workspace(budget) as workspace:
            goal = plan_position(workspace, positions)
            if goal == NO_NODE and len(self.maxims):
                workspace = workspace._replace(tree=workspace.tree._replace(maxims=NO_MAXIMS))
                goal = plan_position(workspace, positions)
            yield workspace, goal

    def _line_to(self, workspace: Workspace, positions: Records, node: int) -> Line:
        moves = np.empty(MAX_MOVES, np.int64)
        afterstate = np.empty(1, POSITION)
        count = line_to(workspace, positions, node, moves, afterstate)
        merit = _merits(workspace.tree.nodes[node])
        return Line(moves[:count].tolist(), afterstate, self.trained.win_probability(merit))


def has_seen_stock(positions: Records) -> bool:
    return bool(positions["talon_seen"][0] == positions["talon_size"][0])


def _merits(nodes: Any) -> Any:
    return nodes["value"] - nodes["cost"]


def _rivals(tree: Tree, goal: int, within: float) -> list[int]:
    """The other leaves that are within so many logits of the goal, best first. A certain win has none."""
    nodes = tree.nodes[: tree.counts["nodes"][0]]
    if nodes["value"][goal] == WIN:
        return []
    merits = _merits(nodes)
    close = np.flatnonzero(nodes["is_leaf"] & (merits > merits[goal] - within))
    ranked = close[np.argsort(-merits[close], kind="stable")]
    return [node for node in ranked.tolist() if node != goal]
