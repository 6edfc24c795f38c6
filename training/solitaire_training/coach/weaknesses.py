"""Add up the mistakes of many games, by kind."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from solitaire_training.coach.reviews import Review, ReviewedMove
from solitaire_training.evaluation.wording import markdown_table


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
