"""Let a policy play a position to its end, in one reshuffle of the unseen cards."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.scoring import Player, new_scores, score_moves
from solitaire_agents.search.determinization import (
    Determinization,
    first_visitor,
    new_determinization,
    reshuffle,
    start_sampling,
)
from solitaire_env.engine import (
    NO_MOVE,
    UNLIMITED,
    Floats,
    Integers,
    PackedMove,
    Position,
    Records,
    RulesRecord,
    is_won,
    list_moves,
    look_through_stock,
    new_move_list,
    new_position,
    play,
)
from solitaire_env.engine.lowlevel import copy_record, entry, kernel, short_range


@kernel
def best_index(scores: Floats, count: int) -> int:
    best = 0
    for index in short_range(count):
        if scores[index] > scores[best]:
            best = index
    return best


@kernel
def first_moves_win(start: Position, rules: RulesRecord) -> bool:
    """Whether always making the first useful move wins. It mostly does once no card is face down, at little cost."""
    position = new_position()
    moves = new_move_list()
    copy_record(start, position)
    while True:
        list_moves(position, rules, useful=True, direct=rules.passes == UNLIMITED, moves=moves)
        if moves.count == 0:
            return is_won(position, rules)
        play(position, rules, moves.items[0])


@kernel
def play_out(policy: Player, sample: Determinization, rules: RulesRecord, move: PackedMove, candidate: int) -> None:
    """Make the move, then the policy's, and fill in `sample.endings[candidate]`."""
    position = new_position()
    moves = new_move_list()
    scores = new_scores().values
    direct = rules.passes == UNLIMITED
    copy_record(sample.position, position)
    play(position, rules, move)
    if direct:
        look_through_stock(position, rules)
    ending = sample.endings[candidate]
    ending.won = True
    ending.face_down = 0
    tried_at = -1  # the talon's size when `first_moves_win` last failed
    while position.face_down_total or position.talon_size:
        if sample.stops_early and position.face_down_total == 0 and position.talon_size != tried_at:
            tried_at = position.talon_size
            if first_moves_win(position, rules):
                return
        list_moves(position, rules, useful=True, direct=direct, moves=moves)
        if moves.count == 0:
            ending.won = False
            ending.face_down = position.face_down_total
            return
        if moves.count > 1:
            first = first_visitor(sample, position, rules, candidate)
            if first != candidate:
                copy_record(sample.endings[first], ending)
                return
            score_moves(policy, position, rules, moves, scores)
        play(position, rules, moves.items[best_index(scores, moves.count)])


@kernel
def outcome_of(ending: Any, rules: RulesRecord, partial_credit: float) -> float:
    """1 for a win. A loss earns partial credit for the share of cards turned."""
    if ending.won:
        return 1.0
    return float(partial_credit * (1 - ending.face_down / rules.dealt_face_down))


@entry
def play_lines_out(
    policies: Records, setups: Records, positions: Records, lines: Integers, seed: np.uint64, wins: NDArray[np.float64]
) -> None:
    """Play each line, padded with NO_MOVE, and then as the policy does. A row of `wins` is for one reshuffle."""
    rules = setups[0].rules
    sample = new_determinization()
    start = new_position()
    start_sampling(sample, positions[0], rules, seed, stops_early=True)
    for index in range(len(wins)):
        copy_record(positions[0], sample.position)
        reshuffle(sample, rules)
        copy_record(sample.position, start)
        for row in short_range(len(lines)):
            copy_record(start, sample.position)
            last = 0
            while last + 1 < lines.shape[1] and lines[row, last + 1] != NO_MOVE:
                play(sample.position, rules, lines[row, last])
                last += 1
            play_out(policies[0], sample, rules, lines[row, last], row)
            wins[index, row] = sample.endings[row].won
