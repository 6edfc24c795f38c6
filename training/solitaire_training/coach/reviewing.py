"""Go over a game with the planner, and judge each move on what the player could know."""

import itertools
import textwrap
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_env import Game, GameRecord, InputError, Move
from solitaire_env.formats import JsonFormat
from solitaire_env.game import brief, seed_word
from solitaire_training.coach.judges import AgentOrName, Judge, Plan, judge_for
from solitaire_training.coach.lines import DRAW, is_looking_free, positions, unseen_count
from solitaire_training.coach.wording import describe, kind_of_mistake, reason_for
from solitaire_training.evaluation.statistics import Estimate, mean_difference
from solitaire_training.parallel.progress import progress_bar

__all__ = ["Review", "ReviewedMove", "review"]

REVIEW_FORMAT = JsonFormat("review", 1)
MOST_REVIEWED_MOVES = 5000
LEAST_MISTAKE = 0.02
_DEPTH, _RIVALS = 3, 1
_RESHUFFLES, _CLOSER_LOOK = 32, 4  # a move that seems to cost is weighed again, in so many times as many
_LEAST_LUCK, _AS_GOOD_AS_WON = 0.05, 0.995
_MOVES_LISTED, _PARTS_OF_A_LINE, _TEXT_WIDTH = 5, 12, 79
_NO_LOSS = Estimate(0.0, 0.0, 0.0)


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
        reason: for a mistake, what the best line is after.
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


@dataclass(frozen=True)
class Review:
    """What `review` found. Print it to read it.

    Attributes:
        moves: every move of the game, in order.
        chances: of winning, at the start and after each move.
        agent: who judged.
        caveats: sentences on how far to trust it, if any are needed.
    """

    moves: list[ReviewedMove]
    chances: list[float]
    agent: str
    caveats: list[str]

    @property
    def mistakes(self) -> list[ReviewedMove]:
        """The moves that cost two points or more, with an interval above zero. The costliest comes first."""
        return sorted((move for move in self.moves if move.kind), key=lambda move: -move.loss.value)

    @property
    def bad_cards(self) -> list[ReviewedMove]:
        """The moves whose card took five points or more away. The worst comes first."""
        return sorted((move for move in self.moves if move.luck <= -_LEAST_LUCK), key=lambda move: move.luck)

    @property
    def summary(self) -> str:
        """A sentence that tells the choices from the cards."""
        lost, luck = sum(move.loss.value for move in self.moves), sum(move.luck for move in self.moves)
        return (
            f"The chance went from {self.chances[0]:.0%} to {self.chances[-1]:.0%}. Choices cost {100 * lost:.0f} "
            f"points, and the cards that turned {'added' if luck >= 0 else 'took away'} {100 * abs(luck):.0f}."
        ) + "".join(f" {caveat}" for caveat in self.caveats)

    def as_json(self) -> dict[str, Any]:
        """As `solitaire review --json` writes it for each game."""
        moves = [
            move._asdict()
            | {"played": str(move.played), "best": list(map(str, move.best)), "loss": move.loss._asdict()}
            for move in self.moves
        ]
        return vars(self) | {"moves": moves}

    def __str__(self) -> str:
        rows = [
            self.summary,
            "",
            "The choices that cost most:" if self.mistakes else "No choice clearly cost two points.",
        ]
        for move in self.mistakes[:_MOVES_LISTED]:
            cost = move.loss.as_points().replace("+", "")
            rows += [
                f"  Move {move.number}, {move.played}, at {move.before:.0%}, cost {cost} points.",
                f"    {move.kind}.",
                f"    Better: {describe(move.best, _PARTS_OF_A_LINE)}. {move.reason}",
            ]
        rows += ["", "The worst cards, which were no fault of the player's:"] * bool(self.bad_cards)
        rows += [
            f"  Move {move.number}, {move.played}: from {move.after - move.luck:.0%} to {move.after:.0%}."
            for move in self.bad_cards[:_MOVES_LISTED]
        ]
        return "\n".join(
            textwrap.fill(row, _TEXT_WIDTH, subsequent_indent="    " * row.startswith(" ")) for row in rows
        )


