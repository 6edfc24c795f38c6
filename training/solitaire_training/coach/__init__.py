"""Advice on a position, reviews of a game, and studies of strategy."""

from solitaire_training.coach.advice import advise, choices, describe
from solitaire_training.coach.decisions import Decision
from solitaire_training.coach.lines import positions
from solitaire_training.coach.study import run_study
from solitaire_training.coach.study_report import REPORT_FILE, write_study_report
from solitaire_training.coach.turning_point import TURNING_POINT_EFFORT, TurningPoint, find_turning_point

__all__ = [
    "REPORT_FILE",
    "TURNING_POINT_EFFORT",
    "Decision",
    "TurningPoint",
    "advise",
    "choices",
    "describe",
    "find_turning_point",
    "positions",
    "run_study",
    "write_study_report",
]
