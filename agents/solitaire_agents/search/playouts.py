"""Reshuffle the unseen cards, and play lines to the end in those reshuffles."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.scoring import Player, new_scores, score_moves
from solitaire_env.engine import (
    NO_CARD,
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
    only,
    play,
    resample,
    visible_digest,
    visible_seed,
)
from solitaire_env.engine.lowlevel import (
    columns_holding,
    copy_record,
    entry,
    kernel,
    short_range,
    stack_allocator,
    trailing_zeros,
)

MAX_CANDIDATES = 16
_VISITED_SLOTS = 1024

_ENDING = np.dtype([("won", np.bool_), ("face_down", np.int64)], align=True)
# One reshuffle, and the playouts of some candidate moves in it.
# Many moves only change the order of play. A playout that reaches another's position will end as that one did.
_DETERMINIZATION = np.dtype(
    [
        ("position", POSITION),
        ("random_state", np.uint64),
        ("salt", np.uint64),  # makes the visits of earlier reshuffles void
        ("stops_early", np.bool_),  # whether a playout counts as won as soon as `first_moves_win`
        ("records_visits", np.bool_),
        ("endings", _ENDING, MAX_CANDIDATES),
        ("visited", [("digest", np.uint64), ("candidate", np.int64)], _VISITED_SLOTS),
    ],
    align=True,
)
Determinization: TypeAlias = Any
new_determinization = stack_allocator(_DETERMINIZATION)


@kernel
def start_sampling(
    sample: Determinization, position: Position, rules: RulesRecord, seed: np.uint64, stops_early: bool
) -> None:
    """Set `sample` to the position, with random numbers that depend only on the seed and on what is seen."""
    copy_record(position, sample.position)
    sample.random_state = visible_seed(position, rules, seed)
    sample.salt = sample.random_state
    sample.stops_early = stops_early
    sample.records_visits = True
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
def first_visitor(sample: Determinization, position: Position, rules: RulesRecord, candidate: int) -> int:
    """The candidate whose playout first came to this position in this reshuffle. It may be this one."""
    digest = visible_digest(position, rules, sample.salt)
    visit = sample.visited[digest % np.uint64(_VISITED_SLOTS)]
    if visit.digest == digest:
        return int(visit.candidate)
    if sample.records_visits:
        visit.digest = digest
        visit.candidate = candidate
    return candidate


def latin_reshuffles(unseen: Integers, count: int, rng: np.random.Generator) -> Iterator[Integers]:
    """Orders of the unseen cards, one to a row, in Latin squares: each card comes as often in each place.

    A square at a time also keeps each compiled call short, as none hears Ctrl-C.
    """
    side = max(len(unseen), 1)
    for done in range(0, count, side):
        row_shifts = rng.permutation(side)[: count - done]
        column_shifts = rng.permutation(len(unseen))
        cards = rng.permutation(unseen)
        yield cards[np.add.outer(row_shifts, column_shifts) % side]


@kernel
def reveal(position: Position, rules: RulesRecord, cards: Integers, turned: int) -> int:
    """Show the cards that an afterstate is about to, and return how many face-down cards have then been turned.

    `cards` has those in the order of their turning, and ends with the stock. So every line meets the same luck.
    """
    turning_columns = columns_holding(position.face_up, only(NO_CARD))
    if turning_columns:
        position.face_up[trailing_zeros(turning_columns)] = only(cards[turned])
        turned += 1
    shown = position.talon_size if rules.passes == UNLIMITED else position.waste_size
    talon_start = len(cards) - position.talon_size
    for slot in range(position.talon_seen, shown):
        position.talon[slot] = cards[talon_start + slot]
    if rules.passes == UNLIMITED:
        look_through_stock(position, rules)
    position.talon_seen = max(position.talon_seen, shown)
    return turned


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