def review(record: GameRecord, agent: AgentOrName = "planner", *, seed: int = 0, progress: bool = False) -> Review:
    """Judge every move of a game. No judgement rests on a card that the player had not yet seen.

    Args:
        record: the game, of at most 5,000 moves. It need not be finished.
        agent: the judge: a name or a path for `solitaire_agents.load`, or an `Agent`.
        seed: for the reshuffles.
        progress: whether to show a progress bar.
    """
    if not isinstance(record, GameRecord):
        raise InputError(f"review needs a GameRecord, such as GameRecord.load(path), not {brief(record)}")
    if len(record.moves) > MOST_REVIEWED_MOVES:
        raise InputError(
            f"A review takes at most {MOST_REVIEWED_MOVES:,} moves. Record the game from a later position."
        )
    record.end()
    moves = [Move.parse(str(move)) for move in record.moves]
    games = list(positions(record.start(), moves))
    judge, standings = judge_for(agent, games[0], _DEPTH), list[_Standing]()
    with progress_bar(progress) as bar:
        spells = [list(same) for _, same in itertools.groupby(range(len(games)), lambda at: unseen_count(games[at]))]
        for spell in bar.track(spells, description="Reviewing"):
            first, end = spell[0], spell[-1] + 1
            standings += _Spell(judge, games[first:end], moves[first:end], seed_word(seed)).standings()
    reviewed = [_reviewed(at + 1, games[at], move, *standings[at : at + 2]) for at, move in enumerate(moves)]
    return Review(reviewed, [standing.chance for standing in standings], judge.agent.label, judge.caveats)


class _Standing(NamedTuple):
    chance: float
    best: list[Move]
    loss: Estimate  # of the move that was then played


def _reviewed(number: int, game: Game, played: Move, before: _Standing, after: _Standing) -> ReviewedMove:
    luck = round(after.chance - before.chance + before.loss.value, 12)
    move = ReviewedMove(number, played, before.best, before.loss, before.chance, after.chance, luck)
    if before.loss.value < LEAST_MISTAKE or before.loss.low <= 0:
        return move
    return move._replace(kind=kind_of_mistake(game, played, before.best), reason=reason_for(game, before.best))


class _Spell:
    """The positions between one turned card and the next. They hide the same cards, so they share their reshuffles.

    There is a move for each position, unless the game stops at the last.
    """

    def __init__(self, judge: Judge, games: Sequence[Game], moves: Sequence[Move], seed: int) -> None:
        self._judge, self._games, self._moves, self._seed = judge, games, moves, seed
        self._plans: dict[int, list[Plan]] = {}
        self._samples: dict[Hashable, NDArray[np.float64]] = {}

    def standings(self) -> list[_Standing]:
        first = self._weigh(_RESHUFFLES, 0)
        if all(standing.loss.value < LEAST_MISTAKE for standing in first):
            return first
        # Only the lines that came out best are weighed again. Fresh reshuffles do not share the luck that chose them.
        best = [standing.best for standing in first]
        self._plans = {at: [plan for plan in plans if plan.moves == best[at]] for at, plans in self._plans.items()}
        return self._weigh(_RESHUFFLES * _CLOSER_LOOK, 1)

    def _weigh(self, count: int, attempt: int) -> list[_Standing]:
        """Backwards, as a position is worth at least what the player went on to make of it."""
        self._samples, standings, onward = {}, [], None
        for at in reversed(range(len(self._games))):
            game, played = self._games[at], list(self._moves[at : at + 1])
            if onward is not None:
                line, samples = played + onward[0], onward[1]
            else:
                plan = self._judge.plan(game, played)
                line, samples = plan.moves, self._sample(game, plan, count, attempt)
            best, best_samples = line, samples
            if played and samples.mean() < _AS_GOOD_AS_WON:
                for plan in self._plans_at(at):
                    if (rival := self._sample(game, plan, count, attempt)).mean() > best_samples.mean():
                        best, best_samples = plan.moves, rival
            if played == [DRAW] and is_looking_free(game):  # every other line is still open after it
                best, samples = line, best_samples
            loss = _NO_LOSS if best_samples is samples else mean_difference(best_samples - samples)
            standings.append(_Standing(float(best_samples.mean()), best, loss))
            onward = best, best_samples
        return standings[::-1]

    def _plans_at(self, at: int) -> list[Plan]:
        if at not in self._plans:
            game = self._games[at]
            self._plans[at] = [self._judge.plan(game), *self._judge.rivals(game, _RIVALS)]
        return self._plans[at]

    def _sample(self, game: Game, plan: Plan, count: int, attempt: int) -> NDArray[np.float64]:
        if plan.outcome is not None:
            return np.full(count, plan.outcome)
        if plan.goal not in self._samples:
            seed = [self._seed, unseen_count(game), attempt]
            self._samples[plan.goal] = self._judge.sample(game, plan.moves, count, seed).chances
        return self._samples[plan.goal]
