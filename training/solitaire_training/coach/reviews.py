"""Go over a game, judge each move on what the player could know, and add up the mistakes of many games."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from solitaire_env import Game, GameRecord, InputError, Move
from solitaire_env.formats import JsonFormat
from solitaire_env.game import brief, view_of, with_forgotten
from solitaire_training.coach.analysis import Analysis, Analyst, SampledLine
from solitaire_training.coach.information_sets import FORGOTTEN_NOTE, forgotten_along
from solitaire_training.coach.judges import AgentOrName, OnProgress
from solitaire_training.coach.lines import (
    counted,
    line_in_words,
    listed,
    opening,
    positions,
    read_moves,
    unseen_count,
    unseen_in_stock,
    wrapped,
)
from solitaire_training.coach.reasons import turned_column
from solitaire_training.coach.standing import UNFINISHED, standing_of
from solitaire_training.evaluation.statistics import Estimate
from solitaire_training.evaluation.wording import markdown_table
from solitaire_training.parallel.progress import progress_bar

__all__ = ["Review", "ReviewedMove", "review"]

REVIEW_FORMAT = JsonFormat("review", 1)
MOST_REVIEWED_MOVES = 5000
_MOVES_LISTED = 5
_LEAST_BAD_LUCK = 0.05
_WIDER_MARGIN = 1.5  # than a 95% interval's, since noise alone gives a few of a long game's cards a fall that large


class WeighedLine(NamedTuple):
    """One of the options in a position.

    Attributes:
        moves: up to the move that shows an unseen card.
        chance: of winning after them.
        played: whether it starts with the move that was made. It goes on in the best way found.
    """

    moves: list[Move]
    chance: float
    played: bool


class ReviewedMove(NamedTuple):
    """One move. Chances are shares from 0 to 1, and `before - loss.value + luck` is `after`.

    Attributes:
        number: from 1.
        played: the move.
        best: the first hint in the position before it. Empty if no line leads anywhere.
        loss: the chance that the choice gave up, whichever card then turned.
        before: the chance of winning before the move.
        after: the chance once it is made, and any card has turned.
        luck: what that card added or took away. For a move that shows none it is 0, or the noise between two lines
            that tie.
        kind: for a mistake, its kind in words, and otherwise None.
        reason: for a mistake, why the best line is better.
        best_in_words: for a mistake, that line in words.
        shown: the new cards that the move showed.
        is_bad_card: whether they took five points or more away, beyond the noise of the reshuffles.
        options: the lines weighed in the position before the move, each with its `moves`, its `chance` and whether it
            was `played`. The best comes first.
    """

    number: int
    played: Move
    best: list[Move]
    loss: Estimate
    before: float
    after: float
    luck: float
    kind: str | None = None
    reason: str | None = None
    best_in_words: str | None = None
    shown: tuple[str, ...] = ()
    is_bad_card: bool = False
    options: Sequence[WeighedLine] = ()


@dataclass(frozen=True)
class Review:
    """What `review` found. Print it to read it.

    Attributes:
        moves: every move of the game, in order.
        chances: of winning, at the start and after each move.
        agent: who judged.
        caveats: sentences on how far to trust it, if any are needed.
        ending: "won"; "lost", if no useful move is left and it is proved that no other helps; or "unfinished".
        last_options: the lines weighed in the last position, as in a move's `options`.
        way_on: for an unfinished game, the best of them in words.
        copied_moves: how many of the first moves came from another game. They count there, and are no mistakes here.
    """

    moves: list[ReviewedMove]
    chances: list[float]
    agent: str
    caveats: list[str]
    ending: str = UNFINISHED
    last_options: list[WeighedLine] = field(default_factory=list)
    way_on: str | None = None
    copied_moves: int = 0

    @property
    def mistakes(self) -> list[ReviewedMove]:
        """The moves that cost two points or more, with an interval above zero. The costliest comes first.

        A move that goes on with an earlier first hint is never one.
        """
        return sorted((move for move in self.moves if move.kind), key=lambda move: -move.loss.value)

    @property
    def bad_cards(self) -> list[ReviewedMove]:
        """The moves whose card clearly took five points or more away. The worst comes first."""
        return sorted((move for move in self.moves if move.is_bad_card), key=lambda move: move.luck)

    @property
    def summary(self) -> str:
        """A few sentences on how the game ended, and on what its choices and its cards did to the chance."""
        start, end = _percent(self.chances[self.copied_moves]), _percent(self.chances[-1])
        moves = counted(len(self.moves), "move")
        if self.ending == UNFINISHED:
            course = f"The game is unfinished. The chance went from {start} to {end}, where play stopped after {moves}."
        else:
            course = f"The game was {self.ending}. The chance went from {start} to {end}."
        if self.copied_moves:
            course += f" It goes on from move {self.copied_moves} of another game, and only the later moves count."
        own_moves = self.moves[self.copied_moves :]
        mistakes = 100 * sum(move.loss.value for move in self.mistakes)
        slips = 100 * sum(move.loss.value for move in own_moves if not move.kind)
        luck = 100 * sum(move.luck for move in own_moves)
        choices = f"Mistakes cost {mistakes:.1f} points, and smaller or less certain slips {slips:.1f}."
        cards = f"The cards that turned {'added' if luck >= 0 else 'took away'} {abs(luck):.1f}."
        return " ".join([course, choices, cards, *self.caveats])

    def as_json(self) -> dict[str, Any]:
        """As `solitaire review --json` writes it for each game."""
        moves = [_move_as_json(move) for move in self.moves]
        return vars(self) | {"moves": moves, "last_options": _options_as_json(self.last_options)}

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "Review":
        """The inverse of `as_json`."""
        moves = [_move_from_json(move) for move in content["moves"]]
        return cls(**{**content, "moves": moves, "last_options": _options_from_json(content.get("last_options", []))})

    def __str__(self) -> str:
        return "\n".join(wrapped(row, "    " if row.startswith(" ") else "") for row in self._rows())

    def _rows(self) -> Iterator[str]:
        yield self.summary
        if self.way_on:
            yield f"The best way on: {self.way_on}."
        yield ""
        yield "The choices that cost most:" if self.mistakes else "No choice clearly cost two points."
        for move in self.mistakes[:_MOVES_LISTED]:
            cost = move.loss.as_points().replace("+", "")
            yield f"  Move {move.number}, {move.played}, at {_percent(move.before)}, cost {cost} points."
            yield f"    {move.kind}."
            yield f"    Better: {move.best_in_words}. {move.reason}"
        if self.bad_cards:
            yield ""
            yield "The worst cards, which were no fault of the player's:"
        for move in self.bad_cards[:_MOVES_LISTED]:
            fall = f"from {_percent(move.after - move.luck)} to {_percent(move.after)}"
            yield f"  {listed(move.shown)}, {'turned' if move.played.card else 'drawn'} at move {move.number}: {fall}."


def _percent(chance: float) -> str:
    return f"{abs(chance):.0%}"  # a sum that should be 0 can be a hair below it


def _move_as_json(move: ReviewedMove) -> dict[str, Any]:
    return move._asdict() | {
        "played": str(move.played),
        "best": list(map(str, move.best)),
        "loss": move.loss._asdict(),
        "shown": list(move.shown),
        "options": _options_as_json(move.options),
    }


def _move_from_json(content: Mapping[str, Any]) -> ReviewedMove:
    return ReviewedMove(**content)._replace(
        played=Move.parse(content["played"]),
        best=read_moves(content["best"]),
        loss=Estimate(**content["loss"]),
        shown=tuple(content.get("shown", ())),
        options=_options_from_json(content.get("options", [])),
    )


def _options_as_json(options: Sequence[WeighedLine]) -> list[dict[str, Any]]:
    return [option._asdict() | {"moves": list(map(str, option.moves))} for option in options]


def _options_from_json(content: Sequence[Mapping[str, Any]]) -> list[WeighedLine]:
    return [WeighedLine(read_moves(each["moves"]), each["chance"], each["played"]) for each in content]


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

        analyst = Analyst(agent, games[0].rules, seed, None, report)
        judge = analyst.judge
        analyses = list(map(analyst.analyse, games, forgotten_at))
        reviewed = []
        for made, played in enumerate(moves):
            judge.share_done = made / len(moves)
            shown = _cards_shown(games[made], games[made + 1], forgotten_at[made + 1])
            reviewed.append(_reviewed(made + 1, played, analyses[made], analyses[made + 1], shown))
        last = analyses[-1]
        last_options = _options(last, None)
        report(1.0)

    ending = UNFINISHED if last.position.has_forgotten_cards else standing_of(games[-1]).ending
    has_way_on = ending == UNFINISHED and bool(last.best.moves)
    return Review(
        moves=list(_with_fair_blame(reviewed, record.copied_moves)),
        chances=[analysis.best.mean for analysis in analyses],
        agent=judge.agent.label,
        caveats=[*judge.caveats, FORGOTTEN_NOTE] if len(forgotten) else judge.caveats,
        ending=ending,
        last_options=last_options,
        way_on=line_in_words(last.position.game, last.best.moves) if has_way_on else None,
        copied_moves=record.copied_moves,
    )


def _reviewed(number: int, played: Move, before: Analysis, after: Analysis, shown: tuple[str, ...]) -> ReviewedMove:
    graded = before.grade([played])
    own = before.weigh([played])
    return ReviewedMove(
        number=number,
        played=played,
        best=graded.best,
        loss=graded.loss,
        before=graded.before,
        after=after.best.mean,
        luck=after.best.mean - graded.after,
        kind=graded.kind,
        reason=graded.reason,
        best_in_words=line_in_words(before.position.game, graded.best) if graded.kind else None,
        shown=shown,
        is_bad_card=bool(shown) and _is_clear_fall(own.chance, after.best.chance),
        options=_options(before, own),
    )


def _with_fair_blame(moves: Sequence[ReviewedMove], copied: int) -> Iterator[ReviewedMove]:
    """Part of the way along a first hint, a still better line may come to light. To go on is no mistake even so.

    Nor is a move that was copied from another game.
    """
    advised: list[list[Move]] = []
    for move in moves:
        advised = [line[1:] for line in [*advised, move.best] if line[:1] == [move.played]]
        is_blameless = bool(advised) or move.number <= copied
        yield move._replace(kind=None, reason=None, best_in_words=None) if is_blameless else move


def _is_clear_fall(before: Estimate, after: Estimate) -> bool:
    margin = _WIDER_MARGIN * math.hypot(before.value - before.low, after.high - after.value)
    return before.value - after.value >= max(_LEAST_BAD_LUCK, margin)


def _options(analysis: Analysis, own: SampledLine | None) -> list[WeighedLine]:
    """The first hint and the player's line. Where those open alike, the runner-up that opens otherwise is added."""
    best = analysis.best
    lines = [best] if best.moves else []
    if own is not None and own is not best:
        lines.append(own)
    else:
        rivals = [line.moves for line in analysis.ranking if opening(line.moves) != opening(best.moves)]
        lines += map(analysis.weigh, rivals[:1])
    return [WeighedLine(list(line.moves), line.mean, played=line is own) for line in lines]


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


class Weakness(NamedTuple):
    """One kind of mistake, over several games."""

    kind: str
    times: int
    points_a_game: float
    worst: str  # the game and the move


def weaknesses(reviews: Mapping[str, Review]) -> list[Weakness]:
    """The costliest kind first. `reviews` are keyed by their games' names."""
    by_kind: defaultdict[str, list[tuple[str, ReviewedMove]]] = defaultdict(list)
    for name, review in reviews.items():
        for move in review.mistakes:
            by_kind[str(move.kind)].append((name, move))
    found = []
    for kind, cases in by_kind.items():
        name, worst = max(cases, key=lambda case: case[1].loss.value)
        points = 100 * sum(move.loss.value for _, move in cases) / len(reviews)
        found.append(Weakness(kind, len(cases), points, f"{name}, move {worst.number}"))
    return sorted(found, key=lambda weakness: -weakness.points_a_game)


def table_of(found: list[Weakness]) -> str:
    rows = [[each.kind, str(each.times), f"{each.points_a_game:.1f}", each.worst] for each in found]
    return markdown_table(["kind of mistake", "times", "points a game", "the worst"], rows)
