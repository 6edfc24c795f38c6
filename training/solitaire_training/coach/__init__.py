"""Advice on a position, reviews of a game, and studies of strategy."""

from solitaire_training.coach.advice import Advice, Hint, advise
from solitaire_training.coach.dead_ends import way_on
from solitaire_training.coach.decisions import Decision
from solitaire_training.coach.grading import grade
from solitaire_training.coach.lines import after, choices, positions, unseen_count
from solitaire_training.coach.reviewing import MOST_REVIEWED_MOVES, review
from solitaire_training.coach.reviews import REVIEW_FORMAT, Review, ReviewedMove
from solitaire_training.coach.study import run_study
from solitaire_training.coach.study_report import REPORT_FILE, write_study_report
from solitaire_training.coach.turning_point import TURNING_POINT_EFFORT, TurningPoint, find_turning_point
from solitaire_training.coach.weaknesses import table_of, weaknesses
from solitaire_training.coach.wording import counted, describe, line_in_words, line_parts

__all__ = [
    "MOST_REVIEWED_MOVES",
    "REPORT_FILE",
    "REVIEW_FORMAT",
    "TURNING_POINT_EFFORT",
    "Advice",
    "Decision",
    "Hint",
    "Review",
    "ReviewedMove",
    "TurningPoint",
    "advise",
    "after",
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
    "table_of",
    "unseen_count",
    "way_on",
    "weaknesses",
    "write_study_report",
]
