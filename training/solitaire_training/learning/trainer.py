"""What a run asks of a learning algorithm."""

from collections.abc import Callable
from typing import Any, Protocol

from solitaire_agents.networks import Arrays
from solitaire_training.learning.board import Board
from solitaire_training.learning.checkpoints import Checkpoint
from solitaire_training.learning.runs import Run
from solitaire_training.parallel.deals import Harness


class Trainer(Protocol):
    """A learner with its env. The run evaluates it, saves it and stops it; it only learns."""

    @property
    def shipped_agent(self) -> str | None:
        """The name under which weights of its kind ship, if any do."""

    @property
    def description(self) -> dict[str, Any]:
        """What an agent needs to know to play the weights."""

    def weights(self) -> dict[str, Any]:
        """The policy's weights, as NumPy arrays by name."""

    def set_weights(self, arrays: Arrays) -> None:
        """Take weights to fine-tune. Those of another network are an InputError."""

    def snapshot(self) -> Checkpoint:
        """All that it needs to go on learning."""

    def restore(self, checkpoint: Checkpoint) -> None:
        """Go back to a snapshot."""

    def prepare(self, harness: Harness) -> None:
        """Do what comes before the first step of a new run."""

    def learn(self, run: Run, board: Board, pause: Callable[[], None]) -> None:
        """Learn until the run is done, and count in `run`. Call `pause` often, and only when the state is whole."""
