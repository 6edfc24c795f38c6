"""A player is a record, holding its weights or settings, for which `score_moves` has an implementation."""

from typing import Any, TypeAlias

import numpy as np

from solitaire_env.engine import MAX_MOVES, Floats, MoveList, Position, RulesRecord
from solitaire_env.engine.lowlevel import stack_allocator

Player: TypeAlias = Any

new_scores = stack_allocator(np.dtype([("values", np.float32, MAX_MOVES)]))


def score_moves(player: Player, position: Position, rules: RulesRecord, moves: MoveList, scores: Floats) -> None:
    """Give each move a score. The player makes the move that scores highest."""
    raise TypeError("score_moves runs only in compiled code")
