"""Training runs: their settings, folders and checkpoints."""

from solitaire_training.learning.runs import Run, check_run_folder, stored_settings
from solitaire_training.learning.settings import settings_from
from solitaire_training.learning.toml import parse_setting
from solitaire_training.learning.training import train
from solitaire_training.learning.tuning import tune_heuristic

__all__ = ["Run", "check_run_folder", "parse_setting", "settings_from", "stored_settings", "train", "tune_heuristic"]
