"""Many training runs, on named tasks or any games, and their report."""

from solitaire_training.benchmark.plan import Experiment, experiment_from, read_experiment
from solitaire_training.benchmark.records import refuse_other_report
from solitaire_training.benchmark.report import REPORT_FILES, write_report
from solitaire_training.benchmark.results import Failure
from solitaire_training.benchmark.running import run_experiment

__all__ = [
    "REPORT_FILES",
    "Experiment",
    "Failure",
    "experiment_from",
    "read_experiment",
    "refuse_other_report",
    "run_experiment",
    "write_report",
]
