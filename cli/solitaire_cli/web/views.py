"""What a page is told of a position, a retry or a review. None of it names an unseen card, unless as hindsight."""

import dataclasses
import hashlib
from collections.abc import Collection, Sequence
from typing import Any

from solitaire_cli.table.finishing import is_near_the_end, moves_straight_home
from solitaire_cli.table.played import PlayedTable, is_a_persons
from solitaire_cli.table.wording import STANDING_WORDS, rules_in_words
from solitaire_env import Game, GameRecord, InputError, Move
from solitaire_env.game import View, view_of
from solitaire_training.coach import (
    Decision,
    Review,
    ReviewedMove,
    TurningPoint,
    after,
    check_stops_at_an_unseen_card,
    counted,
    find_turning_point,
    line_parts,
    positions,
    standing_of,
    unseen_count,
)

_DIGITS = 4


class StaleError(InputError):
    def __init__(self) -> None:
        super().__init__("This game has moved on in another tab or in the terminal.")


def revision_of(moves: Sequence[Move | str]) -> str:
    """A name for the position after these moves. A page sends it back, to say which position it means."""
    digest = hashlib.sha256(" ".join(map(str, moves)).encode()).hexdigest()
    return f"{len(moves)}-{digest[:12]}"


def position_at(table: PlayedTable, revision: str) -> Game:
    """Any position of the whole game."""
    count = revision.partition("-")[0][:10]
    moves = table.record.moves[: int(count)] if count.isdecimal() else ()
    if revision_of(moves) != revision:
        raise StaleError
    return after(table.start, map(Move.parse, moves))


def variant_title(variant: str) -> str:
    name, _, changes = variant.partition(":")
    title = name.replace("-", " ").title().replace(" Draw", " draw ")
    return f"{title} ({changes})" if changes else title


def title_of(record: GameRecord) -> str:
    title = variant_title(record.variant)
    return title if record.deal is None else f"{title}, deal {record.deal}"


def rules_json(view: View) -> dict[str, Any]:
    rules = view.rules
    return {
        "name": rules.name,
        "cards": rules.cards,
        "columns": rules.columns,
        "draw": rules.draw,
        "fill": rules.fill,
        "twoWay": rules.two_way,
        "reserve": rules.reserve,
        "slides": rules.slide,
        "foundations": [{"direction": pile.direction, "suit": pile.suit} for pile in view.foundations],
        "words": rules_in_words(rules).splitlines(),
    }


def table_json(view: View) -> dict[str, Any]:
    """A card that lies face down is null. The stock has its next card first."""
    has_pass_left = view.rules.passes is None or view.redeals + 1 < view.rules.passes
    return {
        "columns": [[None] * count + list(run) for count, run in zip(view.face_down, view.face_up, strict=True)],
        "waste": list(view.waste),
        "stock": list(view.stock),
        "foundations": [pile.top for pile in view.foundations],
        "reserve": list(view.reserve),
        "pass": view.pass_label,
        "canRedeal": has_pass_left and bool(view.waste),
    }


def earlier_json(table: PlayedTable, has_source: bool) -> dict[str, str] | None:
    """What can be brought back, and the words for its button. `has_source` says that its file is in the folder."""
    record = table.record
    if table.steps_ahead and table.is_restarted:
        words = f"The earlier try, of {counted(len(record.moves), 'move')}, is kept."
        return {"words": words, "action": "Bring it back"}
    if table.steps_ahead:
        return {"words": "The game is kept as it is. A move here starts a continuation.", "action": "Go to its end"}
    if not has_source:
        return None
    if record.copied_moves:
        return {"words": f"This goes on from move {record.copied_moves} of {record.copied_from}.", "action": "Open it"}
    return {"words": f"The earlier try is kept in {record.copied_from}.", "action": "Bring it back"}


def state_json(table: PlayedTable) -> dict[str, Any]:
    game = table.game
    view = table.view
    record = table.record
    standing = table.standing
    return {
        "name": table.file.path.name,
        "title": title_of(record),
        "player": record.player,
        "isOwn": is_a_persons(record),
        "rules": rules_json(view),
        "revision": revision_of(table.moves),
        "moves": len(table.moves),
        "copied": record.copied_moves,
        "hasMoves": bool(record.moves),
        "table": table_json(view),
        "legal": list(map(str, game.legal_moves())),
        "home": game.foundation_cards,
        "standing": {"name": standing.value, "isOver": standing.is_over, "words": STANDING_WORDS.get(standing, "")},
        "canRedo": table.history.can_redo,
        "goesStraightHome": bool(moves_straight_home(game)),
        "isNearTheEnd": is_near_the_end(game),
    }


