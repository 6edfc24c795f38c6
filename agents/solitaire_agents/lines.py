"""Agents decide on lines of several moves, such as the draws towards a stock card, but are asked for one at a time.

A cache of the planned moves, keyed by position, lets one agent play many games at once.
"""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solitaire_env import Game, Rules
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
from solitaire_env.game import game_holding, make_setup, pack_move, plain_moves, positions_of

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
    """A bounded cache of planned moves. It keeps two generations, each large enough for the batch being played.

    An agent that `picks_from_stock` is kept from going round the stock for ever, and one that `plans` lines of several
    moves of cards is kept out of cycles, even if it is loaded anew for each move.
    """

    def __init__(self, rules: Rules, picks_from_stock: bool, plans: bool = False) -> None:
        self._rules = rules
        self._picks_from_stock = picks_from_stock
        self._plans = plans
        self._recent: dict[int, PackedMove] = {}
        self._older: dict[int, PackedMove] = {}
        self._is_unused = True

    @functools.cached_property
    def _setups(self) -> Records:
        return make_setup(self._rules)

    def __reduce__(self) -> tuple[Any, ...]:
        return LineMemory, (self._rules, self._picks_from_stock, self._plans)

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
        if self._picks_from_stock:
            find_lines = functools.partial(lines_that_end_a_pass, find_lines, self._rules)
        may_be_mid_line = self._plans and self._is_unused
        self._is_unused = False
        if not may_be_mid_line:
            return self._due_or_new(positions, find_lines)
        moves = self._due_or_new(positions, functools.partial(lines_that_leave_cycles, find_lines, self._rules))
        self._recent.update(zip(self._keys(positions), moves.tolist(), strict=True))  # so that it keeps to its way out
        return moves

    def warm_up(self, positions: Records) -> None:
        """Load the compiled code. Its games will start from their deals, so none is part-way through a line."""
        self._is_unused = False
        self._due_or_new(positions, lambda _: padded([[DRAW]]))

    def _due_or_new(self, positions: Records, find_lines: FindLines) -> Integers:
        moves = self.recall(positions)
        rows = (moves == UNDECIDED).nonzero()[0]
        if len(rows):
            undecided = positions if len(rows) == len(positions) else positions.take(rows)
            lines = find_lines(undecided)
            moves[rows] = lines[:, 0]
            self._remember(undecided, lines, max(_LEAST_CAPACITY, _ROOM_FOR_A_GAME * len(positions)))
        return moves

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


# A planning agent that is loaded anew for each move makes only the first move of each line. Where two arrangements of
# the cards are equally good, the line from each may begin by shifting into the other. What follows finds a way out.
_MOST_MOVES_FORESEEN = 200
_ROUNDS = 3  # the way out of one cycle may lead into another


class _Decision(NamedTuple):
    game: Game
    line: list[PackedMove]


_Decide: TypeAlias = Callable[[Game], _Decision]


def lines_that_leave_cycles(find_lines: FindLines, rules: Rules, positions: Records) -> Integers:
    """The usual lines, unless deciding anew after every move would lead into a cycle."""

    def decide_as_usual(game: Game) -> _Decision:
        (line,) = find_lines(positions_of(game)).tolist()
        return _Decision(game, [move for move in line if move != NO_MOVE])

    lines = []
    for position in positions[:, None]:
        decide = _cached(decide_as_usual)
        for _ in range(_ROUNDS):
            decide = _cached(functools.partial(_decide_to_leave_cycle, decide))
        lines.append(decide(game_holding(rules, position.copy(), None)).line)
    return padded(lines)


def _cached(decide: _Decide) -> _Decide:
    decisions: dict[int, _Decision] = {}

    def decide_once(game: Game) -> _Decision:
        key = game.key()
        if key not in decisions:
            decisions[key] = decide(game)
        return decisions[key]

    return decide_once


def _decide_to_leave_cycle(decide: _Decide, game: Game) -> _Decision:
    """Every position of a cycle finds the same cycle. So all can follow one line: that of the least key."""
    cycle = _cycle_ahead(decide, game)
    if not cycle:
        return decide(game)
    way_out = min(cycle, key=lambda decision: decision.game.key())
    return _rest_of_line(way_out, game) or decide(game)


def _cycle_ahead(decide: _Decide, start: Game) -> list[_Decision]:
    """The decisions that would come round again and again. Empty if the game gets on."""
    path = [decide(start)]
    keys = [start.key()]
    while len(path) < _MOST_MOVES_FORESEEN:
        following = _after_one_move(path[-1])
        if following is None or _cards_to_come(following.game) < _cards_to_come(start):
            break
        key = following.game.key()
        if key in keys:
            return path[keys.index(key) :]
        path.append(decide(following.game))
        keys.append(key)
    return []


def _rest_of_line(decision: _Decision | None, game: Game) -> _Decision | None:
    """What is left of a line when it reaches this game's position, if it does."""
    while decision and decision.game.key() != game.key():
        decision = _after_one_move(decision)
    return decision


def _after_one_move(decision: _Decision) -> _Decision | None:
    """None at a line's last move, which is the only one that may show a card."""
    if not decision.line:
        return None
    move = plain_moves(decision.line[0])[0]
    rest = after_drawing(decision.line, 1) if pack_move(move) == DRAW else decision.line[1:]
    if not rest:
        return None
    game = decision.game.copy()
    game.play(move)
    return _Decision(game, rest)


def _cards_to_come(game: Game) -> int:
    """The cards in the talon or face down. No move raises it, so no cycle passes a move that lowers it."""
    (position,) = positions_of(game)
    return int(position["talon_size"]) + int(position["face_down_total"])
