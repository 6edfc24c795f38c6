"""Go over a game with an agent and the solver, and find where the win was lost."""

import bisect
import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from solitaire_agents import Agent, solve
from solitaire_agents.players import considered_moves, picks_from_stock
from solitaire_agents.solver import UNKNOWN, UNWINNABLE, WINNABLE
from solitaire_env import Game, GameRecord, Move
from solitaire_env.game import plain_moves
from solitaire_training.coach.lines import (
    DRAW,
    after,
    in_words,
    opening,
    positions,
    read_moves,
    unseen_in_stock,
    waste_size,
)
from solitaire_training.coach.reviews import Review
from solitaire_training.parallel.progress import progress_bar

_STOCK_SAMPLES = 6
_MOST_OPTIONS = 6  # besides the one played
# Only a few positions are needed to find the turning point, and it is the main result, so they get more nodes.
TURNING_POINT_EFFORT = 30


class _Answer(NamedTuple):
    verdict: str
    nodes: int  # the budget that it had
    line: list[Move]
    waste_size: int  # of the position where the line starts


class Hindsight:
    """The solver, with a cache of its answers."""

    def __init__(self) -> None:
        self._answers: dict[str, _Answer] = {}

    def verdict(self, game: Game, nodes: int) -> str:
        key = _key(game)
        known = self._answers.get(key)
        if known is None or (known.verdict == UNKNOWN and known.nodes < nodes):
            solution = solve(game, nodes=nodes)
            known = _Answer(solution.verdict, nodes, solution.moves, waste_size(game))
            self._answers[key] = known
        return known.verdict

    def winning_line(self, game: Game) -> list[Move]:
        """For a position that `verdict` has called winnable."""
        answer = self._answers[_key(game)]
        game = game.copy()
        draws = []  # to where the stock stood when the line was found
        while waste_size(game) != answer.waste_size:
            draws.append(DRAW)
            game.play(DRAW)
        return draws + answer.line


def _key(game: Game) -> str:
    """Positions that draws alone turn into each other share a key, since they share a verdict."""
    layout = game.layout()
    layout.pop("idle_redeals", None)
    if game.rules.passes is None:
        layout.pop("redeals", None)
        if not layout["stock"] or len(layout.get("waste", [])) % game.rules.draw == 0:
            layout["stock"] = layout.pop("waste", []) + layout["stock"]
    return json.dumps(layout, sort_keys=True)


@dataclass
class Option:
    moves: list[Move]  # any draws that lead to a stock card, then the move
    score: float | None = None  # None if the agent would never make it, or the review did not weigh it
    played: bool = False
    verdict: str = UNKNOWN


@dataclass
class Decision:
    start: int  # moves made before it
    options: list[Option]  # the first choice comes first
    looking: bool = False  # the agent would first draw to see the whole stock, so the scores are means over samples
    unlisted: list[Option] = field(default_factory=list)  # those that the agent ranks lower

    @property
    def end(self) -> int:
        """Moves made after it. The last position's decision is never made."""
        return self.start + sum(len(option.moves) for option in self.options if option.played)


def reviewed_decision(review: Review, start: int) -> Decision:
    """The options that a review weighed after `start` moves. Their scores are its chances."""
    lines = review.moves[start].options if start < len(review.moves) else review.last_options
    options = []
    for line in lines:
        moves = line.moves[:1] if line.played else list(opening(line.moves))
        options.append(Option(moves, line.chance, line.played))
    return Decision(start, options)


def agents_decision(agent: Agent, game: Game, start: int, moves: Sequence[Move]) -> Decision:
    """The options in `game`, which is the position after `start` of the `moves`."""
    looking = picks_from_stock(agent) and unseen_in_stock(game) > 0
    scores = _scores_before_looking(agent, game) if looking else _scores(agent, game)
    ranked = [Option(list(line), score) for line, score in sorted(scores.items(), key=lambda item: -item[1])]
    if start < len(moves):
        _mark_played(ranked, moves[start:])
    listed = ranked[:_MOST_OPTIONS] + [option for option in ranked[_MOST_OPTIONS:] if option.played]
    unlisted = [option for option in ranked[_MOST_OPTIONS:] if not option.played]
    return Decision(start, listed, looking, unlisted)


def _mark_played(options: list[Option], rest_of_game: Sequence[Move]) -> None:
    """Mark the option that the game followed, or add one for its move."""
    for option in options:
        if option.moves == list(rest_of_game[: len(option.moves)]):
            option.played = True
            return
    move = rest_of_game[0]
    # A draw that leads to no play is worth as much as the best card that it still leads to.
    onward = [option.score for option in options if move == DRAW and option.moves[0] == DRAW]
    options.append(Option([move], onward[0] if onward else None, played=True))


