"""Training with Stable-Baselines3. It needs the `train` extra."""

from solitaire_env.extras import require as _require

_require("train")

from solitaire_training.learners import TrainingSettings, train  # noqa: E402
from solitaire_training.sb3.card_policy import CardPolicy  # noqa: E402
from solitaire_training.sb3.move_scorer import MoveScorerPolicy  # noqa: E402
from solitaire_training.sb3.vec_env import SolitaireVecEnv  # noqa: E402

__all__ = ["CardPolicy", "MoveScorerPolicy", "SolitaireVecEnv", "TrainingSettings", "train"]
