"""Decide whether a game can be won when every card is known."""

import functools
import math
import time
from dataclasses import dataclass
from numbers import Real

from solitaire_agents.solver.shortening import winning_moves
from solitaire_agents.solver.steps import UNKNOWN, UNWINNABLE, WINNABLE, Step
from solitaire_agents.solver.strategy import compile_methods, search
from solitaire_env import Game, InputError, Move, Rules
from solitaire_env.bisley import BisleyGame, Pattern, Release, pattern_of, play_release
from solitaire_env.engine import Records
from solitaire_env.families import AnyGame
from solitaire_env.game import AnyRules, brief, make_setup, plain_moves, positions_of, whole_number
from solitaire_env.game.tally import UNCOUNTED_STEPS, note

_BYTES_FOR_A_PATTERN = 250


def search_bisley(game: BisleyGame, nodes: float, seconds: float, memory: int) -> tuple[str, list[Move], int]:
    """The verdict, any winning moves, and the count of patterns searched."""
    search = _Search(min(nodes, memory // _BYTES_FOR_A_PATTERN), time.perf_counter() + seconds)
    releases = search.win_from(pattern_of(game))
    if releases is None:
        return UNKNOWN if search.is_cut_short else UNWINNABLE, [], len(search.seen)
    replayed = game.copy()
    moves = [move for release in releases for move in play_release(replayed, release)]
    return WINNABLE, moves, len(search.seen)


class _Search:
    def __init__(self, most_nodes: float, deadline: float) -> None:
        self._most_nodes = most_nodes
        self._deadline = deadline
        self.seen: set[tuple[int, ...]] = set()
        self.is_cut_short = False

    def win_from(self, pattern: Pattern) -> list[Release] | None:
        """Releases that win. None if there are none, or the search is cut short."""
        if not pattern.outside:
            return []
        if pattern.key in self.seen:
            return None
        self.seen.add(pattern.key)
        releases = pattern.releases()
        homeward = [release for release in releases if release.goes_home]
        for release in homeward[:1] or releases:
            self.is_cut_short = len(self.seen) >= self._most_nodes or time.perf_counter() > self._deadline
            if self.is_cut_short:
                return None
            rest = self.win_from(pattern.after(release))
            if rest is not None:
                return [release, *rest]
        return None


DEFAULT_SECONDS = 3.0
DEFAULT_MEMORY_MB = 800
MIN_MEMORY_MB = 16
_MOST_SECONDS = 10**9
_MOST_NODES = 2**63 - 1
_GRACE_SECONDS = 0.25  # to strip the detours from a win that is found at the last moment


@dataclass(frozen=True)
class Solution:
    """What the solver, which sees every card, found.

    Attributes:
        verdict: "winnable", "unwinnable" (proved) or "unknown" (the budget ran out).
        moves: for "winnable", moves that win on `Game.play`; otherwise empty.
        nodes: positions searched.
        seconds: time taken.
    """

    verdict: str
    moves: list[Move]
    nodes: int
    seconds: float


def solve(
    game: AnyGame,
    seconds: float | None = None,
    *,
    nodes: int | None = None,
    memory_mb: int = DEFAULT_MEMORY_MB,
    moves: str = "all",
    relaxations: bool = True,
) -> Solution:
    """Search for a win from the game's position, seeing every card. The game is not changed.

    Args:
        game: any position. Bisley's solver takes neither `moves` nor `relaxations`.
        seconds: a limit on the time to search. With no `nodes` either, it is 3.
        nodes: a limit on the positions to search, checked after each small slice of work.
            Used alone, it gives the same result on every machine.
        memory_mb: a cap on the memory that the search takes.
        moves: "useful" asks whether the game can be won within the env's default mask.
        relaxations: False switches off the easier games, so that only the exhaustive search can prove a loss.
    """
    return _solution_of(game, check_limits(seconds, nodes, memory_mb), moves, relaxations, shorten=True)


def verdict_of(
    game: AnyGame, seconds: float | None, nodes: int | None, memory_mb: int, moves: str, relaxations: bool
) -> str:
    """As `solve`, without the time spent on shortening a win."""
    return _solution_of(game, check_limits(seconds, nodes, memory_mb), moves, relaxations, shorten=False).verdict


def _solution_of(
    game: AnyGame, limits: tuple[float, float, int], moves: str, relaxations: bool, shorten: bool
) -> Solution:
    if not isinstance(game, Game | BisleyGame):
        raise InputError(f"solve needs a Game, such as Game('gilbert', deal=17), not {brief(game)}")
    check_method(game.rules, moves, relaxations)
    if isinstance(game, Game):
        compile_solver()
        return _solve(game, moves, *limits, relaxations, shorten)
    started = time.perf_counter()
    verdict, line, nodes = search_bisley(game, *limits)
    return Solution(verdict, line, nodes, time.perf_counter() - started)


def check_method(rules: AnyRules, moves: str, relaxations: bool) -> None:
    if isinstance(rules, Rules):
        make_setup(rules, moves)
    elif moves != "all" or not relaxations:
        raise InputError("Bisley's solver tries every move and has no easier games. Leave out those options.")


def check_limits(seconds: float | None, nodes: int | None, memory_mb: int) -> tuple[float, float, int]:
    """Check the limits, and return them as nodes, seconds and bytes, with infinity for no limit."""
    if seconds is None:
        seconds = DEFAULT_SECONDS if nodes is None else math.inf
    if not isinstance(seconds, Real) or not (0 < seconds <= _MOST_SECONDS or seconds == math.inf):
        raise InputError(f"seconds must be a number above 0 and at most {_MOST_SECONDS:,}, not {brief(seconds)}")
    most_nodes = math.inf if nodes is None else whole_number("nodes", nodes, 1, _MOST_NODES)
    return most_nodes, seconds, whole_number("memory_mb", memory_mb, MIN_MEMORY_MB, 10**6) * 10**6


def _solve(
    game: Game, moves: str, nodes: float, seconds: float, memory: int, relaxations: bool, shorten: bool = True
) -> Solution:
    note(UNCOUNTED_STEPS)
    setups = make_setup(game.rules, moves)
    started = time.perf_counter()
    finding = search(setups, positions_of(game), nodes, seconds, memory, relaxations)
    line: list[Move] = []
    if finding.verdict == WINNABLE:
        deadline = started + seconds + _GRACE_SECONDS if shorten else started
        line = verified_win(game, setups, finding.steps, deadline)
    return Solution(finding.verdict, line, finding.nodes, time.perf_counter() - started)


def verified_win(game: Game, setups: Records, steps: list[Step], deadline: float) -> list[Move]:
    """The plain moves of a search's winning steps, shortened until the deadline and replayed on the rules."""
    packed_line = winning_moves(setups, positions_of(game), steps, deadline)
    line = [move for packed in packed_line for move in plain_moves(packed)]
    replayed = game.copy()
    for move in line:
        replayed.play(move)
    if not replayed.won:
        raise RuntimeError("The solver's line does not win. This is a bug in solitaire-env; please report the game.")
    return line


@functools.cache
def compile_solver() -> None:
    """Solve a small game, so that no time limit is spent on compiling."""
    game = Game("klondike-draw1:columns=2")
    memory = MIN_MEMORY_MB * 10**6
    _solve(game, "all", math.inf, math.inf, memory, relaxations=True)
    compile_methods(make_setup(game.rules, "all"), positions_of(game), memory)
