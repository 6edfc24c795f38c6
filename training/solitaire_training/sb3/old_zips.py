"""The policy that Stable-Baselines3 zips of release 0.1.0 name."""

from typing import Any

from solitaire_training.sb3 import move_scorer
from solitaire_training.sb3.listed_moves import NETWORK_OPTIONS


class MoveScorerPolicy(move_scorer.MoveScorerPolicy):
    """A zip keeps its `policy_kwargs`, and 0.1.0 built one network whatever they said."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{name: kwargs[name] for name in kwargs.keys() - NETWORK_OPTIONS})
