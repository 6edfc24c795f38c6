"""The settings of a training run. This file needs no torch, so that mistakes are reported at once."""

import contextlib
import dataclasses
from dataclasses import dataclass
from typing import Any

from solitaire_agents.players import best_stock_option
from solitaire_env import VALIDATION_DEALS, InputError, Rules
from solitaire_env.engine import FIRST_TRAINING_DEAL
from solitaire_env.formats import read_pool
from solitaire_env.game import brief, get_rules, make_setup, one_of, whole_number

PPO_SCORER, PPO_MLP, PPO_CARDS, DQN_MLP, VALUE_LEARNER = LEARNERS = (
    "ppo-scorer",
    "ppo-mlp",
    "ppo-cards",
    "dqn-mlp",
    "value",
)

_DEFAULT_STEPS, _MOST_MINUTES = 3_000_000, 10**6
_FOR_ALL = {"rollout": 64, "epochs": 2}
_SB3_DEFAULTS = {"moves": "useful", "evaluations": 10, "evaluation_deals": 2000, "gamma": 0.999}
_DEFAULTS: dict[str, dict[str, Any]] = {
    PPO_SCORER: _SB3_DEFAULTS | {"observation": "full", "learning_rate": 3e-3, "batch_size": 2048},
    PPO_MLP: _SB3_DEFAULTS | {"observation": "compact", "learning_rate": 1e-3, "batch_size": 2048},
    PPO_CARDS: _SB3_DEFAULTS
    | {"observation": "cards", "learning_rate": 3e-3, "batch_size": 256, "rollout": 32, "epochs": 1},
    DQN_MLP: _SB3_DEFAULTS | {"observation": "compact", "learning_rate": 5e-4, "batch_size": 512, "gamma": 0.99},
    VALUE_LEARNER: {"moves": "all", "observation": "full", "evaluations": 4, "evaluation_deals": 1000},
}
# A game with limited passes is long, and each draw in its first pass ends a search.
_VALUE_DEFAULTS_FOR_FREE_PASSES = {"learning_rate": 2e-3, "td_lambda": 0.3, "budget": 80}
_VALUE_DEFAULTS_FOR_LIMITED_PASSES = {"learning_rate": 3e-3, "td_lambda": 0.75, "budget": 40}
_ONLY_FOR_VALUE = ("minutes", "td_lambda", "budget")
_NOT_FOR_VALUE = (
    *("reward", "forced_moves", "envs", "batch_size", "gamma", "rollout", "epochs", "gae_lambda", "entropy"),
    *("imitate", "imitation_games", "practice_games"),
)
_MOST_BUFFERED_STEPS, _MOST_BUFFERED_CARD_STEPS = 2**21, 2**18
_SEED_RANGE = 2**32 - 2**22  # with room for every env below the 2**32 that NumPy takes
_GOLDEN_STEP = 2_651_843_549


