"""The learners that run on Stable-Baselines3: their settings, and their imitation, steps and practice in turn."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, ClassVar, Literal

import torch
from pydantic import Field
from pytorch_optimizer import SOAP
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import KVWriter, Logger
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv, VecMonitor

from solitaire_agents import load
from solitaire_agents.networks import CARD_NETWORK, MLP, MOVE_SCORER, Arrays
from solitaire_agents.players import best_stock_option
from solitaire_agents.trained import policy_agent
from solitaire_env import VALIDATION_DEALS, InputError, Rules
from solitaire_env.formats import read_pool
from solitaire_env.game import make_setup, observation_size
from solitaire_training.parallel.deals import Harness
from solitaire_training.run import training
from solitaire_training.run.folder import Board, Checkpoint
from solitaire_training.run.loop import Report
from solitaire_training.run.settings import Evaluations, RewardSettings, Share, mixed_seed, record
from solitaire_training.sb3 import checkpoint as state
from solitaire_training.sb3.card_policy import CardPolicy
from solitaire_training.sb3.imitation import imitate
from solitaire_training.sb3.masked_dqn import AppendMask, MaskedDQN, MaskedDQNPolicy
from solitaire_training.sb3.move_scorer import MoveScorerPolicy
from solitaire_training.sb3.practice import practise
from solitaire_training.sb3.sampled_buffer import SampledBuffer
from solitaire_training.sb3.vec_env import SolitaireVecEnv

_MLP_LAYERS = [128, 128]
_DQN_SETTINGS: dict[str, Any] = {
    "buffer_size": 200_000,
    "learning_starts": 20_000,
    "train_freq": 1,
    "n_steps": 5,
    "target_update_interval": 20_000,
    "exploration_fraction": 0.2,
    "exploration_final_eps": 0.02,
}
_SOAP_SETTINGS = {"betas": (0.9, 0.99), "eps": 1e-6, "weight_decay": 0.0, "precondition_frequency": 32}
_MOST_ROLLOUT_STEPS = 2**21
_MOST_ROLLOUT_STEPS_OF_CARD_ROWS = 2**18
_FEWEST_SAMPLED_STEPS = 4  # capped chances may draw fewer, and normalising advantages takes two
_TORCH_MB = 500
_PRACTICE_MB = 200
_MB_FOR_AN_IMITATION_GAME = 1
_BYTES_IN_A_VALUE = 4

Envs = Annotated[int, Field(ge=1, le=2**15)]
BatchSize = Annotated[int, Field(ge=2, le=2**20)]
Rollout = Annotated[int, Field(ge=2, le=2**15)]
Epochs = Annotated[int, Field(ge=1, le=1000)]


@record
class Sb3Settings(RewardSettings):
    """For a learner that runs on Stable-Baselines3.

    Attributes:
        envs: games played side by side.
        batch_size: samples in one gradient step.
    """

    description: ClassVar[dict[str, Any]]  # what an agent needs to know to play the weights

    envs: Envs = 256
    batch_size: BatchSize = 2048

    @property
    def buffered_steps(self) -> int:
        raise NotImplementedError

    def make_model(self, env: VecEnv, **shared: Any) -> state.Model:
        raise NotImplementedError

    def memory_mb(self) -> int:
        """torch, and two copies of the buffered observations."""
        values = self.buffered_steps * observation_size(make_setup(self.rules, **self.env_options))
        return _TORCH_MB + 2 * values * _BYTES_IN_A_VALUE // 10**6


@record
class PpoSettings(Sb3Settings):
    """sb3-contrib's `MaskablePPO`. As it stands it is `ppo-mlp`, with the stock `MlpPolicy` on any observation.

    Attributes:
        rollout: steps of each game between updates: `n_steps`.
        epochs: passes over a rollout: `n_epochs`.
        gae_lambda: the lambda of generalised advantage estimation.
        entropy: the weight of the entropy bonus: `ent_coef`.
        imitate: an agent, such as "search", whose games the policy first learns to copy. It must be able to play
            under the run's `moves` and `stock`.
        imitation_games: how many of those games, up to 20,000. Each takes about 1 MB of memory.
    """

    description: ClassVar[dict[str, Any]] = {
        "policy": MLP,
        "layers": ["mlp_extractor.policy_net.0", "mlp_extractor.policy_net.2", "action_net"],
        "activation": "tanh",
    }

    rollout: Rollout = 64
    epochs: Epochs = 2
    gae_lambda: Share = 0.9
    entropy: Share = 0.003
    imitate: str | None = None
    imitation_games: Annotated[int, Field(ge=1, le=20_000)] = 500

    def __post_init__(self) -> None:
        super().__post_init__()
        most = _MOST_ROLLOUT_STEPS_OF_CARD_ROWS if self.observation == "cards" else _MOST_ROLLOUT_STEPS
        if self.buffered_steps > most:
            raise InputError(f"envs times rollout may be at most {most:,}, to fit in memory. Lower one.")

    @property
    def buffered_steps(self) -> int:
        return self.envs * self.rollout

    def memory_mb(self) -> int:
        imitation_mb = self.imitation_games * _MB_FOR_AN_IMITATION_GAME if self.imitate else 0
        return super().memory_mb() + imitation_mb

    def policy(self) -> tuple[Any, dict[str, Any]]:
        """The policy's class and its arguments."""
        return "MlpPolicy", {"net_arch": _MLP_LAYERS}

    def make_model(self, env: VecEnv, **shared: Any) -> state.Model:
        policy, arguments = self.policy()
        own: dict[str, Any] = {"n_steps": self.rollout, "n_epochs": self.epochs, "ent_coef": self.entropy}
        return MaskablePPO(policy, env, policy_kwargs=arguments, gae_lambda=self.gae_lambda, **own, **shared)


