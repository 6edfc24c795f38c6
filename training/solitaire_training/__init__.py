"""Training, evaluation and coaching. Importing it needs neither torch nor JAX."""

from solitaire_training.benchmark.tasks import Task
from solitaire_training.coach.advice import Advice, advise
from solitaire_training.coach.analysis import grade
from solitaire_training.coach.reviews import Review, review
from solitaire_training.evaluation.comparison import Comparison, compare
from solitaire_training.evaluation.playing import Evaluation, GameResult, evaluate
from solitaire_training.evaluation.statistics import Estimate
from solitaire_training.evaluation.winnability import winnable_deals
from solitaire_training.learners import TrainingSettings, train

__all__ = [
    "Advice",
    "Comparison",
    "Estimate",
    "Evaluation",
    "GameResult",
    "Review",
    "Task",
    "TrainingSettings",
    "advise",
    "compare",
    "evaluate",
    "grade",
    "review",
    "train",
    "winnable_deals",
]
