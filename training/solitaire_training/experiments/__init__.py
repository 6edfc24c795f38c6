"""Many training runs, and their report."""

from solitaire_training.experiments.experiment import read_experiment, run_experiment
from solitaire_training.experiments.report import write_report

__all__ = ["read_experiment", "run_experiment", "write_report"]
