"""Let a guide play a position to its end, in one reshuffle of the unseen cards."""

from typing import Any, TypeAlias

import numpy as np

from solitaire_agents.scoring import Player, new_scores, score_moves
from solitaire_env.engine import (
    NO_MOVE,
    POSITION,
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
    new_generator,
    new_move_list,
    new_position,
    next_word,
    play,
    resample,
    visible_digest,
    visible_seed,
)
from solitaire_env.engine.lowlevel import copy_record, entry, kernel, short_range, stack_allocator

MAX_CANDIDATES = 16
_VISITED_SLOTS = 1024

ENDING = np.dtype([("won", np.bool_), ("face_down", np.int64)], align=True)
# Many moves only change the order of play. A playout that reaches another's position will end as that one did.
_DETERMINIZATION = np.dtype(
    [
        ("position", POSITION),
        ("random_state", np.uint64),
        ("salt", np.uint64),  # makes the visits of earlier reshuffles void
        ("stops_early", np.bool_),  # whether a playout counts as won as soon as `first_moves_win`
        ("records_visits", np.bool_),
        ("endings", ENDING, MAX_CANDIDATES),
        ("visited", [("digest", np.uint64), ("candidate", np.int64)], _VISITED_SLOTS),
    ],
    align=True,
)
Determinization: TypeAlias = Any
new_determinization = stack_allocator(_DETERMINIZATION)


@kernel
def best_index(scores: Floats, count: int) -> int:
    best = 0
    for index in short_range(count):
        best = index if scores[index] > scores[best] else best
    return best


@kernel
def start_sampling(
    sample: Determinization, position: Position, rules: RulesRecord, seed: np.uint64, stops_early: bool
) -> None:
    """Set `sample` to the position, with random numbers that depend only on the seed and on what is seen."""
    copy_record(position, sample.position)
    sample.random_state = sample.salt = visible_seed(position, rules, seed)
    sample.stops_early, sample.records_visits = stops_early, True
    for visit in sample.visited:
        visit.digest = 0


@kernel
def reshuffle(sample: Determinization, rules: RulesRecord) -> None:
    """Deal the sample's unseen cards anew, and forget the positions visited."""
    generator = new_generator()
    generator.random_state = sample.random_state
    resample(sample.position, rules, generator)
    sample.salt = next_word(generator)
    sample.random_state = generator.random_state


@kernel
def first_moves_win(start: Position, rules: RulesRecord) -> bool:
    """Whether always making the first useful move wins. It mostly does once no card is face down, at little cost."""
    position, moves = new_position(), new_move_list()
    copy_record(start, position)
    while True:
        list_moves(position, rules, True, rules.passes == UNLIMITED, moves)
        if moves.count == 0:
            return is_won(position, rules)
        play(position, rules, moves.items[0])


@kernel
def _first_visitor(sample: Determinization, position: Position, rules: RulesRecord, candidate: int) -> int:
    """The candidate whose playout first came to this position in this reshuffle. It may be this one."""
    digest = visible_digest(position, rules, sample.salt)
    visit = sample.visited[digest % np.uint64(_VISITED_SLOTS)]
    if visit.digest == digest:
        return int(visit.candidate)
    if sample.records_visits:
        visit.digest, visit.candidate = digest, candidate
    return candidate


@kernel
def play_out(guide: Player, sample: Determinization, rules: RulesRecord, move: PackedMove, candidate: int) -> None:
    """Make the move, then the guide's, and fill in `sample.endings[candidate]`."""
    position, moves, scores, direct = new_position(), new_move_list(), new_scores().values, rules.passes == UNLIMITED
    copy_record(sample.position, position)
    play(position, rules, move)
    if direct:
        look_through_stock(position, rules)
    ending, tried_at = sample.endings[candidate], -1
    ending.won, ending.face_down = True, 0
    while position.face_down_total or position.talon_size:
        if sample.stops_early and position.face_down_total == 0 and position.talon_size != tried_at:
            tried_at = position.talon_size
            if first_moves_win(position, rules):
                return
        list_moves(position, rules, True, direct, moves)
        if moves.count == 0:
            ending.won, ending.face_down = False, position.face_down_total
            return
        if moves.count > 1:
            first = _first_visitor(sample, position, rules, candidate)
            if first != candidate:
                copy_record(sample.endings[first], ending)
                return
            score_moves(guide, position, rules, moves, scores)
        play(position, rules, moves.items[best_index(scores, moves.count)])


@kernel
def outcome_of(ending: Any, rules: RulesRecord, partial_credit: float) -> float:
    return 1.0 if ending.won else float(partial_credit * (1 - ending.face_down / rules.dealt_face_down))


@entry
def play_lines_out(
    guides: Records, setups: Records, positions: Records, lines: Integers, seed: np.uint64, wins: Integers
) -> None:
    """Play each line, padded with NO_MOVE, and then as the guide does. A row of `wins` is for one reshuffle."""
    sample, start, rules = new_determinization(), new_position(), setups[0].rules
    start_sampling(sample, positions[0], rules, seed, True)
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
            play_out(guides[0], sample, rules, lines[row, last], row)
            wins[index, row] = sample.endings[row].won
