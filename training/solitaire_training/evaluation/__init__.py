"""Play agents on the same deals, and report their win rates."""

from solitaire_training.evaluation.comparison import compare_loaded, load_all
from solitaire_training.evaluation.dataset import dataset_folder, default_dataset_id, write_dataset
from solitaire_training.evaluation.playing import record_stems, save_records
from solitaire_training.evaluation.plots import check_plot_path
from solitaire_training.evaluation.winnability import (
    Winnability,
    only_winnable,
    shipped_verdicts,
    solve_deals,
    verdicts_for,
)

__all__ = [
    "Winnability",
    "check_plot_path",
    "compare_loaded",
    "dataset_folder",
    "default_dataset_id",
    "load_all",
    "only_winnable",
    "record_stems",
    "save_records",
    "shipped_verdicts",
    "solve_deals",
    "verdicts_for",
    "write_dataset",
]
