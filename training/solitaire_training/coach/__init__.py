"""Advice on a position, reviews of a game, and studies of strategy."""

from solitaire_training.coach.advice import Advice, Hint, advise
from solitaire_training.coach.analysis import Grade, grade
from solitaire_training.coach.judges import way_on
from solitaire_training.coach.lines import (
    after,
    check_stops_at_an_unseen_card,
    choices,
    counted,
    describe,
    line_in_words,
    line_parts,
    positions,
    unseen_count,
)
from solitaire_training.coach.reviews import (
    MOST_REVIEWED_MOVES,
    REVIEW_FORMAT,
    Review,
    ReviewedMove,
    review,
    table_of,
    weaknesses,
)
from solitaire_training.coach.standing import Standing, standing_of
from solitaire_training.coach.study import REPORT_FILE, run_study, write_study_report
from solitaire_training.coach.turning_point import TURNING_POINT_EFFORT, Decision, TurningPoint, find_turning_point

__all__ = [
    "MOST_REVIEWED_MOVES",
    "REPORT_FILE",
    "REVIEW_FORMAT",
    "TURNING_POINT_EFFORT",
    "Advice",
    "Decision",
    "Grade",
    "Hint",
    "Review",
    "ReviewedMove",
    "Standing",
    "TurningPoint",
    "advise",
    "after",
    "check_stops_at_an_unseen_card",
    "choices",
    "counted",
    "describe",
    "find_turning_point",
    "grade",
    "line_in_words",
    "line_parts",
    "positions",
    "review",
    "run_study",
    "standing_of",
    "table_of",
    "unseen_count",
    "way_on",
    "weaknesses",
    "write_study_report",
]
