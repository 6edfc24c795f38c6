"""Step through a line of moves, tidy it, and put it in words."""

import itertools
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from solitaire_env import Game, InputError, Move
from solitaire_env.engine import PackedMove
from solitaire_env.game import packed_moves, positions_of, view_of

DRAW = Move()
FOUNDATIONS = ("up", "down")
RESERVE = "r"
_PLACES = {"w": "the waste", "up": "the Ace pile", "down": "the King pile", "r": "the reserve"}
_SUITS = str.maketrans({"C": "♣", "D": "♦", "H": "♥", "S": "♠", "T": "10"})
_TEXT_WIDTH = 79


def positions(start: Game, moves: Iterable[Move | str]) -> Iterator[Game]:
    """A separate Game for the start, and for the position after each move."""
    game = start.copy()
    yield game.copy()
    for move in moves:
        game.play(move)
        yield game.copy()


def after(start: Game, moves: Iterable[Move]) -> Game:
    """A copy of the game, with the moves made."""
    game = start.copy()
    for move in moves:
        game.play(move)
    return game


def read_moves(moves: Move | str | Iterable[Move | str]) -> list[Move]:
    """One move or several, each as a `Move` or in notation."""
    if isinstance(moves, str) or not isinstance(moves, Iterable):
        return [Move.parse(str(moves))]
    return [Move.parse(str(move)) for move in moves]


def unseen_in_stock(game: Game) -> int:
    position = positions_of(game)[0]
    return int(position["talon_size"]) - int(position["talon_seen"])


def unseen_count(game: Game) -> int:
    return game.face_down_cards + unseen_in_stock(game)


def hides_nothing(game: Game) -> bool:
    """Whether a player can name every card. A single unseen card is the one that is missing from the rest."""
    return unseen_count(game) <= 1


def check_stops_at_an_unseen_card(start: Game, moves: Sequence[Move]) -> None:
    """Whether a later move is legal would tell something of that card, unless it is the only one unseen."""
    game = start.copy()
    for move in moves:
        if not hides_nothing(start) and unseen_count(game) < unseen_count(start):
            raise InputError("A line ends with the move that shows a new card. Give the moves after it separately.")
        game.play(move)


def waste_size(game: Game) -> int:
    return int(positions_of(game)[0]["waste_size"])


def is_looking_free(game: Game) -> bool:
    """Whether the stock has unseen cards, and drawing through it comes back to this very position."""
    return game.rules.passes is None and unseen_in_stock(game) > 0 and waste_size(game) % game.rules.draw == 0


def is_free_look(game: Game, line: Sequence[Move]) -> bool:
    """Whether the line is a draw that shows new cards, and leaves every other line open."""
    return list(line) == [DRAW] and is_looking_free(game)


def start_of_pass(game: Game) -> Game | None:
    """Where the stock is known and free draws only go round it, the one position that stands for the whole round."""
    position = positions_of(game)[0]
    is_in_step = waste_size(game) % game.rules.draw == 0 or waste_size(game) == position["talon_size"]
    if game.rules.passes is not None or unseen_in_stock(game) or not is_in_step:
        return None
    start = game.copy()
    positions_of(start)["waste_size"] = 0
    positions_of(start)["redeals"] = 1
    positions_of(start)["idle_redeals"] = 0
    return start


def redrawn(line: Sequence[Move], source: Game, game: Game) -> list[Move]:
    """A line from `source`, with the draws that it needs in a game elsewhere in the same round of the stock."""
    first_play = next((index for index, move in enumerate(line) if move.source == "w"), len(line))
    moves = [move for move in line[:first_play] if move != DRAW]
    if first_play < len(line):
        wanted = waste_size(after(source, line[:first_play]))
        game = game.copy()
        while waste_size(game) != wanted:
            game.play(DRAW)
            moves.append(DRAW)
    return [*moves, *line[first_play:]]


def choices(game: Game, moves: str) -> list[PackedMove]:
    """The moves on offer. Where the stock is known and free to turn, the plays that draws reach replace the draw."""
    is_stock_open = game.rules.passes is None and not unseen_in_stock(game)
    return packed_moves(game, moves, "direct" if is_stock_open else "draw")


def opening(line: Sequence[Move]) -> tuple[Move, ...]:
    """The first card played in a line, with the draws that lead to it."""
    draws = sum(1 for _ in itertools.takewhile(DRAW.__eq__, line))
    return tuple(line[: draws + 1])


def complexity(line: Sequence[Move]) -> tuple[int, int, int]:
    """A key that sorts the simplest line first: by cards taken back, then cards moved, then draws."""
    taken_back = sum(move.source in FOUNDATIONS for move in line)
    draws = line.count(DRAW)
    return taken_back, len(line) - draws, draws


def without_detours(game: Game, line: Sequence[Move]) -> list[Move]:
    """A line to the same position, in which no card moves twice to no purpose."""
    goal = after(game, line).key()
    shortest = list(line)
    while True:
        shorter = next((each for each in _shortcuts(shortest) if _leads_to(game, each, goal)), None)
        if shorter is None:
            return shortest
        shortest = shorter


def _shortcuts(line: list[Move]) -> Iterator[list[Move]]:
    """The line with two moves of one card made into one, or into none. Not all of these are legal."""
    card_moves = [(index, move) for index, move in enumerate(line) if move.card]
    for (start, first), (end, second) in itertools.combinations(card_moves, 2):
        if first.card != second.card or first.target != second.source:
            continue
        head = line[:start]
        middle = line[start + 1 : end]
        tail = line[end + 1 :]
        if first.source == second.target:
            yield head + middle + tail
        else:
            direct = Move(first.card, first.source, second.target)
            yield [*head, direct, *middle, *tail]
            yield [*head, *middle, direct, *tail]


def _leads_to(game: Game, line: Sequence[Move], goal: int) -> bool:
    """Whether the line is legal, shows no card before its last move, and ends at the position with this key."""
    try:
        before_last = after(game, line[:-1])
        end = after(before_last, line[-1:])
    except InputError:
        return False
    return end.key() == goal and (hides_nothing(game) or unseen_count(before_last) == unseen_count(game))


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
