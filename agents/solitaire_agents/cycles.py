"""Keep a planning agent out of cycles when it is loaded anew for each move.

Such an agent makes only the first move of each line. Where two arrangements of the cards are equally good, the line
from each may begin by shifting into the other.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from solitaire_agents.lines import FindLines, after_drawing, padded
from solitaire_env import Game, Rules
from solitaire_env.engine import DRAW, NO_MOVE, Integers, PackedMove, Records
from solitaire_env.game import game_holding, pack_move, plain_moves, positions_of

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
