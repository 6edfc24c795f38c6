"""Random and greedy play. Both leave ties to chance."""

import numpy as np

from solitaire_agents.scoring import Player, score_moves
from solitaire_env.engine import (
    DRAW,
    NO_COLUMN,
    WASTE,
    Floats,
    MoveList,
    PackedMove,
    Position,
    RulesRecord,
    card_of,
    is_column,
    is_foundation,
    lead_of,
    only,
    source_of,
    target_of,
    turning_column,
)
from solitaire_env.engine.lowlevel import implement, kernel, short_range

BASELINE = np.dtype([("greedy", np.bool_)])

# Greedy's priorities, the lowest first.
_OTHER, _DRAW, _EMPTIES_COLUMN, _FROM_WASTE, _TURNS_CARD, _HOME, _HOME_AND_TURNS_CARD = range(7)


@kernel
def _greedy_priority(position: Position, rules: RulesRecord, move: PackedMove) -> int:
    if move == DRAW:
        return _DRAW
    source = source_of(move)
    whole_run = is_column(source) and only(card_of(move)) == lead_of(position.face_up[source])
    turns_card = whole_run and turning_column(position, rules, source) != NO_COLUMN
    if is_foundation(target_of(move)):
        return _HOME_AND_TURNS_CARD if turns_card else _HOME
    if turns_card:
        return _TURNS_CARD
    if source == WASTE:
        return _FROM_WASTE
    return _EMPTIES_COLUMN if whole_run else _OTHER


@kernel
def _score(player: Player, position: Position, rules: RulesRecord, moves: MoveList, scores: Floats) -> None:
    for index in short_range(moves.count):
        scores[index] = _greedy_priority(position, rules, moves.items[index]) if player.greedy else 0


implement(score_moves, BASELINE, _score)