def retry_json(start: Game, moves: Sequence[Move]) -> dict[str, Any]:
    """A try is complete when it turns a card. With none left to turn, one card's move is enough."""
    check_stops_at_an_unseen_card(start, moves)
    reached = after(start, moves)
    shows_a_card = unseen_count(reached) < unseen_count(start)
    moves_a_card = any(move.card for move in moves)
    is_complete = shows_a_card or (unseen_count(start) <= 1 and moves_a_card)
    legal = [] if is_complete else reached.legal_moves()
    return {"table": _fair_table(start, moves), "legal": list(map(str, legal)), "isComplete": is_complete}


def _fair_table(start: Game, moves: Sequence[Move]) -> dict[str, Any]:
    """The table after moves that are only tried."""
    reached = after(start, moves)
    if unseen_count(reached) < unseen_count(start) and unseen_count(start) > 1:
        return _still_face_down(after(start, moves[:-1]), reached)
    return table_json(view_of(reached))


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


def review_data(
    record: GameRecord, reviewed: Review, analysis: TurningPoint, stand_ins: Collection[str] = ()
) -> dict[str, Any]:
    """In the stock and the waste, the `stand_ins` are drawn face down."""
    games = analysis.games
    track = _track(games[0], analysis.moves)
    judged = [_judged(game, move) for game, move in zip(games, reviewed.moves, strict=False)]
    tracks = [track, *(move["better"] for move in judged if "better" in move)]
    for table in (table for each in tracks for table in each["tables"]):
        for pile in ("stock", "waste"):
            table[pile] = [None if card in stand_ins else card for card in table[pile]]
    return {
        "title": title_of(record),
        "player": record.player,
        "summary": reviewed.summary,
        "rules": rules_json(view_of(games[0])),
        "game": track,
        "chances": [round(chance, _DIGITS) for chance in reviewed.chances],
        "judged": judged,
        "mistakes": [move.number for move in reviewed.mistakes],
        "badCards": [move.number for move in reviewed.bad_cards],
        "decisions": list(map(_decision, analysis.decisions)),
        "scoresAreChances": True,
        "hindsight": _hindsight(analysis) if analysis.nodes else None,
    }


def served_review(record: GameRecord, reviewed: Review) -> dict[str, Any]:
    """With no hindsight, and with the revision of the position before each mistake, from which to retry it."""
    reviewed = dataclasses.replace(reviewed, ending=standing_of(record.end()).ending)  # a stored one is no authority
    analysis = find_turning_point(record, reviewed, nodes=None)
    revisions = {move.number: revision_of(analysis.moves[: move.number - 1]) for move in reviewed.mistakes}
    extra = {"revisions": revisions, "isOwn": is_a_persons(record), "ending": reviewed.ending}
    return review_data(record, reviewed, analysis) | extra


def _hindsight(analysis: TurningPoint) -> dict[str, Any]:
    line_start = analysis.games[analysis.last_winnable]
    return {
        "lastWinnable": analysis.last_winnable,
        "firstUnwinnable": analysis.first_unwinnable,
        "fatalMove": analysis.fatal_move,
        "line": _track(line_start, analysis.winning_line) if analysis.winning_line else None,
    }


def _track(start: Game, moves: Sequence[Move]) -> dict[str, Any]:
    return {"moves": list(map(str, moves)), "tables": [table_json(view_of(game)) for game in positions(start, moves)]}


def _decision(decision: Decision) -> dict[str, Any]:
    options = [
        {
            "move": str(option.moves[-1]),
            "draws": len(option.moves) - 1,
            "score": None if option.score is None else round(option.score, _DIGITS),
            "played": option.played,
            "verdict": option.verdict,
        }
        for option in decision.options
    ]
    return {"looking": decision.looking, "options": options}


def _judged(game: Game, move: ReviewedMove) -> dict[str, Any]:
    judged: dict[str, Any] = {
        "loss": list(move.loss),
        "luck": round(move.luck, _DIGITS),
        "shown": move.shown,
    }
    if move.kind:
        better = _track(game, move.best)
        better["tables"][-1] = _fair_table(game, move.best)
        judged |= {
            "kind": move.kind,
            "better": better,
            "parts": line_parts(game, move.best),
            "reason": move.reason,
        }
    return judged
