"""Evaluation, comparison and coaching, which need no torch. Training is in `solitaire_training.sb3`."""

from solitaire_training.coach.advice import Advice, advise
from solitaire_training.coach.reviewing import Review, review
from solitaire_training.evaluation.comparison import Comparison, compare
from solitaire_training.evaluation.playing import Evaluation, GameResult, evaluate
from solitaire_training.evaluation.statistics import Estimate
from solitaire_training.evaluation.winnability import winnable_deals
from solitaire_training.experiments.task import Task

__all__ = [
    "Advice",
    "Comparison",
    "Estimate",
    "Evaluation",
    "GameResult",
    "Review",
    "Task",
    "advise",
    "compare",
    "evaluate",
    "review",
    "winnable_deals",
]
