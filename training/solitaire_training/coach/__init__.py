"""Advice on a position, reviews of a game, and studies of strategy."""

from solitaire_training.coach.advice import Advice, Hint, advise
from solitaire_training.coach.decisions import Decision
from solitaire_training.coach.lines import after, choices, positions, unseen_count
from solitaire_training.coach.reviewing import REVIEW_FORMAT, Review, ReviewedMove, review
from solitaire_training.coach.study import run_study
from solitaire_training.coach.study_report import REPORT_FILE, write_study_report
from solitaire_training.coach.turning_point import TURNING_POINT_EFFORT, TurningPoint, find_turning_point
from solitaire_training.coach.weaknesses import table_of, weaknesses
from solitaire_training.coach.wording import describe

__all__ = [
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
    "describe",
    "find_turning_point",
    "positions",
    "review",
    "run_study",
    "table_of",
    "unseen_count",
    "weaknesses",
    "write_study_report",
]
