"""Moves and lines in words."""

import itertools
import textwrap
from collections.abc import Sequence

from solitaire_env import Game, Move
from solitaire_env.game import view_of
from solitaire_training.coach.lines import DRAW, positions, unseen_in_stock

_PLACES = {"w": "the waste", "up": "the Ace pile", "down": "the King pile", "r": "the reserve"}
_SUITS = str.maketrans({"C": "♣", "D": "♦", "H": "♥", "S": "♠", "T": "10"})
_TEXT_WIDTH = 79


def describe(moves: Sequence[Move], most: int | None = None) -> str:
    """Moves in notation, such as "draw x3, 7H:w-t2". After `most` parts it counts the rest."""
    groups = [list(same) for _, same in itertools.groupby(moves)]
    shown = groups[:most]
    text = ", ".join(str(same[0]) if len(same) == 1 else f"{same[0]} x{len(same)}" for same in shown)
    left = len(moves) - sum(map(len, shown))
    return f"{text} and {left} more" if left else text


def line_parts(game: Game, line: Sequence[Move]) -> list[str]:
    """A line to be played from this position: each card's move in notation, and each run of draws in words."""
    games = list(positions(game, line))
    parts = []
    made = 0
    for is_draw, group in itertools.groupby(line, DRAW.__eq__):
        moves = list(group)
        end = made + len(moves)
        if is_draw:
            next_move = line[end] if end < len(line) else None
            parts.append(_draws_in_words(games[made : end + 1], next_move))
        else:
            parts += map(str, moves)
        made = end
    return parts


def line_in_words(game: Game, line: Sequence[Move]) -> str:
    """A whole line, such as "draw until KC shows, KC:w-t2, 9D:t4-t1"."""
    return ", ".join(line_parts(game, line))


def _draws_in_words(games: Sequence[Game], next_move: Move | None) -> str:
    """`games` are the positions before the draws and after each. It names only a card that is known to be there."""
    draws = len(games) - 1
    tops = [view_of(game).waste[-1:] for game in games[1:]]
    shows_new_card = unseen_in_stock(games[-1]) < unseen_in_stock(games[0])
    # Draws that end a line stop at an unseen or a forgotten card.
    if next_move is None or shows_new_card or not tops[-1]:
        return describe([DRAW] * draws)
    (card,) = tops[-1]
    times = tops.count((card,))  # its twin may come first
    if times == 1:
        return f"draw until {card} shows"
    return f"draw until {card} has shown {'twice' if times == 2 else f'{times} times'}"


def in_words(move: Move) -> str:
    """Such as "7♥ from the waste to column 2"."""
    if move.card is None or move.source is None or move.target is None:
        return "a draw"
    return f"{move.card.translate(_SUITS)} from {_place(move.source)} to {_place(move.target)}"


def _place(place: str) -> str:
    return _PLACES.get(place) or f"column {place[1:]}"


def listed(items: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def counted(count: int, noun: str) -> str:
    """Such as "1 move" or "1,200 moves"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def wrapped(text: str, indent: str = "") -> str:
    """Text for a terminal. Rows after the first get the indent, and a move is never split at its hyphen."""
    return textwrap.fill(text, _TEXT_WIDTH, subsequent_indent=indent, break_on_hyphens=False)
