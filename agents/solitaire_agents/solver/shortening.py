"""Strip the detours from a winning line, and spell it out in plain moves."""

import time

import numpy as np

from solitaire_agents.solver.nodes import is_as_good_as_won
from solitaire_agents.solver.steps import Step, list_steps, lowest_card_home, move_in, take_step, uncovering_move
from solitaire_env.engine import (
    EVERY_CARD,
    NO_MOVE,
    Integers,
    PackedMove,
    Position,
    Records,
    Setup,
    after_draws,
    card_of,
    draws_of,
    is_column,
    is_won,
    list_moves,
    new_move_list,
    new_position,
    only,
    pack,
    play,
    source_of,
    target_of,
)
from solitaire_env.engine.lowlevel import (
    columns_topped_by,
    copy_record,
    entry,
    kernel,
    short_range,
    trailing_zeros,
)

_FAILED = -1


@kernel
def _alike(place: int, other: int) -> bool:
    return place == other or (is_column(place) and is_column(other))


@kernel
def _nearest_step(position: Position, setup: Setup, wanted: Step) -> Step:
    """The step most like `wanted`. After an edit its card may lie in another column, or need other draws."""
    steps = new_move_list()
    nearest = NO_MOVE
    best = -1
    if setup.useful:
        list_moves(position, setup.rules, useful=True, direct=True, moves=steps)
    else:
        list_steps(position, setup.rules, EVERY_CARD, steps)
    for index in short_range(steps.count):
        step = steps.items[index]
        source = source_of(step)
        target = target_of(step)
        if card_of(step) == card_of(wanted) and _alike(source, source_of(wanted)) and _alike(target, target_of(wanted)):
            same_draws = draws_of(move_in(step)) == draws_of(move_in(wanted))
            same_source = source == source_of(wanted)
            same_target = target == target_of(wanted)
            likeness = 4 * same_source + 2 * same_draws + same_target  # each outweighs all that follow it
            if likeness > best:
                nearest = step
                best = likeness
    return nearest


@kernel
def _follow(start: Position, setup: Setup, line: Integers, out: Integers) -> int:
    """Play the steps of the line that are not NO_MOVE. Return the number of steps that won, or _FAILED."""
    position = new_position()
    count = 0
    copy_record(start, position)
    for wanted in line:
        if is_as_good_as_won(position):
            break
        if wanted != NO_MOVE:
            out[count] = _nearest_step(position, setup, wanted)
            if out[count] == NO_MOVE:
                return _FAILED
            take_step(position, setup.rules, out[count])
            count += 1
    return count if is_as_good_as_won(position) else _FAILED


@entry
def _drop_first_step(setups: Records, positions: Records, line: Integers, out: Integers) -> int:
    """Try to do without the first step, or to merge it with its card's next. Failing that, take it."""
    first = line[0]
    again = 1  # where its card next moves, or else the last step
    while again < len(line) - 1 and card_of(line[again]) != card_of(first):
        again += 1
    again = min(again, len(line) - 1)
    second = line[again]
    merged = after_draws(pack(card_of(first), source_of(first), target_of(second)), draws_of(move_in(first)))
    edits = ((NO_MOVE, second), (NO_MOVE, NO_MOVE), (merged, NO_MOVE), (NO_MOVE, merged))
    moves_again = again > 0 and card_of(second) == card_of(first)
    for index in range(len(edits) if moves_again else 1):
        new_first, new_second = edits[index]
        line[again] = new_second
        line[0] = new_first
        count = _follow(positions[0], setups[0], line, out)
        line[again] = second
        line[0] = first
        if count != _FAILED:
            return count
    # With two decks the card's twin may lie uncovered, and save the move that uncovers this one.
    twins = columns_topped_by(positions[0].face_up, only(card_of(first)))
    if twins and first != move_in(first):
        line[0] = pack(card_of(first), trailing_zeros(twins), target_of(first))
        count = _follow(positions[0], setups[0], line, out)
        line[0] = first
        if count != _FAILED:
            return count
    take_step(positions[0], setups[0].rules, first)
    return _FAILED


def _without_detours(setups: Records, positions: Records, steps: list[Step], deadline: float) -> list[Step]:
    """Edit the line until no step can be left out or merged with the next step of its card, or time is up."""
    line = np.array(steps, np.int64)
    while True:
        length = len(line)
        done = 0
        standing = positions.copy()
        out = np.empty_like(line)
        while done < len(line) and time.perf_counter() < deadline:
            count = _drop_first_step(setups, standing, line[done:], out)
            if count == _FAILED:
                done += 1
            else:
                line = np.concatenate([line[:done], out[:count]])
        if len(line) == length:
            return list(map(int, line))


@entry
def _spell_out(setups: Records, positions: Records, steps: Integers, out: Integers) -> int:
    """Fill `out` with the plain moves of the steps, and then those that send the runs home. Count them."""
    position = positions[0]
    rules = setups[0].rules
    count = 0
    for step in steps:
        if uncovering_move(position, step) != NO_MOVE:
            out[count] = uncovering_move(position, step)
            count += 1
        out[count] = move_in(step)
        count += 1
        take_step(position, rules, step)
    while not is_won(position, rules):
        out[count] = lowest_card_home(position)
        play(position, rules, out[count])
        count += 1
    return count


def winning_moves(setups: Records, positions: Records, found: list[Step], deadline: float) -> list[PackedMove]:
    """The moves of a line that leaves only runs, shortened until the deadline, then those that send the runs home."""
    steps = _without_detours(setups, positions, found, deadline)
    out = np.empty(2 * len(steps) + setups[0]["rules"]["cards"], np.int64)
    count = _spell_out(setups, positions.copy(), np.array(steps, np.int64), out)
    return list(map(int, out[:count]))