@record
class PpoScorerSettings(PpoSettings):
    """PPO with `MoveScorerPolicy`. `stock` is "direct" where passes are unlimited.

    Attributes:
        practice_games: games after PPO's steps, in which the move scorer learns from playouts of its likely moves.
            They have as many evaluations again.
    """

    description: ClassVar[dict[str, Any]] = {"policy": MOVE_SCORER}

    observation: Literal["full"] = "full"
    actions: Literal["places"] = "places"
    learning_rate: Share = 3e-3
    practice_games: Annotated[int, Field(ge=0, le=10**10)] = 0

    @classmethod
    def defaults_for(cls, rules: Rules, given: Mapping[str, Any]) -> dict[str, Any]:
        return {"stock": best_stock_option(rules)}

    def __post_init__(self) -> None:
        super().__post_init__()
        plays_as_playouts_do = self.moves == "useful" and self.stock == best_stock_option(self.rules)
        if self.practice_games and not plays_as_playouts_do:
            raise InputError("practice_games needs ppo-scorer with its default moves and stock. Leave those out.")

    def memory_mb(self) -> int:
        return super().memory_mb() + (_PRACTICE_MB if self.practice_games else 0)

    def policy(self) -> tuple[Any, dict[str, Any]]:
        return MoveScorerPolicy, {"variant": self.variant, "moves": self.moves}


@record
class PpoCardsSettings(PpoSettings):
    """PPO with `CardPolicy`, whose weights all cards share. It takes 10 million steps, or 8 million with two decks.

    Attributes:
        gamma: the discount. Nearer 1, nothing hurries a good move, and the policy may put it off for ever.
        entropy_fades: whether the entropy bonus falls to zero with the learning rate.
        optimiser: "adam", or "soap", which is Adam in the eigenbasis of each layer's gradients (Vyas et al., 2024).
        value_weight: the weight of the critic's loss. It shares the cards' codes, so this is how much it shapes them.
        sample_share: the share of a rollout that an epoch learns from. Steps with large advantages are drawn more.
    """

    description: ClassVar[dict[str, Any]] = {"policy": CARD_NETWORK}
    in_older_runs: ClassVar[dict[str, Any]] = {
        "entropy_fades": False,
        "optimiser": "adam",
        "value_weight": 0.5,
        "sample_share": 1.0,
    }

    observation: Literal["cards"] = "cards"
    actions: Literal["cards"] = "cards"
    learning_rate: Share = 5e-3
    evaluations: Evaluations = 4
    gamma: Share = 0.995
    envs: Envs = 512
    batch_size: BatchSize = 256
    rollout: Rollout = 16
    epochs: Epochs = 1
    gae_lambda: Share = 0.8
    entropy: Share = 0.2
    entropy_fades: bool = True
    optimiser: Literal["soap", "adam"] = "soap"
    value_weight: Annotated[float, Field(ge=0, le=1000)] = 7.0
    sample_share: Annotated[float, Field(gt=0, le=1)] = 0.25

    @classmethod
    def defaults_for(cls, rules: Rules, given: Mapping[str, Any]) -> dict[str, Any]:
        return {"stock": best_stock_option(rules), "steps": 10_000_000 if rules.decks == 1 else 8_000_000}

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.buffered_steps * self.sample_share < _FEWEST_SAMPLED_STEPS:
            raise InputError("An epoch would have too few steps to learn from. Raise sample_share, envs or rollout.")

    def policy(self) -> tuple[Any, dict[str, Any]]:
        if self.optimiser == "adam":
            return CardPolicy, {}
        return CardPolicy, {"optimizer_class": SOAP, "optimizer_kwargs": dict(_SOAP_SETTINGS)}

    def make_model(self, env: VecEnv, **shared: Any) -> state.Model:
        buffer = {"rollout_buffer_class": SampledBuffer, "rollout_buffer_kwargs": {"share": self.sample_share}}
        return super().make_model(env, vf_coef=self.value_weight, **buffer, **shared)


