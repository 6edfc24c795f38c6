"""Moves that are only tried. They stop at the first unseen card, and do not show it."""

from collections.abc import Sequence
from typing import Any

from solitaire_cli.web.views import table_json
from solitaire_env import Game, InputError, Move
from solitaire_env.game import view_of
from solitaire_training.coach import after, unseen_count


def check_stops_at_an_unseen_card(start: Game, moves: Sequence[Move]) -> None:
    """Whether a later move is legal would tell something of that card, unless it is the only one unseen."""
    unseen = unseen_count(start)
    game = start.copy()
    for move in moves:
        if unseen > 1 and unseen_count(game) < unseen:
            raise InputError("A line ends with the move that shows a new card.")
        game.play(move)


def retry_json(start: Game, moves: Sequence[Move]) -> dict[str, Any]:
    """A try is complete when it turns a card. With none left to turn, one card's move is enough."""
    check_stops_at_an_unseen_card(start, moves)
    reached = after(start, moves)
    shows_a_card = unseen_count(reached) < unseen_count(start)
    moves_a_card = any(move.card for move in moves)
    is_complete = shows_a_card or (unseen_count(start) <= 1 and moves_a_card)
    if shows_a_card and unseen_count(start) > 1:
        table = _still_face_down(after(start, moves[:-1]), reached)
    else:
        table = table_json(view_of(reached))
    legal = [] if is_complete else reached.legal_moves()
    return {"table": table, "legal": list(map(str, legal)), "isComplete": is_complete}


def _still_face_down(before: Game, reached: Game) -> dict[str, Any]:
    """The table one move on, without the names of the cards that the move showed."""
    old = view_of(before)
    new = view_of(reached)
    table = table_json(new)
    for column, (was, now) in enumerate(zip(old.face_down, new.face_down, strict=True)):
        if now < was:
            table["columns"][column] = [None] * was
    drawn = len(new.waste) - len(old.waste)
    if drawn > 0:
        table["waste"][-drawn:] = old.stock[:drawn]
    return table
