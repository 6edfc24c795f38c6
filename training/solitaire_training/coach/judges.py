"""An agent as a judge of lines of play. A line runs up to the next unseen card, and no judgement rests on one."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from solitaire_agents import Agent, load, solve
from solitaire_agents.loading import resolve
from solitaire_agents.search import PlannerAgent, latin_reshuffles
from solitaire_agents.solver import UNKNOWN, UNWINNABLE, WINNABLE
from solitaire_env import Game, GameBatch, InputError, Move
from solitaire_env.engine import Records
from solitaire_env.game import pack_move, plain_moves, positions_of
from solitaire_training.coach.hindsight import Hindsight
from solitaire_training.coach.lines import DRAW, after, hides_nothing, unseen_count, unseen_in_stock, without_detours

AgentOrName: TypeAlias = Agent | str | os.PathLike[str]
OnProgress: TypeAlias = Callable[[float], object] | None
Chances: TypeAlias = NDArray[np.float64]  # of winning, one for each reshuffle

SOLVER_NODES = 200_000
_OTHER_RULES = (
    "The network was trained on other rules, so these chances are not calibrated. Train one, and give it as the "
    "agent: solitaire train {name} --learner value --out DIR"
)
_LONGEST_LINE = 400
_MOST_IDLE_REDEALS = 2  # within one line
_WORK_OF_A_PLAYOUT = 750  # in positions valued; about what a game of `ppo` takes
_PLAYOUTS_AT_ONCE = 64
_SHARE_OF_BUDGET_AHEAD = 0.3
_ROUGH_RESHUFFLES = 12
_ROUGH_BUDGET = 60
OPEN, LOST = "open", "lost"
_SEARCH_BUDGET = 50_000


class Candidate(NamedTuple):
    """A line that is worth weighing."""

    moves: list[Move]
    outcome: float | None = None  # 1 or 0, where no unseen card can change it


class Samples(NamedTuple):
    chances: Chances
    work: int  # in positions valued


class Judge(ABC):
    """It suggests lines, and tries them in reshuffles of the unseen cards.

    Attributes:
        share_done: of the caller's whole task. It is passed to `on_progress` between samples.
    """

    noise_factor = 1  # how many of its reshuffles tell as much as one of the planner's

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
        return float(self.sample(game, line, _ROUGH_RESHUFFLES, [0]).chances.mean())

    @abstractmethod
    def sample(self, game: Game, line: Sequence[Move], count: int, seed: Sequence[int]) -> Samples:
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

    noise_factor = 4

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

    def sample(self, game: Game, line: Sequence[Move], count: int, seed: Sequence[int]) -> Samples:
        seeds = np.random.default_rng(seed).integers(2**63, size=count).tolist()
        won = []
        for start in range(0, count, _PLAYOUTS_AT_ONCE):
            self.report_progress()
            starts = [after(game.resample(each), line) for each in seeds[start : start + _PLAYOUTS_AT_ONCE]]
            games = GameBatch.of(starts, **self.agent.options)
            self.agent.play(games)
            won.append(games.won)
        return Samples(np.concatenate(won).astype(np.float64), count * _WORK_OF_A_PLAYOUT)

    def method(self, reshuffles: int) -> str:
        return (
            f"The chance is that of {self.agent.label} playing on, over {reshuffles:,} reshuffles of the unseen cards."
        )


class PlannerJudge(Judge):
    """It plays `depth` decisions on in each reshuffle, and takes the value network's word for the rest."""

    def __init__(self, agent: PlannerAgent, depth: int, on_progress: OnProgress) -> None:
        super().__init__(agent, on_progress)
        self._planner = agent.planner
        self._depth = depth
        self._solver = Hindsight()
        self._budget_ahead = max(round(self._planner.budget * _SHARE_OF_BUDGET_AHEAD), 1)

    @property
    def caveats(self) -> list[str]:
        return [] if self._planner.is_calibrated else [_OTHER_RULES.format(name=self.agent.rules.name)]

    def best_line(self, game: Game, first: Sequence[Move] = ()) -> Candidate:
        self.report_progress()
        proved = self._solved(game, first) if hides_nothing(game) else None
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
        unseen = self._planner.unseen_cards(positions_of(game))
        reshuffles = next(latin_reshuffles(unseen, _ROUGH_RESHUFFLES, np.random.default_rng(0)))
        estimates = self._planner.look_ahead(self._afterstate(game, line), reshuffles, 1, _ROUGH_BUDGET)
        return float(estimates.win_probabilities.mean())

    def sample(self, game: Game, line: Sequence[Move], count: int, seed: Sequence[int]) -> Samples:
        afterstate = self._afterstate(game, line)
        unseen = self._planner.unseen_cards(positions_of(game))
        chances = []
        work = 0
        for reshuffles in latin_reshuffles(unseen, count, np.random.default_rng(seed)):
            self.report_progress()
            estimates = self._planner.look_ahead(afterstate, reshuffles, self._depth, self._budget_ahead)
            chances.append(estimates.win_probabilities)
            work += estimates.nodes
        return Samples(np.concatenate(chances), work)

    def method(self, reshuffles: int) -> str:
        return (
            f"The chance is that of {self.agent.label} playing on: its estimate {self._depth} turned cards later, "
            f"over {reshuffles:,} reshuffles of the unseen cards. The interval is for the reshuffles alone, and the "
            "estimate itself can be a few points off."
        )

    def _solved(self, game: Game, first: Sequence[Move]) -> Candidate | None:
        reached = after(game, first)
        verdict = self._solver.verdict(reached, SOLVER_NODES)
        if verdict == WINNABLE:
            return Candidate([*first, *self._solver.winning_line(reached)], 1.0)
        return Candidate(list(first), 0.0) if verdict == UNWINNABLE else None

    def _afterstate(self, game: Game, line: Sequence[Move]) -> Records:
        return self._planner.afterstate(positions_of(game), list(map(pack_move, line)))


def unpacked(line: Sequence[int]) -> list[Move]:
    """The plain moves of a line of packed ones."""
    return [move for packed in line for move in plain_moves(packed)]


def judge_for(agent: AgentOrName, game: Game, depth: int, on_progress: OnProgress = None) -> Judge:
    """`depth` is the number of cards that a planner turns in each reshuffle."""
    player = resolve(agent, game.rules).agent
    if player.rules != game.rules:
        raise InputError(f"This agent plays {player.rules.name}. Load one for {game.rules.name}.")
    if isinstance(player, PlannerAgent):
        return PlannerJudge(player, depth, on_progress)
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
        solution = solve(game, nodes=SOLVER_NODES)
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