@record
class DqnSettings(Sb3Settings):
    """Stable-Baselines3's DQN, with masked actions and targets."""

    description: ClassVar[dict[str, Any]] = {
        "policy": MLP,
        "layers": ["q_net.q_net.0", "q_net.q_net.2", "q_net.q_net.4"],
        "activation": "relu",
    }

    learning_rate: Share = 5e-4
    batch_size: BatchSize = 512
    gamma: Share = 0.99

    @property
    def buffered_steps(self) -> int:
        return int(_DQN_SETTINGS["buffer_size"])

    def make_model(self, env: VecEnv, **shared: Any) -> state.Model:
        network = {"net_arch": _MLP_LAYERS}
        return MaskedDQN(MaskedDQNPolicy, AppendMask(env), policy_kwargs=network, **shared, **_DQN_SETTINGS)


class Trainer(training.Trainer):
    shipped_agent = "ppo"

    def __init__(self, settings: Sb3Settings, device: str, threads: int) -> None:
        _check_device(device)
        self._settings = settings
        self._threads = threads
        options = settings.env_options | {"deals": settings.pool, "forced_moves": settings.forced_moves}
        with _torch_threads(threads):
            self.model = settings.make_model(
                VecMonitor(SolitaireVecEnv(settings.variant, settings.envs, **options)),
                learning_rate=LinearSchedule(settings.learning_rate, 0.0, 1.0),
                batch_size=settings.batch_size,
                gamma=settings.gamma,
                seed=mixed_seed(settings.seed),
                device=device,
            )
        self._teacher = None
        if isinstance(settings, PpoSettings) and settings.imitate:
            played_under: dict[str, Any] = {"moves": settings.moves, "stock": settings.stock}
            self._teacher = load(settings.imitate, settings.variant, settings.seed, **played_under)

    @property
    def description(self) -> dict[str, Any]:
        return self._settings.description | {"options": self._settings.env_options}

    def weights(self) -> dict[str, Any]:
        return state.weights_of(self.model)

    def set_weights(self, arrays: Arrays) -> None:
        state.set_weights(self.model, arrays)

    def snapshot(self) -> Checkpoint:
        return state.snapshot(self.model)

    def restore(self, checkpoint: Checkpoint) -> None:
        state.restore(self.model, checkpoint)

    def prepare(self, harness: Harness) -> None:
        settings = self._settings
        if self._teacher and isinstance(settings, PpoSettings):
            first = VALIDATION_DEALS.stop + settings.seed * settings.imitation_games
            deals = range(first, first + settings.imitation_games)
            with _torch_threads(self._threads):
                imitate(self.model.policy, self._teacher, settings.env_options, deals, harness)

    def learn(self, report: Report, board: Board) -> None:
        model = self.model
        settings = self._settings
        model.set_logger(Logger(None, [_BoardWriter(board)]))

        def between_updates() -> None:
            report(model.num_timesteps, self)
            if isinstance(settings, PpoCardsSettings) and settings.entropy_fades:
                assert isinstance(model, MaskablePPO)
                model.ent_coef = settings.entropy * (1 - report.share_done)

        with _torch_threads(self._threads):
            if settings.steps and report.steps < settings.steps:
                # PPO counts this in rollouts, and DQN in episodes.
                log_interval = 1 if isinstance(settings, PpoSettings) else settings.envs
                callback = _BetweenUpdates(between_updates)
                steps_left = settings.steps - report.steps
                model.learn(steps_left, callback, reset_num_timesteps=False, log_interval=log_interval)
            report(model.num_timesteps, self)
            progress = report.progress
            if isinstance(settings, PpoScorerSettings) and progress.practice_games < settings.practice_games:
                policy: Any = model.policy
                pool = read_pool(settings.rules, settings.pool)
                for played in practise(policy, self._agent, pool, progress.practice_games, settings.practice_games):
                    progress.practice_games = played
                    report(model.num_timesteps, self)

    def _agent(self) -> Any:
        return policy_agent("practice", self._settings.rules, self.description, self.weights(), 0)


class _BetweenUpdates(BaseCallback):
    def __init__(self, action: Callable[[], Any]) -> None:
        super().__init__()
        self._action = action

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        self._action()


class _BoardWriter(KVWriter):
    def __init__(self, board: Board) -> None:
        self._board = board

    def write(self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0) -> None:
        shown = {name: value for name, value in key_values.items() if "tensorboard" not in key_excluded[name]}
        self._board.record({name: float(value) for name, value in shown.items()}, step)


@contextlib.contextmanager
def _torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _check_device(device: str) -> None:
    try:
        if device != "auto":
            torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"torch cannot use the device {device!r}: {str(error).splitlines()[0]}. Try cpu.") from None
