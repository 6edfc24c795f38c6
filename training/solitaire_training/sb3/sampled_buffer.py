"""A rollout buffer that spends the gradient steps on the decisions that mattered."""

from collections.abc import Generator
from typing import Any

import numpy as np
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples

from solitaire_env.engine import Floats, Integers

_SIZE_FLOOR = 0.1  # of the mean size of an advantage, so that every step has a chance
_CAPPING_ROUNDS = 6


class SampledBuffer(MaskableRolloutBuffer):
    """An epoch has about `share` of the steps, each drawn with a chance that grows with its advantage's size.

    A drawn step's advantage is divided by that chance, so the mean gradient is that of the whole rollout.
    The arrays are made once and never reordered: with card rows, that copying took a fifth of the time.
    """

    def __init__(self, *args: Any, share: float = 1.0, **kwargs: Any) -> None:
        self._share = share
        super().__init__(*args, **kwargs)

    def reset(self) -> None:
        if not hasattr(self, "observations"):
            super().reset()
            self.action_masks = self.action_masks.astype(bool)
        self.pos = 0
        self.full = False

    def get(self, batch_size: int | None = None) -> Generator[MaskableRolloutBufferSamples, None, None]:  # type: ignore[override]
        advantages = self.advantages.ravel()
        chances = self._chances(advantages)
        drawn = _draw(chances)
        weighted = advantages * chances.mean() / chances
        by_step = (
            self.observations.reshape(len(chances), *self.obs_shape),
            self.actions.reshape(len(chances), -1),
            self.values.ravel(),
            self.log_probs.ravel(),
            weighted,
            self.values.ravel() + weighted,
            self.action_masks.reshape(len(chances), -1),
        )
        batches = max(len(drawn) // (batch_size or len(drawn)), 1)
        for steps in np.array_split(np.random.permutation(drawn), batches):
            yield MaskableRolloutBufferSamples(*(self.to_torch(array[steps], copy=False) for array in by_step))

    def _chances(self, advantages: Floats) -> Floats:
        sizes = np.abs(advantages)
        if self._share == 1 or not sizes.any():
            return np.ones_like(sizes)
        chances: Floats = sizes + _SIZE_FLOOR * sizes.mean()
        for _ in range(_CAPPING_ROUNDS):  # what a chance has beyond 1 goes to the others
            chances = np.minimum(chances * self._share / chances.mean(), 1)
        return chances


def _draw(chances: Floats) -> Integers:
    """Systematic sampling, which always draws the sum of the chances, rounded up or down."""
    passed = np.floor(np.random.random() + chances.cumsum(dtype=np.float64))
    return np.flatnonzero(np.diff(passed, prepend=0))
