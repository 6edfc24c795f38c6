"""What the settings of every learner have in common. Each learner has a subclass, listed in `settings.LEARNERS`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from solitaire_env import VALIDATION_DEALS, InputError, Rules
from solitaire_env.game import brief, get_rules, make_setup, one_of, whole_number

if TYPE_CHECKING:
    from solitaire_training.learning.trainer import Trainer

_MOST_MINUTES = 10**6


@dataclass(frozen=True, kw_only=True)
class LearnerSettings(ABC):
    """A learner's settings with their defaults. It takes these fields by name, and refuses any other.

    A record imports neither torch nor JAX until `make_trainer`, so that mistakes are reported at once.

    Attributes:
        variant: a variant's name, with any changes to its rules.
        steps: env steps in all, or None if `minutes` is given. The learning rate falls linearly over them.
        minutes: the time to train for, by the clock, in place of `steps`.
        seed: for the weights, the deals and the sampling.
        moves, observation, stock, actions: the env's options.
        pool: a pool file from which to draw the deals.
        start_from: the name of a shipped agent of this learner's kind, or a run's folder: weights to fine-tune.
        learning_rate: at the start.
        evaluations: how many times to evaluate during the run, besides once at its start.
        evaluation_deals: validation deals for each evaluation.
    """

    name: ClassVar[str]  # as in `--learner`
    extra: ClassVar[str] = "train"  # the optional dependencies that it needs
    takes_minutes: ClassVar[bool] = False
    # Settings that do nothing for it, and that a release accepted all the same. They draw a warning.
    tolerated: ClassVar[tuple[str, ...]] = ()

    variant: str
    steps: int | None = 3_000_000
    minutes: float | None = None
    seed: int = 0
    moves: str = "useful"
    observation: str = "compact"
    stock: str = "draw"
    actions: str = "places"
    pool: str | None = None
    start_from: str | None = None
    learning_rate: float = 1e-3
    evaluations: int = 10
    evaluation_deals: int = 2000

    @classmethod
    def defaults_for(cls, rules: Rules, given: Mapping[str, Any]) -> dict[str, Any]:
        """The defaults that depend on the game, or on the settings that were given."""
        return {}

    @abstractmethod
    def make_trainer(self, device: str, threads: int) -> "Trainer": ...

    @abstractmethod
    def memory_mb(self) -> int:
        """An estimate of what a run holds, for a cluster to reserve."""

    def __post_init__(self) -> None:
        if self.minutes is None:
            self.check_whole("steps", 1, 10**13)
        else:
            self._check_minutes()
        self.check_whole("seed", 0, 2**32 - 1)
        self.check_whole("evaluations", 1, 10**5)
        self.check_whole("evaluation_deals", 1, len(VALIDATION_DEALS))
        self.check_number("learning_rate")
        self.check_optional_text("pool")
        self.check_optional_text("start_from")
        make_setup(self.rules, **self.env_options)

    @property
    def rules(self) -> Rules:
        return get_rules(self.variant)

    @property
    def env_options(self) -> dict[str, Any]:
        """The options that are stored with the weights, for an agent to play under."""
        return {
            "moves": self.moves,
            "observation": self.observation,
            "reward": "progress",
            "stock": self.stock,
            "actions": self.actions,
        }

    def check_whole(self, name: str, low: int, high: int) -> None:
        object.__setattr__(self, name, whole_number(name, getattr(self, name), low, high))

    def check_number(self, name: str, high: float = 1) -> None:
        value = getattr(self, name)
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        if not is_number or not 0 <= value <= high:
            raise InputError(f"{name} must be a number from 0 to {high:,}, not {brief(value)}")

    def check_optional_text(self, name: str) -> None:
        value = getattr(self, name)
        if not isinstance(value, str | None):
            raise InputError(f"{name} must be text, not {brief(value)}")

    def check_clock(self, clock: str) -> None:
        one_of("clock", clock, ("wall", "cpu"))
        if clock == "cpu" and self.minutes is None:
            raise InputError("clock says how minutes are counted. Give minutes, or leave it out.")

    def _check_minutes(self) -> None:
        if not self.takes_minutes:
            raise InputError(f"The learner {self.name} has no setting minutes. Give steps instead.")
        if self.steps is not None:
            raise InputError("Give steps or minutes, not both.")
        self.check_number("minutes", _MOST_MINUTES)
        if self.minutes == 0:
            raise InputError("minutes must be above 0.")


@dataclass(frozen=True, kw_only=True)
class EnvLearnerSettings(LearnerSettings, ABC):
    """For a learner that steps a vector env and learns from its rewards.

    Attributes:
        reward: the env's option.
        forced_moves: "skip" plays a lone useful move, and a finish with only runs left, as part of the step
            before it. "learn" gives the learner the env as it is.
        envs: games played side by side.
        batch_size: samples in one gradient step.
        gamma: the discount.
    """

    reward: str = "progress"
    forced_moves: str = "skip"
    envs: int = 256
    batch_size: int = 2048
    gamma: float = 0.999

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("forced_moves", self.forced_moves, ("skip", "learn"))
        self.check_sizes()
        self.check_number("gamma")

    def check_sizes(self) -> None:
        self.check_whole("envs", 1, 2**15)
        self.check_whole("batch_size", 2, 2**20)

    @property
    def env_options(self) -> dict[str, Any]:
        return super().env_options | {"reward": self.reward}
