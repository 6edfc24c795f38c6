"""Agents decide on lines of several moves, such as the draws towards a stock card, but are asked for one at a time.

A cache of the planned moves, keyed by position, lets one agent play many games at once.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solitaire_env import Rules
from solitaire_env.engine import (
    DRAW,
    GIVE_UP,
    NO_MOVE,
    Integers,
    PackedMove,
    Position,
    Records,
    Setup,
    action_of,
    after_draws,
    draws_of,
    key_of,
    key_positions,
    new_position,
    play,
    without_draws,
)
from solitaire_env.engine.lowlevel import copy_record, entry, kernel
from solitaire_env.game import make_setup

UNDECIDED = -2  # in place of a move
# It gives a row of moves for each position, padded with NO_MOVE. Only a row's last move may show a card.
FindLines: TypeAlias = Callable[[Records], Integers]

_LEAST_CAPACITY = 2**19
_ROOM_FOR_A_GAME = 16


@kernel
def first_plain_move(move: PackedMove) -> PackedMove:
    return DRAW if draws_of(move) else move


@kernel
def after_first_plain_move(move: PackedMove) -> PackedMove:
    """What is left of some draws and a play, or UNDECIDED."""
    if draws_of(move) == 0:
        return UNDECIDED
    return after_draws(without_draws(move), draws_of(move) - 1)


@kernel
def action_towards(position: Position, setup: Setup, move: PackedMove) -> int:
    """The action that makes the move, or its first draw."""
    return action_of(setup.actions, position, move if setup.direct else first_plain_move(move))


@entry
def actions_towards(setups: Records, positions: Records, moves: Integers, actions: Integers) -> None:
    for row in range(len(moves)):
        actions[row] = GIVE_UP if moves[row] == NO_MOVE else action_towards(positions[row], setups[0], moves[row])


@entry
def _follow_lines(
    setups: Records, positions: Records, lines: Integers, keys: NDArray[np.uint64], moves: Integers
) -> int:
    """List each position after a line's first, with the move that is due there. With empty outputs, only count."""
    rules = setups[0].rules
    position = new_position()
    only_counts = len(keys) == 0
    count = 0
    for row in range(len(lines)):
        copy_record(positions[row], position)
        is_first = True
        for move in lines[row]:
            while move != NO_MOVE and move != UNDECIDED:
                if not is_first:
                    if not only_counts:
                        keys[count] = key_of(position, rules)
                        moves[count] = move
                    count += 1
                is_first = False
                if not only_counts:
                    play(position, rules, first_plain_move(move))
                move = after_first_plain_move(move)
    return count


