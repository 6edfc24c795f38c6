"""A line that an agent has begun, such as the draws towards a stock card, is filed under the positions on its way.

So it belongs to the game, and one agent can play many games at once.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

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

_LEAST_CAPACITY = 2**19
_ROOM_FOR_A_GAME = 16


@kernel
def first_plain_move(move: PackedMove) -> PackedMove:
    return DRAW if draws_of(move) else move


@kernel
def after_first_plain_move(move: PackedMove) -> PackedMove:
    """What is left of some draws and a play, or UNDECIDED."""
    return after_draws(without_draws(move), draws_of(move) - 1) if draws_of(move) else UNDECIDED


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
    rules, position, count = setups[0].rules, new_position(), 0
    for row in range(len(lines)):
        copy_record(positions[row], position)
        started = False
        for move in lines[row]:
            while move >= 0:
                if started and len(keys):
                    keys[count], moves[count] = key_of(position, rules), move
                count, started = count + started, True
                if len(keys):
                    play(position, rules, first_plain_move(move))
                move = after_first_plain_move(move)
    return count


class LineMemory:
    """A bounded cache. It forgets the older of two generations, each large enough for the batch being played."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self._setups = rules, make_setup(rules)
        self._recent: dict[int, PackedMove] = {}
        self._older: dict[int, PackedMove] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return LineMemory, (self._rules,)

    def recall(self, positions: Records) -> Integers:
        """The move that is due in each position, or UNDECIDED."""
        recent, older = self._recent, self._older
        if not (recent or older):
            return np.full(len(positions), UNDECIDED)
        keys = np.empty(len(positions), np.uint64)
        key_positions(self._setups, positions, keys, 0, len(keys))
        listed = keys.tolist()
        return np.fromiter(map(recent.get, listed, map(older.get, listed, itertools.repeat(UNDECIDED))), np.int64)

    def next_moves(self, positions: Records, find_lines: Callable[[Records], Integers]) -> Integers:
        """For each position the move that is due, or else the first of a new line, which may be NO_MOVE.

        `find_lines` gives a row of moves for each position, padded with NO_MOVE. Nothing in it may rest on luck.
        """
        moves = self.recall(positions)
        rows = (moves == UNDECIDED).nonzero()[0]
        if len(rows):
            undecided = positions if len(rows) == len(positions) else positions.take(rows)
            lines = find_lines(undecided)
            moves[rows] = lines[:, 0]
            self._remember(undecided, lines, max(_LEAST_CAPACITY, _ROOM_FOR_A_GAME * len(positions)))
        return moves

    def _remember(self, positions: Records, lines: Integers, capacity: int) -> None:
        count = _follow_lines(self._setups, positions, lines, np.empty(0, np.uint64), np.empty(0, np.int64))
        if count:
            keys, moves = np.empty(count, np.uint64), np.empty(count, np.int64)
            _follow_lines(self._setups, positions, lines, keys, moves)
            if len(self._recent) >= capacity:
                self._recent, self._older = {}, self._recent
            self._recent.update(zip(keys.tolist(), moves.tolist(), strict=True))


def padded(lines: Sequence[Sequence[PackedMove]]) -> Integers:
    array = np.full((len(lines), max([1, *map(len, lines)])), NO_MOVE)
    for row, line in zip(array, lines, strict=True):
        row[: len(line)] = line
    return array
