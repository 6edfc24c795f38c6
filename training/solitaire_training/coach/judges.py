"""An agent as a judge of lines of play. A line runs up to the next unseen card, and no judgement rests on one."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from solitaire_agents import Agent, load, solve
from solitaire_agents.loading import resolve
from solitaire_agents.search import CALIBRATION_GAMES, Line, LookaheadEvaluator, PlannerAgent, calibrated
from solitaire_agents.solver import UNKNOWN, UNWINNABLE, WINNABLE
from solitaire_env import Game, GameBatch, Move, Rules
from solitaire_env.engine import Records
from solitaire_env.game import pack_move, plain_moves, positions_of
from solitaire_training.coach.lines import DRAW, after, hides_nothing, unseen_count, unseen_in_stock, without_detours

AgentOrName: TypeAlias = Agent | str | os.PathLike[str]
OnProgress: TypeAlias = Callable[[float], object] | None
Chances: TypeAlias = NDArray[np.float64]  # of winning, one for each reshuffle

OPEN, LOST = "open", "lost"
_SOLVER_NODES = 200_000
_SEARCH_BUDGET = 50_000
_OTHER_RULES = (
    "The network was trained on other rules, so its chances are fitted to {games} of the planner's games under these. "
    "One that is trained on them plays and judges better: solitaire train {name} --learner value --out DIR"
)
_LONGEST_LINE = 400
_MOST_IDLE_REDEALS = 2  # within one line
_RESHUFFLES_AT_ONCE = 96  # between two reports of progress
_DEPTH = 3  # the cards that the planner turns in each reshuffle
_SHARE_OF_BUDGET_AHEAD = 0.1
_ROUGH_RESHUFFLES = 12
_ROUGH_BUDGET = 60


class Candidate(NamedTuple):
    """A line that is worth weighing."""

    moves: list[Move]
    outcome: float | None = None  # 1 or 0, where no unseen card can change it


class Judge(ABC):
    """It suggests lines, and tries them in reshuffles of the unseen cards.

    Attributes:
        share_done: of the caller's whole task. It is passed to `on_progress` between samples.
    """

    def __init__(self, agent: Agent, on_progress: OnProgress) -> None:
        self.agent = agent
        self.share_done = 0.0
        self._on_progress = on_progress

    @property
    def caveats(self) -> list[str]:
        """Sentences that must go with its judgements."""
        return []

    @abstractmethod
    def best_line(self, game: Game, first: Sequence[Move] = ()) -> Candidate:
        """These moves, and then the agent's own."""

    def other_lines(self, game: Game, most: int) -> list[Candidate]:
        """The lines that come closest to the agent's own, best first."""
        return []

    def rough_chance(self, game: Game, line: Sequence[Move]) -> float:
        """A quick estimate, to choose the lines that are worth weighing."""
        return float(self.sample(game, line, _ROUGH_RESHUFFLES, [0]).mean())

    @abstractmethod
    def sample(self, game: Game, line: Sequence[Move], count: int, seed: Sequence[int]) -> Chances:
        """The chance after a line, in each of `count` reshuffles.

        With one seed, all lines meet the same reshuffles, even from other positions that hide the same cards.
        """

    @abstractmethod
    def method(self, reshuffles: int) -> str:
        """A sentence that says what a chance means."""

    def report_progress(self) -> None:
        if self._on_progress:
            self._on_progress(self.share_done)


class PlayoutJudge(Judge):
    """Any agent: it plays each reshuffle to the end."""

    def best_line(self, game: Game, first: Sequence[Move] = ()) -> Candidate:
        self.report_progress()
        reached = after(game, first)
        moves = list(first)
        while unseen_count(reached) == unseen_count(game) and len(moves) < _LONGEST_LINE:
            move = self.agent.choose(reached)
            if move is None or reached.idle_redeals > game.idle_redeals + _MOST_IDLE_REDEALS:
                break
            moves.append(move)
            reached.play(move)
        return Candidate(moves, 1.0 if reached.won else None)

    def sample(self, game: Game, line: Sequence[Move], count: int, seed: Sequence[int]) -> Chances:
        seeds = np.random.default_rng(seed).integers(2**63, size=count).tolist()
        won = []
        for start in range(0, count, _RESHUFFLES_AT_ONCE):
            self.report_progress()
            starts = [after(game.resample(each), line) for each in seeds[start : start + _RESHUFFLES_AT_ONCE]]
            games = GameBatch.of(starts, **self.agent.options)
            self.agent.play(games)
            won.append(games.won)
        return np.concatenate(won).astype(np.float64)

    def method(self, reshuffles: int) -> str:
        return (
            f"The chance is that of {self.agent.label} playing on, over {reshuffles:,} reshuffles of the unseen cards."
        )


