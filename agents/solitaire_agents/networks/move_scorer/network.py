"""The move scorer's forward pass: one small network, with shared weights, run on each move."""

import numpy as np

from solitaire_agents.networks.move_scorer.features import (
    MOVE_WIDTH,
    TABLE_WIDTH,
    describe_move,
    describe_table,
    new_move_features,
    new_table_features,
)
from solitaire_agents.networks.move_scorer.summary import new_summary, summarize
from solitaire_agents.scoring import Player, score_moves
from solitaire_env.engine import Floats, MoveList, Position, RulesRecord
from solitaire_env.engine.lowlevel import implement, kernel, linear_layer, short_range, stack_allocator

FIRST_WIDTH = 64
SECOND_WIDTH = 32

# Matrices have a row for each input.
MOVE_SCORER_WEIGHTS = np.dtype(
    [
        ("table_weights", np.float32, (TABLE_WIDTH, FIRST_WIDTH)),
        ("table_bias", np.float32, (FIRST_WIDTH,)),
        ("move_weights", np.float32, (MOVE_WIDTH, FIRST_WIDTH)),
        ("second_weights", np.float32, (FIRST_WIDTH, SECOND_WIDTH)),
        ("second_bias", np.float32, (SECOND_WIDTH,)),
        ("score_weights", np.float32, (SECOND_WIDTH,)),
    ]
)

_new_layers = stack_allocator(
    np.dtype(
        [("table", np.float32, FIRST_WIDTH), ("first", np.float32, FIRST_WIDTH), ("second", np.float32, SECOND_WIDTH)]
    )
)


@kernel
def _score(player: Player, position: Position, rules: RulesRecord, moves: MoveList, scores: Floats) -> None:
    """Score each move by the network, in the context of the table."""
    summary = new_summary()
    table = new_table_features()
    move = new_move_features()
    layers = _new_layers()
    summarize(position, rules, summary)
    describe_table(summary, rules, table)
    linear_layer(table, player.table_weights, player.table_bias, layers.table, rectify=False)
    for index in short_range(moves.count):
        describe_move(summary, rules, moves.items[index], move)
        linear_layer(move, player.move_weights, layers.table, layers.first, rectify=True)
        linear_layer(layers.first, player.second_weights, player.second_bias, layers.second, rectify=True)
        score = np.float32(0)
        for unit in range(SECOND_WIDTH):
            score += layers.second[unit] * player.score_weights[unit]
        scores[index] = score


implement(score_moves, MOVE_SCORER_WEIGHTS, _score)
