"""Bisley's solver. It visits each pattern once, depth first, and sends cards home at once."""

import time

from solitaire_agents.solver.finding import UNKNOWN, UNWINNABLE, WINNABLE
from solitaire_env import Move
from solitaire_env.bisley import BisleyGame, Pattern, Release, pattern_of, play_release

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
