"""Bisley's players and its solver. Nothing is hidden in this game, so the solver plays fair."""

import random
import time
from collections.abc import Callable

from solitaire_agents.solver.finding import UNKNOWN, UNWINNABLE, WINNABLE
from solitaire_agents.solver.solution import DEFAULT_MEMORY_MB, Solution, check_limits
from solitaire_env import InputError, Move
from solitaire_env.bisley import BisleyGame, Pattern, Release, pattern_of, play_release
from solitaire_env.game import CARDS, brief

__all__ = ["PLAYERS", "Player", "solve"]

Player = Callable[[BisleyGame, list[Move], random.Random], Move]  # it chooses among the moves, of which there is one

_BYTES_FOR_A_PATTERN = 250
_OTHER, _UNCOVERS, _HOME = range(3)  # greedy's priorities, the lowest first


def _play_at_random(game: BisleyGame, moves: list[Move], rng: random.Random) -> Move:
    return rng.choice(moves)


def _play_greedily(game: BisleyGame, moves: list[Move], rng: random.Random) -> Move:
    """Send a card home. Failing that, uncover a new card."""
    pattern = pattern_of(game)

    def priority(move: Move) -> int:
        card = CARDS[str(move.card)]
        is_lead = (pattern.leads >> card) & 1
        if move.target in ("up", "down"):
            return _HOME
        return _UNCOVERS if is_lead and card in pattern.beneath else _OTHER

    best = max(map(priority, moves))
    return rng.choice([move for move in moves if priority(move) == best])


PLAYERS: dict[str, Player] = {"random": _play_at_random, "greedy": _play_greedily}


def solve(
    game: BisleyGame, seconds: float | None = None, *, nodes: int | None = None, memory_mb: int = DEFAULT_MEMORY_MB
) -> Solution:
    """As `solitaire_agents.solve`. It visits each pattern once, depth first, and sends cards home at once."""
    if not isinstance(game, BisleyGame):
        raise InputError(f"This solver needs a game of Bisley, such as BisleyGame(17), not {brief(game)}")
    most_nodes, most_seconds, memory = check_limits(seconds, nodes, memory_mb)
    started = time.perf_counter()
    search = _Search(min(most_nodes, memory // _BYTES_FOR_A_PATTERN), started + most_seconds)
    releases = search.win_from(pattern_of(game))
    moves: list[Move] = []
    if releases is None:
        verdict = UNKNOWN if search.is_cut_short else UNWINNABLE
    else:
        verdict = WINNABLE
        replayed = game.copy()
        for release in releases:
            moves += play_release(replayed, release)
    return Solution(verdict, moves, len(search.seen), time.perf_counter() - started)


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
