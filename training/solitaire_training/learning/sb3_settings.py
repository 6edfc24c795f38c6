"""The settings of the learners that run on Stable-Baselines3. They are kept here, as `sb3/` imports torch."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from solitaire_agents.players import best_stock_option
from solitaire_env import InputError, Rules
from solitaire_env.game import make_setup, observation_size
from solitaire_training.learning.learner_settings import EnvLearnerSettings

if TYPE_CHECKING:
    from solitaire_training.learning.trainer import Trainer

DQN_BUFFER_STEPS = 200_000
_MOST_ROLLOUT_STEPS = 2**21
_MOST_ROLLOUT_STEPS_OF_CARD_ROWS = 2**18
_TORCH_MB = 500
_PRACTICE_MB = 200
_MB_FOR_AN_IMITATION_GAME = 1
_BYTES_IN_A_VALUE = 4


@dataclass(frozen=True, kw_only=True)
class Sb3Settings(EnvLearnerSettings, ABC):
    @property
    @abstractmethod
    def buffered_steps(self) -> int: ...

    def make_trainer(self, device: str, threads: int) -> "Trainer":
        from solitaire_training.sb3.trainer import Sb3Trainer

        return Sb3Trainer(self, device, threads)

    def memory_mb(self) -> int:
        """torch, and two copies of the buffered observations."""
        values = self.buffered_steps * observation_size(make_setup(self.rules, **self.env_options))
        return _TORCH_MB + 2 * values * _BYTES_IN_A_VALUE // 10**6


@dataclass(frozen=True, kw_only=True)
class PpoSettings(Sb3Settings, ABC):
    """For sb3-contrib's `MaskablePPO`.

    Attributes:
        rollout, epochs, gae_lambda, entropy: its `n_steps`, `n_epochs`, `gae_lambda` and `ent_coef`.
        imitate: an agent, such as "search", whose games the policy first learns to copy.
        imitation_games: how many of those games.
    """

    rollout: int = 64
    epochs: int = 2
    gae_lambda: float = 0.9
    entropy: float = 0.003
    imitate: str | None = None
    imitation_games: int = 500

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_whole("rollout", 2, 2**15)
        self.check_whole("epochs", 1, 1000)
        self.check_whole("imitation_games", 1, 20_000)
        self.check_number("gae_lambda")
        self.check_number("entropy")
        self.check_optional_text("imitate")
        most = _MOST_ROLLOUT_STEPS_OF_CARD_ROWS if self.observation == "cards" else _MOST_ROLLOUT_STEPS
        if self.buffered_steps > most:
            raise InputError(f"envs times rollout may be at most {most:,}, to fit in memory. Lower one.")

    @property
    def buffered_steps(self) -> int:
        return self.envs * self.rollout

    def memory_mb(self) -> int:
        imitation_mb = self.imitation_games * _MB_FOR_AN_IMITATION_GAME if self.imitate else 0
        return super().memory_mb() + imitation_mb


@dataclass(frozen=True, kw_only=True)
class PpoScorerSettings(PpoSettings):
    """PPO with `MoveScorerPolicy`. `stock` is "direct" where passes are unlimited.

    Attributes:
        practice_games: games after PPO's steps, in which the move scorer learns from playouts of its likely moves.
            They have as many evaluations again.
    """

    name = "ppo-scorer"

    observation: str = "full"
    learning_rate: float = 3e-3
    practice_games: int = 0

    @classmethod
    def defaults_for(cls, rules: Rules, given: Mapping[str, Any]) -> dict[str, Any]:
        return {"stock": best_stock_option(rules)}

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_whole("practice_games", 0, 10**10)
        if self.actions != "places":
            raise InputError(f"The learner {self.name} has actions='places'. For 'cards' use ppo-cards.")
        if self.observation != "full":
            raise InputError(f"{self.name} reads observation='full'. For {self.observation!r} use ppo-mlp.")
        plays_as_playouts_do = self.moves == "useful" and self.stock == best_stock_option(self.rules)
        if self.practice_games and not plays_as_playouts_do:
            raise InputError(f"practice_games needs {self.name} with its default moves and stock. Leave those out.")

    def memory_mb(self) -> int:
        return super().memory_mb() + (_PRACTICE_MB if self.practice_games else 0)


@dataclass(frozen=True, kw_only=True)
class PpoMlpSettings(PpoSettings):
    """PPO with Stable-Baselines3's `MlpPolicy`, on any observation."""

    name = "ppo-mlp"


@dataclass(frozen=True, kw_only=True)
class PpoCardsSettings(PpoSettings):
    """PPO with `CardPolicy`. `stock` is "direct" where passes are unlimited."""

    name = "ppo-cards"

    observation: str = "cards"
    actions: str = "cards"
    learning_rate: float = 3e-3
    batch_size: int = 256
    rollout: int = 32
    epochs: int = 1

    @classmethod
    def defaults_for(cls, rules: Rules, given: Mapping[str, Any]) -> dict[str, Any]:
        return {"stock": best_stock_option(rules)}

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.observation != "cards" or self.actions != "cards":
            raise InputError(f"{self.name} needs observation='cards' and actions='cards'. For others use ppo-mlp.")


@dataclass(frozen=True, kw_only=True)
class DqnSettings(Sb3Settings):
    """Stable-Baselines3's DQN, with masked actions and targets."""

    name = "dqn-mlp"
    tolerated = ("rollout", "epochs", "gae_lambda", "entropy", "imitation_games")

    learning_rate: float = 5e-4
    batch_size: int = 512
    gamma: float = 0.99

    @property
    def buffered_steps(self) -> int:
        return DQN_BUFFER_STEPS