@dataclass(frozen=True)
class TrainingSettings:
    """Everything on which a run's result depends. A setting left as None is chosen to suit the learner.

    Attributes:
        variant: a variant's name, with any changes to its rules.
        steps: env steps in all: 3,000,000, unless `minutes` is given. The learning rate falls linearly over them.
        learner: "ppo-scorer" (MaskablePPO with `MoveScorerPolicy`), "ppo-mlp", "ppo-cards" (with `CardPolicy`),
            "dqn-mlp" or "value".
        seed: for the weights, the deals and the sampling.
        moves, observation, reward, stock, actions: the env's options. All but the MLP learners use `stock="direct"`
            where they can.
        forced_moves: "skip" plays a lone useful move, and a finish with only runs left, as part of the step
            before it. "learn" gives the learner the env as it is.
        pool: a pool file from which to draw the deals.
        envs: games played side by side.
        learning_rate, batch_size, gamma: as in Stable-Baselines3.
        rollout, epochs, gae_lambda, entropy: PPO's `n_steps`, `n_epochs`, `gae_lambda` and `ent_coef`.
        evaluations: how many times to evaluate during the run, besides once at its start; and again in practice.
        evaluation_deals: validation deals for each evaluation.
        start_from: "ppo" or "planner", or a folder of weights from the same learner, to fine-tune.
        imitate: an agent, such as "search", whose games PPO's policy first learns to copy.
        imitation_games: how many of those games.
        practice_games: games after PPO's steps, in which the move scorer learns from playouts of its likely moves.
        minutes: for "value", the time to train for, by the clock, in place of `steps`.
        td_lambda, budget: for "value", TD's lambda, and the positions that a decision values in training.
    """

    variant: str
    steps: int | None = None
    learner: str = PPO_SCORER
    seed: int = 0
    moves: str | None = None
    observation: str | None = None
    reward: str = "progress"
    stock: str | None = None
    forced_moves: str = "skip"
    pool: str | None = None
    envs: int = 256
    learning_rate: float | None = None
    batch_size: int | None = None
    gamma: float | None = None
    rollout: int | None = None
    epochs: int | None = None
    gae_lambda: float = 0.9
    entropy: float = 0.003
    evaluations: int | None = None
    evaluation_deals: int | None = None
    start_from: str | None = None
    imitate: str | None = None
    imitation_games: int = 500
    practice_games: int = 0
    minutes: float | None = None
    td_lambda: float | None = None
    budget: int | None = None
    actions: str | None = None

    def __post_init__(self) -> None:
        rules = get_rules(self.variant)
        object.__setattr__(self, "variant", rules.name)
        defaults = _FOR_ALL | _DEFAULTS[one_of("learner", self.learner, LEARNERS)]
        self._refuse_those_of_other_learners()
        if self.learner == VALUE_LEARNER:
            defaults = defaults | (
                _VALUE_DEFAULTS_FOR_LIMITED_PASSES if rules.passes else _VALUE_DEFAULTS_FOR_FREE_PASSES
            )
        stock = best_stock_option(rules) if self.learner in (PPO_SCORER, PPO_CARDS, VALUE_LEARNER) else "draw"
        actions = "cards" if self.learner == PPO_CARDS else "places"
        steps = _DEFAULT_STEPS if self.minutes is None else None
        for name, value in (defaults | {"stock": stock, "actions": actions, "steps": steps}).items():
            if getattr(self, name) is None:
                object.__setattr__(self, name, value)
        self._check_numbers()
        for name in ("pool", "start_from", "imitate"):
            if not isinstance(getattr(self, name), str | None):
                raise InputError(f"{name} must be text, not {brief(getattr(self, name))}")
        make_setup(rules, **self.env_options)
        one_of("forced_moves", self.forced_moves, ("skip", "learn"))
        check_training_pool(rules, self.pool)
        if self.learner == PPO_CARDS and (self.observation, self.actions) != ("cards", "cards"):
            raise InputError(f"{PPO_CARDS} needs observation='cards' and actions='cards'. For others use {PPO_MLP}.")
        if self.learner in (PPO_SCORER, VALUE_LEARNER) and self.actions != "places":
            raise InputError(f"The learner {self.learner} has actions='places'. For 'cards' use {PPO_CARDS}.")
        if self.learner == PPO_SCORER and self.observation != "full":
            raise InputError(f"{PPO_SCORER} reads observation='full'. For {self.observation!r} use {PPO_MLP}.")
        if self.learner == VALUE_LEARNER and (self.observation, self.stock) != ("full", stock):
            raise InputError(f"The value learner has observation='full' and stock={stock!r}. Leave those out.")
        if self.learner == DQN_MLP and self.imitate:
            raise InputError(f"Only PPO can imitate an agent. Use {PPO_SCORER} or {PPO_MLP}.")
        playouts_fit = (self.learner, self.moves, self.stock) == (PPO_SCORER, "useful", best_stock_option(rules))
        if self.practice_games and not playouts_fit:
            raise InputError(f"practice_games needs {PPO_SCORER} with its default moves and stock. Leave those out.")

    def _refuse_those_of_other_learners(self) -> None:
        for field in dataclasses.fields(self):
            foreign = field.name in (_NOT_FOR_VALUE if self.learner == VALUE_LEARNER else _ONLY_FOR_VALUE)
            if foreign and getattr(self, field.name) not in (field.default, _FOR_ALL.get(field.name, field.default)):
                remedy = "Give steps instead" if field.name == "minutes" else "Leave it out"
                raise InputError(f"The learner {self.learner} has no setting {field.name}. {remedy}.")
        if self.minutes is not None and self.steps is not None:
            raise InputError("Give steps or minutes, not both.")

    def _check_numbers(self) -> None:
        for name, low, high in (
            ("steps", 1, 10**13),
            ("seed", 0, 2**32 - 1),
            ("envs", 1, 2**15),
            ("rollout", 2, 2**15),
            ("batch_size", 2, 2**20),
            ("epochs", 1, 1000),
            ("evaluations", 1, 10**5),
            ("evaluation_deals", 1, len(VALIDATION_DEALS)),
            ("imitation_games", 1, 20_000),
            ("practice_games", 0, 10**10),
            ("budget", 1, 10_000),
        ):
            if self._is_set(name):
                object.__setattr__(self, name, whole_number(name, getattr(self, name), low, high))
        for name in filter(self._is_set, ("learning_rate", "gamma", "gae_lambda", "entropy", "td_lambda", "minutes")):
            value, most = getattr(self, name), _MOST_MINUTES if name == "minutes" else 1
            if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= most:
                raise InputError(f"{name} must be a number from 0 to {most:,}, not {brief(value)}")
        if self.minutes == 0:
            raise InputError("minutes must be above 0.")
        most = _MOST_BUFFERED_CARD_STEPS if self.observation == "cards" else _MOST_BUFFERED_STEPS
        if self.envs * (self.rollout or 1) > most:
            raise InputError(f"envs times rollout may be at most {most:,}, to fit in memory. Lower one.")

    def _is_set(self, name: str) -> bool:
        """None is no number, except in a setting that this learner goes without."""
        return getattr(self, name) is not None or self.__dataclass_fields__[name].default is not None

    @property
    def env_options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("moves", "observation", "reward", "stock", "actions")}


def check_training_pool(rules: Rules, pool: Any) -> None:
    if (read_pool(rules, pool) < FIRST_TRAINING_DEAL).any():
        raise InputError("Validation deals are not for training. Give a pool from `solitaire solve --pool`, or none.")


def mixed_seed(seed: int) -> int:
    """Env i of a batch takes its deals from seed + i, so runs need seeds far apart. The golden ratio spreads them."""
    return (seed + 1) * _GOLDEN_STEP % _SEED_RANGE


def settings_from(values: dict[str, Any]) -> TrainingSettings:
    for name in values:
        one_of("setting", name, [field.name for field in dataclasses.fields(TrainingSettings)])
    return TrainingSettings(**values)


def parse_setting(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise InputError(f"Write a setting as NAME=VALUE, such as reward=win, not {brief(text)}")
    for kind in (int, float, str):
        with contextlib.suppress(ValueError):
            parsed = kind(value)
            break
    return name.replace("-", "_"), parsed
