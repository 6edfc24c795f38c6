"""Go over a game with the planner, and judge each move on what the player could know."""

import itertools
import math
from collections.abc import Collection, Sequence

from solitaire_env import Game, GameRecord, InputError, Move
from solitaire_env.game import brief, seed_word, view_of, with_forgotten
from solitaire_training.coach.dead_ends import LOST, way_on
from solitaire_training.coach.effects import turned_column
from solitaire_training.coach.information_sets import FORGOTTEN_NOTE, InformationSet, forgotten_along
from solitaire_training.coach.judges import AgentOrName, Judge, OnProgress, judge_for
from solitaire_training.coach.lines import positions, read_moves, unseen_count, unseen_in_stock
from solitaire_training.coach.mistakes import is_mistake
from solitaire_training.coach.reviews import UNFINISHED, WON, Review, ReviewedMove
from solitaire_training.coach.segments import DEPTH, Segment, Standing
from solitaire_training.coach.wording import line_in_words
from solitaire_training.parallel.progress import progress_bar

__all__ = ["Review", "ReviewedMove", "review"]

MOST_REVIEWED_MOVES = 5000
_LEAST_BAD_LUCK = 0.05
_LEAST_SURE_BAD_LUCK = 0.02  # the near end of its interval
_CARDS_CHECKED = 10
_SHARE_BEFORE_CHECKS = 0.85


def review(
    record: GameRecord,
    agent: AgentOrName = "planner",
    *,
    seed: int = 0,
    progress: bool = False,
    forgotten: Collection[int] = (),
    on_progress: OnProgress = None,
) -> Review:
    """Judge every move of a game. No judgement rests on a card that the player had not yet seen.

    Args:
        record: the game, of at most 5,000 moves. It need not be finished.
        agent: the judge: a name or a path for `solitaire_agents.load`, or an `Agent`.
        seed: for the reshuffles.
        progress: whether to show a progress bar.
        forgotten: the places in the last position of drawn cards that the player never knew, as for `advise`. The
            record's cards there are taken as stand-ins.
        on_progress: called often, with the share of the work that is done. Raise an exception in it to stop.
    """
    if not isinstance(record, GameRecord):
        raise InputError(f"review needs a GameRecord, such as GameRecord.load(path), not {brief(record)}")
    if len(record.moves) > MOST_REVIEWED_MOVES:
        raise InputError(
            f"A review takes at most {MOST_REVIEWED_MOVES:,} moves. Record the game from a later position."
        )
    record.end()  # an illegal move is refused, with its number
    moves = read_moves(record.moves)
    games = list(positions(record.start(), moves))
    forgotten_at = forgotten_along(games, moves, forgotten)

    with progress_bar(progress) as bar:
        task = bar.add_task("Reviewing", total=len(moves))

        def report(share: float) -> None:
            bar.update(task, completed=round(share * len(moves)))
            if on_progress:
                on_progress(share)

        judge = judge_for(agent, games[0], DEPTH, report)
        segments = _segments(judge, games, moves, forgotten_at, seed_word(seed))
        bad_cards = _find_bad_cards(judge, segments)
        report(1.0)

    standings = [standing for segment in segments for standing in segment.standings]
    reviewed = []
    for number, played in enumerate(moves, 1):
        move = _reviewed(number, played, standings[number - 1], standings[number])
        shown = _cards_shown(games[number - 1], games[number], forgotten_at[number])
        reviewed.append(move._replace(shown=shown, is_bad_card=number in bad_cards))

    last = standings[-1]
    ending = _ending(last)
    has_way_on = ending == UNFINISHED and bool(last.best.moves)
    return Review(
        moves=reviewed,
        chances=[standing.best.mean for standing in standings],
        agent=judge.agent.label,
        caveats=[*judge.caveats, FORGOTTEN_NOTE] if len(forgotten) else judge.caveats,
        ending=ending,
        last_options=last.options,
        way_on=line_in_words(last.position.game, last.best.moves) if has_way_on else None,
    )


def _segments(
    judge: Judge, games: Sequence[Game], moves: Sequence[Move], forgotten_at: Sequence[Collection[int]], seed: int
) -> list[Segment]:
    """Cut the game wherever a new card shows, and weigh each piece."""
    segments = []
    start = 0
    for _, alike in itertools.groupby(games, unseen_count):
        end = start + len(list(alike))
        judge.share_done = _SHARE_BEFORE_CHECKS * start / len(games)
        known = [InformationSet.of(games[start], forgotten_at[start], seed)]
        for move in moves[start : end - 1]:
            known.append(known[-1].after([move]))
        segments.append(Segment(judge, known, moves[start:end], seed))
        start = end
    return segments


def _find_bad_cards(judge: Judge, segments: Sequence[Segment]) -> set[int]:
    """The numbers of the moves that showed one.

    The worst falls in a long game are partly noise. So the segments on both sides of each are weighed again, in
    fresh reshuffles, and only a fall that is still clear counts.
    """

    def fall(index: int) -> float:
        return segments[index].standings[-1].own.mean - segments[index + 1].standings[0].best.mean

    suspects = sorted(range(len(segments) - 1), key=fall, reverse=True)[:_CARDS_CHECKED]
    suspects = [index for index in suspects if fall(index) >= _LEAST_BAD_LUCK]
    sides = sorted({side for index in suspects for side in (index, index + 1)})
    for done, side in enumerate(sides):
        judge.share_done = _SHARE_BEFORE_CHECKS + (1 - _SHARE_BEFORE_CHECKS) * done / len(sides)
        segments[side].look_again()

    last_moves = list(itertools.accumulate(len(segment.standings) for segment in segments))
    bad_cards = set()
    for index in suspects:
        before = segments[index].standings[-1].own.chance
        after = segments[index + 1].standings[0].best.chance
        margin = math.hypot(before.value - before.low, after.high - after.value)
        if fall(index) >= _LEAST_BAD_LUCK and fall(index) - margin >= _LEAST_SURE_BAD_LUCK:
            bad_cards.add(last_moves[index])
    return bad_cards


def _reviewed(number: int, played: Move, before: Standing, after: Standing) -> ReviewedMove:
    move = ReviewedMove(
        number=number,
        played=played,
        best=before.best.moves,
        loss=before.loss,
        before=before.best.mean,
        after=after.best.mean,
        luck=after.best.mean - before.own.mean,
        options=before.options,
    )
    if not is_mistake(move.loss):
        return move
    kind, reason = before.explanation()
    return move._replace(kind=kind, reason=reason, best_in_words=line_in_words(before.position.game, move.best))


def _cards_shown(before: Game, after: Game, forgotten: Collection[int]) -> tuple[str, ...]:
    """The new cards that a move showed, without those that have no name."""
    if unseen_count(after) == unseen_count(before):
        return ()
    view = with_forgotten(view_of(after), forgotten)
    column = turned_column(view_of(before), view)
    if column is not None:
        return view.face_up[column]
    drawn = unseen_in_stock(before) - unseen_in_stock(after)
    return tuple(card for card in view.waste[-drawn:] if card != "??")


def _ending(last: Standing) -> str:
    if last.position.game.won:
        return WON
    if last.best.mean > 0 or last.position.has_forgotten_cards:
        return UNFINISHED
    return LOST if way_on(last.position.game).verdict == LOST else UNFINISHED
