"""Bisley's players."""

import random
from collections.abc import Callable

from solitaire_env import Move
from solitaire_env.bisley import BisleyGame, pattern_of
from solitaire_env.game import CARDS

__all__ = ["PLAYERS", "Player"]

Player = Callable[[BisleyGame, list[Move], random.Random], Move]  # it chooses among the moves, of which there is one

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
