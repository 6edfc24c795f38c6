"""The settings of the learner that trains the planner's value network."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from solitaire_agents.players import best_stock_option
from solitaire_env import InputError, Rules
from solitaire_training.learning.learner_settings import LearnerSettings

if TYPE_CHECKING:
    from solitaire_training.learning.trainer import Trainer

# A game with limited passes is long, and each draw in its first pass ends a search.
_DEFAULTS_FOR_LIMITED_PASSES = {"learning_rate": 3e-3, "td_lambda": 0.75, "budget": 40}
_MEMORY_MB = 500


@dataclass(frozen=True, kw_only=True)
class ValueSettings(LearnerSettings):
    """TD(lambda) on the planner's own games. Every plain move is a step.

    Attributes:
        clock: "cpu" counts `minutes` in CPU time, without the evaluations.
        td_lambda: TD's lambda.
        budget: the positions that a decision values in training.
    """

    name = "value"
    takes_minutes = True

    clock: str = "wall"
    moves: str = "all"
    observation: str = "full"
    learning_rate: float = 2e-3
    evaluations: int = 4
    evaluation_deals: int = 1000
    td_lambda: float = 0.3
    budget: int = 80

    @classmethod
    def defaults_for(cls, rules: Rules, given: Mapping[str, Any]) -> dict[str, Any]:
        defaults: dict[str, Any] = {"stock": best_stock_option(rules)}
        if rules.passes is not None:
            defaults |= _DEFAULTS_FOR_LIMITED_PASSES
        return defaults

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_clock(self.clock)
        self.check_number("td_lambda")
        self.check_whole("budget", 1, 10_000)
        if self.actions != "places":
            raise InputError(f"The learner {self.name} has actions='places'. For 'cards' use ppo-cards.")
        stock = best_stock_option(self.rules)
        if self.observation != "full" or self.stock != stock:
            raise InputError(f"The value learner has observation='full' and stock={stock!r}. Leave those out.")

    def make_trainer(self, device: str, threads: int) -> "Trainer":
        from solitaire_training.learning.value_trainer import ValueTrainer

        return ValueTrainer(self, device, threads)

    def memory_mb(self) -> int:
        return _MEMORY_MB
