"""Many training runs, and their report."""

from solitaire_training.experiments.experiment import Experiment, experiment_from, read_experiment
from solitaire_training.experiments.report import write_report
from solitaire_training.experiments.results import Failure
from solitaire_training.experiments.running import run_experiment

__all__ = ["Experiment", "Failure", "experiment_from", "read_experiment", "run_experiment", "write_report"]
