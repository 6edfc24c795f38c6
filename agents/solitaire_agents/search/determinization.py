"""Determinization: guess at the unseen cards by reshuffling them, so that a search can play past them fairly."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from solitaire_env.engine import (
    NO_CARD,
    POSITION,
    UNLIMITED,
    Integers,
    Position,
    RulesRecord,
    look_through_stock,
    new_generator,
    next_word,
    only,
    resample,
    visible_digest,
    visible_seed,
)
from solitaire_env.engine.lowlevel import columns_holding, copy_record, kernel, stack_allocator, trailing_zeros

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
