"""A reviewed game as the viewer's script takes it. The server's review and the replay page share it."""

from collections.abc import Collection, Sequence
from typing import Any

from solitaire_cli.table.played import is_a_persons
from solitaire_cli.web.revisions import revision_of
from solitaire_cli.web.views import rules_json, table_json, title_of
from solitaire_env import Game, GameRecord, Move
from solitaire_env.game import view_of
from solitaire_training.coach import (
    Decision,
    Review,
    ReviewedMove,
    TurningPoint,
    find_turning_point,
    line_parts,
    positions,
)

_DIGITS = 4


def review_data(
    record: GameRecord, reviewed: Review, analysis: TurningPoint, stand_ins: Collection[str] = ()
) -> dict[str, Any]:
    """In the stock and the waste, the `stand_ins` are drawn face down."""
    games = analysis.games
    track = _track(games[0], analysis.moves)
    for table in track["tables"]:
        for pile in ("stock", "waste"):
            table[pile] = [None if card in stand_ins else card for card in table[pile]]
    return {
        "title": title_of(record),
        "player": record.player,
        "summary": reviewed.summary,
        "rules": rules_json(view_of(games[0])),
        "game": track,
        "chances": [round(chance, _DIGITS) for chance in reviewed.chances],
        "judged": [_judged(game, move) for game, move in zip(games, reviewed.moves, strict=False)],
        "mistakes": [move.number for move in reviewed.mistakes],
        "badCards": [move.number for move in reviewed.bad_cards],
        "decisions": list(map(_decision, analysis.decisions)),
        "scoresAreChances": True,
        "hindsight": _hindsight(analysis) if analysis.nodes else None,
    }


def served_review(record: GameRecord, reviewed: Review) -> dict[str, Any]:
    """With no hindsight, and with the revision of the position before each mistake, from which to retry it."""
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
        "loss": [round(share, _DIGITS) for share in move.loss],
        "luck": round(move.luck, _DIGITS),
        "shown": move.shown,
    }
    if move.kind:
        judged |= {
            "kind": move.kind,
            "best": list(map(str, move.best)),
            "parts": line_parts(game, move.best),
            "reason": move.reason,
        }
    return judged
