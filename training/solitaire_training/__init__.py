"""Evaluation and comparison, which need no torch. Training is in `solitaire_training.sb3`."""

from solitaire_training._comparison import Comparison, compare
from solitaire_training._evaluation import Evaluation, evaluate
from solitaire_training._winnability import winnable_deals

__all__ = ["Comparison", "Evaluation", "compare", "evaluate", "winnable_deals"]
