"""What a review finds, and how it reads."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from solitaire_env import Move
from solitaire_env.formats import JsonFormat
from solitaire_training.coach.dead_ends import LOST
from solitaire_training.coach.lines import read_moves
from solitaire_training.coach.segments import WeighedLine
from solitaire_training.coach.wording import counted, listed, wrapped
from solitaire_training.evaluation.statistics import Estimate

REVIEW_FORMAT = JsonFormat("review", 1)
WON, UNFINISHED = "won", "unfinished"
_MOVES_LISTED = 5


class ReviewedMove(NamedTuple):
    """One move. Chances are shares from 0 to 1, and `before - loss.value + luck` is `after`.

    Attributes:
        number: from 1.
        played: the move.
        best: the best line found from the position before it. Empty if no line leads anywhere.
        loss: the chance that the choice gave up, whichever card then turned.
        before: the chance of winning before the move.
        after: the chance once it is made, and any card has turned.
        luck: what that card added or took away. 0 for a move that shows none.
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
        ending: "won"; "lost", if it is proved that no legal line is left that wins; or "unfinished".
        last_options: the lines weighed in the last position, as in a move's `options`.
        way_on: for an unfinished game, the best of them in words.
    """

    moves: list[ReviewedMove]
    chances: list[float]
    agent: str
    caveats: list[str]
    ending: str = UNFINISHED
    last_options: list[WeighedLine] = field(default_factory=list)
    way_on: str | None = None

    @property
    def mistakes(self) -> list[ReviewedMove]:
        """The moves that cost two points or more, with an interval above zero. The costliest comes first."""
        return sorted((move for move in self.moves if move.kind), key=lambda move: -move.loss.value)

    @property
    def bad_cards(self) -> list[ReviewedMove]:
        """The moves whose card clearly took five points or more away. The worst comes first."""
        return sorted((move for move in self.moves if move.is_bad_card), key=lambda move: move.luck)

    @property
    def summary(self) -> str:
        """A few sentences on how the game ended, and on what its choices and its cards did to the chance."""
        start, end = _percent(self.chances[0]), _percent(self.chances[-1])
        moves = counted(len(self.moves), "move")
        if self.ending == UNFINISHED:
            course = f"The game is unfinished. The chance went from {start} to {end}, where play stopped after {moves}."
        else:
            course = f"The game was {'lost' if self.ending == LOST else 'won'}. The chance went from {start} to {end}."
        lost = round(100 * sum(move.loss.value for move in self.moves))
        luck = round(100 * sum(move.luck for move in self.moves))
        cards = f"the cards that turned {'added' if luck >= 0 else 'took away'} {abs(luck)}"
        return " ".join([course, f"Choices cost {counted(lost, 'point')}, and {cards}.", *self.caveats])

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
