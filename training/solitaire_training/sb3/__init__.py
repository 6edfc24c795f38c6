"""Training with Stable-Baselines3. It needs the `train` extra."""

from solitaire_training._extras import require as _require

_require("train")

from solitaire_training._settings import TrainingSettings  # noqa: E402
from solitaire_training.sb3._move_scorer import MoveScorerPolicy  # noqa: E402
from solitaire_training.sb3._train import train  # noqa: E402
from solitaire_training.sb3._vec_env import SolitaireVecEnv  # noqa: E402

__all__ = ["MoveScorerPolicy", "SolitaireVecEnv", "TrainingSettings", "train"]