class PlannerJudge(Judge):
    """It plays a few decisions on in each reshuffle, and takes the value network's word for the rest."""

    def __init__(self, agent: PlannerAgent, on_progress: OnProgress) -> None:
        super().__init__(agent, on_progress)
        self._planner = agent.planner
        self._budget_ahead = max(round(self._planner.budget * _SHARE_OF_BUDGET_AHEAD), 1)

    @property
    def caveats(self) -> list[str]:
        if self._planner.trained.is_for_these_rules:
            return []
        return [_OTHER_RULES.format(games=CALIBRATION_GAMES, name=self.agent.rules.name)]

    def best_line(self, game: Game, first: Sequence[Move] = ()) -> Candidate:
        self.report_progress()
        proved = _solved(game, first) if hides_nothing(game) else None
        if proved:
            return proved
        moves = list(first)
        while len(moves) < _LONGEST_LINE:
            afterstate = self._afterstate(game, moves)
            if self._planner.is_about_to_turn(afterstate):
                break
            lines = self._planner.best_lines(afterstate, self._planner.budget)
            if not (lines and lines[0].moves):
                break
            moves += unpacked(lines[0].moves)
        return Candidate(moves, 1.0 if after(game, moves).won else None)

    def other_lines(self, game: Game, most: int) -> list[Candidate]:
        if hides_nothing(game):
            return []
        lines = self._planner.best_lines(positions_of(game), self._planner.budget, most + 1)
        return [Candidate(unpacked(line.moves)) for line in lines[1:]]

    def rough_chance(self, game: Game, line: Sequence[Move]) -> float:
        return float(self._look_ahead(game, line, _ROUGH_RESHUFFLES, [0], 1, _ROUGH_BUDGET).mean())

    def sample(self, game: Game, line: Sequence[Move], count: int, seed: Sequence[int]) -> Chances:
        return self._look_ahead(game, line, count, seed, _DEPTH, self._budget_ahead)

    def method(self, reshuffles: int) -> str:
        return (
            f"The chance is that of {self.agent.label} playing on: its estimate {_DEPTH} turned cards later, "
            f"over {reshuffles:,} reshuffles of the unseen cards. The interval is for the reshuffles alone, and the "
            "estimate itself can be a few points off."
        )

    def _look_ahead(
        self, game: Game, line: Sequence[Move], count: int, seed: Sequence[int], depth: int, budget: int
    ) -> Chances:
        positions = positions_of(game)
        planner = calibrated(self._planner, positions, cards_ahead=depth)
        unseen = planner.unseen_cards(positions)
        evaluator = LookaheadEvaluator(planner, unseen, np.random.default_rng(seed), budget, depth)
        lines = [Line(list(map(pack_move, line)), self._afterstate(game, line))]
        chances = []
        for done in range(0, count, _RESHUFFLES_AT_ONCE):
            self.report_progress()
            chances.append(evaluator.evaluate(lines, min(count - done, _RESHUFFLES_AT_ONCE)))
        return np.concatenate(chances).ravel()

    def _afterstate(self, game: Game, line: Sequence[Move]) -> Records:
        return self._planner.afterstate(positions_of(game), list(map(pack_move, line)))


def _solved(game: Game, first: Sequence[Move]) -> Candidate | None:
    solution = solve(after(game, first), nodes=_SOLVER_NODES)
    if solution.verdict == UNKNOWN:
        return None
    return Candidate([*first, *solution.moves], float(solution.verdict == WINNABLE))


def unpacked(line: Sequence[int]) -> list[Move]:
    """The plain moves of a line of packed ones."""
    return [move for packed in line for move in plain_moves(packed)]


def judge_for(agent: AgentOrName, rules: Rules, on_progress: OnProgress) -> Judge:
    player = resolve(agent, rules).agent
    if isinstance(player, PlannerAgent):
        return PlannerJudge(player, on_progress)
    return PlayoutJudge(player, on_progress)


class WayOn(NamedTuple):
    """What `way_on` found.

    Attributes:
        verdict: "winnable" or "lost", which are proved; "open" if a new card can be shown; or "unknown".
        moves: that win, or that show the card.
    """

    verdict: str
    moves: list[Move]


def way_on(game: Game) -> WayOn:
    """Look for a win where nothing is hidden, and otherwise for a line that shows a new card."""
    if hides_nothing(game):
        solution = solve(game, nodes=_SOLVER_NODES)
        verdicts = {WINNABLE: WINNABLE, UNWINNABLE: LOST, UNKNOWN: UNKNOWN}
        return WayOn(verdicts[solution.verdict], solution.moves)
    if unseen_in_stock(game):
        return WayOn(OPEN, [DRAW])

    planner = cast("PlannerAgent", load("planner", game.rules, moves="all")).planner
    positions = positions_of(game)
    # The planner's own choice may stop short of a card. The line after it never does.
    for line in planner.best_lines(positions, _SEARCH_BUDGET, 2):
        if planner.is_about_to_turn(planner.afterstate(positions, line.moves)):
            return WayOn(OPEN, without_detours(game, unpacked(line.moves)))
    any_order = planner.unseen_cards(positions)[np.newaxis]
    searched = planner.look_ahead(planner.afterstate(positions, []), any_order, 1, _SEARCH_BUDGET).nodes
    # A search that finds no card ends early only when it has run out of positions.
    return WayOn(LOST if searched < _SEARCH_BUDGET else UNKNOWN, [])