def _scores(agent: Agent, game: Game) -> dict[tuple[Move, ...], float]:
    if picks_from_stock(agent):  # in its first pass it would turn the waste over before it counts any draws
        layout = game.layout()
        game = Game.from_layout(game.rules, layout | {"redeals": max(layout.get("redeals", 0), 1)})
    return {tuple(plain_moves(packed)): score for packed, score in considered_moves(agent, game).items()}


def _scores_before_looking(agent: Agent, game: Game) -> dict[tuple[Move, ...], float]:
    """A draw is worth the best move that the stock, once seen, allows."""
    samples: defaultdict[tuple[Move, ...], list[float]] = defaultdict(list)
    for seed in range(_STOCK_SAMPLES):
        scores = _scores(agent, game.resample(seed))
        if scores:
            samples[DRAW,].append(max(scores.values()))
        for line, score in scores.items():
            if line[0] != DRAW:
                samples[line].append(score)
    means = {line: fmean(each) for line, each in samples.items()}
    if means:
        means[DRAW,] = max(means.values())
    return means


@dataclass
class TurningPoint:
    """The solver's verdicts on a game.

    Positions are numbered by the moves made. A win can be lost but never regained, so two numbers judge them all.
    """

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
        are_both_proved = self.last_winnable >= 0 and self.first_unwinnable < len(self.games)
        return self.first_unwinnable if are_both_proved and self.first_unwinnable == self.last_winnable + 1 else None

    @property
    def conclusion(self) -> str:
        won = self.last_winnable
        lost = self.first_unwinnable
        end = len(self.moves)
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


def find_turning_point(
    record: GameRecord, adviser: Review | Agent, nodes: int | None, progress: bool = False
) -> TurningPoint:
    """Solve the game's positions, and the options in each.

    Args:
        record: the game.
        adviser: whose options to list: those that a review of this game weighed, or an agent's favourites.
        nodes: the solver's budget for each option. With None it is not asked, as where some cards are stand-ins.
        progress: whether to show a progress bar.
    """
    moves = read_moves(record.moves)
    games = list(positions(record.start(), moves))
    solver = Hindsight()
    result = TurningPoint(
        games=games,
        moves=moves,
        nodes=nodes or 0,
        decisions=[],
        last_winnable=len(moves) if games[-1].won else -1,
        first_unwinnable=len(games),
        winning_line=[],
    )
    with progress_bar(progress) as bar:
        if isinstance(adviser, Review):
            result.decisions = [reviewed_decision(adviser, start) for start in range(len(games))]
        else:
            starts = bar.track(range(len(games)), description="Asking the agent")
            result.decisions = [agents_decision(adviser, games[start], start, moves) for start in starts]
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
            result.last_winnable = position
            result.winning_line = solver.winning_line(result.games[position])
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
    is_decisive = decision.start <= result.last_winnable < decision.end
    nodes = result.nodes * TURNING_POINT_EFFORT if is_decisive else result.nodes
    for option in decision.options:
        if not option.played:
            reached = after(game, option.moves)
            option.verdict = solver.verdict(reached, nodes)
            if option.verdict == WINNABLE and decision.start > result.last_winnable:
                result.last_winnable = decision.start
                result.winning_line = option.moves + solver.winning_line(reached)


def _follow_winning_line(result: TurningPoint) -> None:
    """Moves that the game shares with the winning line kept the win, whether or not the solver found that."""
    for move in result.moves[max(result.last_winnable, 0) :]:
        if result.winning_line[:1] != [move]:
            return
        result.last_winnable += 1
        result.winning_line = result.winning_line[1:]


def _settle_options(result: TurningPoint, decision: Decision) -> None:
    """Add what follows from the verdicts on the game's own positions."""
    for option in decision.options:
        if option.played or result.verdict(decision.start) == UNWINNABLE:
            option.verdict = result.verdict(decision.end)
    is_turning_point = decision.start <= result.last_winnable < max(decision.end, decision.start + 1)
    if result.winning_line and is_turning_point:
        line = result.moves[decision.start : result.last_winnable] + result.winning_line
        _mark_start_of_win(decision, line, result.games[decision.start])


def _mark_start_of_win(decision: Decision, line: list[Move], game: Game) -> None:
    """Mark the option that the winning line starts with, and list it if it is not listed."""

    def starts_the_line(option: Option) -> bool:
        return option.moves == line[: len(option.moves)]

    if not any(map(starts_the_line, decision.options)):
        unranked = Option(line[:1] if unseen_in_stock(game) else list(opening(line)))
        decision.options.append(next(filter(starts_the_line, decision.unlisted), unranked))
    for option in filter(starts_the_line, decision.options):
        option.verdict = WINNABLE
