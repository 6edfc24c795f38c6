"""Judge one choice as a review would: for a tutor, and for a mistake that is tried again."""

from collections.abc import Iterable
from typing import NamedTuple

from solitaire_env import Game, InputError, Move
from solitaire_env.game import seed_word
from solitaire_training.coach.information_sets import InformationSet
from solitaire_training.coach.judges import AgentOrName, OnProgress, judge_for
from solitaire_training.coach.lines import after, hides_nothing, read_moves, unseen_count
from solitaire_training.coach.reasons import is_mistake
from solitaire_training.coach.segments import DEPTH, Segment
from solitaire_training.evaluation.statistics import Estimate

_MOST_LOSS_OF_THE_BEST = 0.005
_LEAST_BLUNDER = 0.1


class Grade(NamedTuple):
    """What `grade` found.

    Attributes:
        label: "best", "good" (no clear loss of two points), "mistake", or "blunder" (ten points or more).
        loss: the chance that the choice gave up, whichever card then turns.
        before: the chance of winning with the best line.
        after: the chance that the choice leaves, before any card turns.
        best: the best line found from the position before the choice.
        kind: for a mistake or a blunder, its kind in words, and otherwise None.
        reason: for those, why the best line is better.
    """

    label: str
    loss: Estimate
    before: float
    after: float
    best: list[Move]
    kind: str | None = None
    reason: str | None = None


def grade(
    game: Game,
    moves: Move | str | Iterable[Move | str],
    agent: AgentOrName = "planner",
    *,
    best: Iterable[Move | str] = (),
    seed: int = 0,
    on_progress: OnProgress = None,
) -> Grade:
    """Weigh a choice against the best line. It uses no unseen card, not even the one that the choice turns.

    Args:
        game: the position before the choice. It is not changed.
        moves: one move, or several of which only the last may show a card.
        agent, seed, on_progress: as for `review`.
        best: a line to weigh besides the agent's own, such as the one that a review gave.
    """
    played = _checked_line(game, moves)
    known_line = _checked_line(game, best)
    if not played:
        raise InputError("Give at least one move to grade.")
    judge = judge_for(agent, game, DEPTH, on_progress)

    positions = [InformationSet.of(game)]
    shows_a_card = not hides_nothing(game) and unseen_count(after(game, played)) < unseen_count(game)
    for move in played[:-1] if shows_a_card else played:
        positions.append(positions[-1].after([move]))
    standings = Segment(judge, positions, played, seed_word(seed), known_line).standings

    first = standings[0]
    left = standings[-1].own if shows_a_card else standings[-1].best
    loss = first.best.lead_over(left)
    if not is_mistake(loss):
        label = "best" if loss.value <= _MOST_LOSS_OF_THE_BEST else "good"
        return Grade(label, loss, first.best.mean, left.mean, first.best.moves)
    costliest = max(standings[: len(played)], key=lambda standing: standing.loss.value)
    label = "blunder" if loss.value >= _LEAST_BLUNDER else "mistake"
    kind, _ = costliest.explanation()
    whole_line = played[: len(standings) - 1] + left.moves
    _, reason = first._replace(own=left._replace(moves=whole_line)).explanation()
    return Grade(label, loss, first.best.mean, left.mean, first.best.moves, kind, reason)


def _checked_line(game: Game, moves: Move | str | Iterable[Move | str]) -> list[Move]:
    line = read_moves(moves)
    after(game, line)
    if not hides_nothing(game) and unseen_count(after(game, line[:-1])) < unseen_count(game):
        raise InputError("Only the last move of a line may show a new card. Grade the moves after it separately.")
    return line