class LineMemory:
    """A bounded cache of planned moves. It keeps two generations, each large enough for the batch being played."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._setups = make_setup(rules)
        self._recent: dict[int, PackedMove] = {}
        self._older: dict[int, PackedMove] = {}
        self.is_unused = True

    def __reduce__(self) -> tuple[Any, ...]:
        return LineMemory, (self._rules,)

    def recall(self, positions: Records) -> Integers:
        """The move that is due in each position, or UNDECIDED."""
        recent = self._recent
        older = self._older
        if not (recent or older):
            return np.full(len(positions), UNDECIDED)
        listed = self._keys(positions)
        defaults = map(older.get, listed, itertools.repeat(UNDECIDED))
        return np.fromiter(map(recent.get, listed, defaults), np.int64)

    def next_moves(self, positions: Records, find_lines: FindLines) -> Integers:
        """For each position the move that is due, or else the first of a new line, which may be NO_MOVE."""
        self.is_unused = False
        moves = self.recall(positions)
        rows = (moves == UNDECIDED).nonzero()[0]
        if len(rows):
            undecided = positions if len(rows) == len(positions) else positions.take(rows)
            lines = find_lines(undecided)
            moves[rows] = lines[:, 0]
            self._remember(undecided, lines, max(_LEAST_CAPACITY, _ROOM_FOR_A_GAME * len(positions)))
        return moves

    def keep_to(self, positions: Records, moves: Integers) -> None:
        """Give these moves whenever these positions are asked about again."""
        self._recent.update(zip(self._keys(positions), moves.tolist(), strict=True))

    def _keys(self, positions: Records) -> list[int]:
        keys = np.empty(len(positions), np.uint64)
        key_positions(self._setups, positions, keys, 0, len(keys))
        listed: list[int] = keys.tolist()
        return listed

    def _remember(self, positions: Records, lines: Integers, capacity: int) -> None:
        count = _follow_lines(self._setups, positions, lines, np.empty(0, np.uint64), np.empty(0, np.int64))
        if count:
            keys = np.empty(count, np.uint64)
            moves = np.empty(count, np.int64)
            _follow_lines(self._setups, positions, lines, keys, moves)
            if len(self._recent) >= capacity:
                self._recent, self._older = {}, self._recent
            self._recent.update(zip(keys.tolist(), moves.tolist(), strict=True))


def is_in_repeated_pass(positions: Records, rules: Rules) -> NDArray[np.bool_]:
    """Whether each game is part-way through a pass that it began with a redeal, and has only drawn since."""
    waste = positions["waste_size"]
    is_in_step = (waste % rules.draw == 0) | (waste == positions["talon_size"])  # a layout may say otherwise
    has_seen_stock = positions["talon_seen"] == positions["talon_size"]
    in_repeated_pass: NDArray[np.bool_] = (positions["idle_redeals"] > 0) & (waste > 0) & is_in_step & has_seen_stock
    return in_repeated_pass


def lines_that_end_a_pass(find_lines: FindLines, rules: Rules, positions: Records) -> Integers:
    """The lines of an agent that picks among the stock's cards, such that it cannot go round the stock for ever.

    Without its cache it decides anew after every draw, and may always prefer a card that is further on. So in a
    repeated pass it decides as at the start of that pass, which gives the same card each time, until that is reached.
    """
    repeated_rows = np.flatnonzero(is_in_repeated_pass(positions, rules)).tolist()
    if not repeated_rows:
        return find_lines(positions)
    starts = positions.copy()
    draws_made = np.zeros(len(positions), np.int64)
    draws_made[repeated_rows] = np.ceil(positions["waste_size"][repeated_rows] / rules.draw)
    starts["waste_size"][repeated_rows] = 0
    starts["moves_played"] = np.maximum(starts["moves_played"] - draws_made, 0)
    lines = find_lines(starts).tolist()
    for row in repeated_rows:
        rest = after_drawing(lines[row], int(draws_made[row]))
        if rest is None:  # the draws were not its own
            (rest,) = find_lines(positions[row : row + 1]).tolist()
        lines[row] = rest
    return padded(lines)


def after_drawing(line: list[PackedMove], draws: int) -> list[PackedMove] | None:
    """What is left of a line after so many draws, or None if it does not begin with as many."""
    if line[:draws] == [DRAW] * draws:
        rest = [move for move in line[draws:] if move != NO_MOVE]
        return rest or None
    first = _with_fewer_draws(line[0], draws)
    return None if first == UNDECIDED else [first, *line[1:]]


@entry
def _with_fewer_draws(move: PackedMove, draws: int) -> PackedMove:
    """UNDECIDED if the move has too few."""
    if move == NO_MOVE or draws_of(move) < draws:
        return UNDECIDED
    return after_draws(without_draws(move), draws_of(move) - draws)


def padded(lines: Sequence[Sequence[PackedMove]]) -> Integers:
    """A row for each line, filled up with NO_MOVE."""
    longest = max(map(len, lines), default=0)
    array = np.full((len(lines), max(longest, 1)), NO_MOVE)
    for row, line in zip(array, lines, strict=True):
        row[: len(line)] = line
    return array
