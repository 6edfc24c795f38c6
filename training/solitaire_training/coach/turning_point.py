"""Go over a game with an agent and the solver, and find where the win was lost."""

import bisect
import itertools
from collections.abc import Callable
from dataclasses import dataclass

from solitaire_agents import Agent
from solitaire_agents.solver import UNKNOWN, UNWINNABLE, WINNABLE
from solitaire_env import Game, GameRecord, Move
from solitaire_training.coach.decisions import Decision, Option, decision_at
from solitaire_training.coach.hindsight import Hindsight
from solitaire_training.coach.lines import DRAW, after, positions, unseen_in_stock
from solitaire_training.coach.wording import in_words
from solitaire_training.parallel.progress import progress_bar

# Only a few positions are needed to find the turning point, and it is the main result, so they get more nodes.
TURNING_POINT_EFFORT = 30


@dataclass
class TurningPoint:
    """Positions are numbered by the moves made. A win can be lost but never regained, so two numbers judge them all."""

    games: list[Game]
    moves: list[Move]
    nodes: int
    decisions: list[Decision]
    last_winnable: int  # -1 if none is known to be
    first_unwinnable: int  # len(games) if none is known to be
    winning_line: list[Move]  # from the last winnable position, unless the game was won

    def verdict(self, position: int) -> str:
        if position <= self.last_winnable:
            return WINNABLE
        return UNWINNABLE if position >= self.first_unwinnable else UNKNOWN

    @property
    def fatal_move(self) -> int | None:
        """The number of the move that is proved to have thrown the win away."""
        return self.first_unwinnable if 0 < self.last_winnable + 1 == self.first_unwinnable < len(self.games) else None

    @property
    def conclusion(self) -> str:
        won, lost, end = self.last_winnable, self.first_unwinnable, len(self.moves)
        if self.games[-1].won:
            return "No move threw the win away."
        if not self.nodes:
            return "There is none, as some cards were never seen."
        if won == end:
            return "The game could still be won when play stopped."
        if lost == 0:
            return "No play could have won this game."
        if self.fatal_move:
            return f"Move {lost} ({in_words(self.moves[won])}) threw the win away."
        if won < 0:
            proved = f" It could not be won after move {lost}." if lost <= end else ""
            return f"The solver could not tell whether this game could ever be won.{proved}"
        if lost <= end:
            return f"One of moves {won + 1} to {lost} threw the win away; the solver could not tell which."
        return f"The game could be won before move {won + 1}; after that the solver could not tell."


def find_turning_point(record: GameRecord, agent: Agent, nodes: int | None, progress: bool = False) -> TurningPoint:
    """Without `nodes` the solver is not asked, as where some of the record's cards are stand-ins."""
    moves = [Move.parse(move) for move in record.moves]
    games, solver = list(positions(record.start(), moves)), Hindsight()
    result = TurningPoint(games, moves, nodes or 0, [], len(moves) if games[-1].won else -1, len(games), [])
    with progress_bar(progress) as bar:
        for start in bar.track(range(len(games)), description="Asking the agent"):
            result.decisions.append(decision_at(games[start], start, moves, agent))
        if nodes is None:
            return result
        if not games[-1].won:
            most_probes = 2 * len(games).bit_length() + 1
            probes = bar.add_task("Finding the turning point", total=most_probes)
            _bisect(result, solver, lambda: bar.advance(probes))
            bar.update(probes, completed=most_probes)
        # Backwards, because a win found late settles every position before it.
        for decision in bar.track(result.decisions[::-1], description="Solving the alternatives"):
            _solve_alternatives(result, solver, decision)
    _follow_winning_line(result)
    for decision in result.decisions:
        _settle_options(result, decision)
    return result


def _ask(result: TurningPoint, solver: Hindsight, position: int, nodes: int) -> str:
    """A position's verdict, which goes into `result` with all that follows from it."""
    if result.verdict(position) == UNKNOWN:
        verdict = solver.verdict(result.games[position], nodes)
        if verdict == WINNABLE:
            result.last_winnable, result.winning_line = position, solver.winning_line(result.games[position])
        elif verdict == UNWINNABLE:
            result.first_unwinnable = position
    return result.verdict(position)


def _bisect(result: TurningPoint, solver: Hindsight, on_probe: Callable[[], None]) -> None:
    def probe(position: int) -> str:
        verdict = _ask(result, solver, position, result.nodes * TURNING_POINT_EFFORT)
        on_probe()
        return verdict

    # Undecided positions count as lost in the first search and as won in the second, to narrow them from both sides.
    numbers = range(len(result.games))
    bisect.bisect_left(numbers, True, key=lambda position: probe(position) != WINNABLE)
    bisect.bisect_left(numbers, True, key=lambda position: probe(position) == UNWINNABLE)
    if result.last_winnable < 0:
        probe(0)


def _solve_alternatives(result: TurningPoint, solver: Hindsight, decision: Decision) -> None:
    game = result.games[decision.start]
    if _ask(result, solver, decision.start, result.nodes) == UNWINNABLE:
        return
    # The alternatives to the move that lost the game are the ones that a reader wants to know about.
    decisive = decision.start <= result.last_winnable < decision.end
    for option in decision.options:
        if not option.played:
            reached = after(game, option.moves)
            option.verdict = solver.verdict(reached, result.nodes * (TURNING_POINT_EFFORT if decisive else 1))
            if option.verdict == WINNABLE and decision.start > result.last_winnable:
                result.last_winnable = decision.start
                result.winning_line = option.moves + solver.winning_line(reached)


def _follow_winning_line(result: TurningPoint) -> None:
    """Moves that the game shares with the winning line kept the win, whether or not the solver found that."""
    for move in result.moves[max(result.last_winnable, 0) :]:
        if result.winning_line[:1] != [move]:
            return
        result.last_winnable, result.winning_line = result.last_winnable + 1, result.winning_line[1:]


def _settle_options(result: TurningPoint, decision: Decision) -> None:
    """Add what follows from the verdicts on the game's own positions."""
    for option in decision.options:
        if option.played or result.verdict(decision.start) == UNWINNABLE:
            option.verdict = result.verdict(decision.end)
    if result.winning_line and decision.start <= result.last_winnable < max(decision.end, decision.start + 1):
        line = result.moves[decision.start : result.last_winnable] + result.winning_line
        matches = [option for option in decision.options if option.moves == line[: len(option.moves)]]
        if not matches:  # the win starts with a move that the agent does not consider
            draws = len(list(itertools.takewhile(DRAW.__eq__, line)))
            unseen = unseen_in_stock(result.games[decision.start])
            decision.options.append(Option(line[: 1 if unseen else draws + 1], verdict=WINNABLE))
        for option in matches:
            option.verdict = WINNABLE
