"""The settings of a training run: one constructor for all learners, in front of each learner's own record."""

import dataclasses
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from solitaire_env import InputError, Rules
from solitaire_env.engine import FIRST_TRAINING_DEAL
from solitaire_env.formats import read_pool
from solitaire_env.game import brief, get_rules, one_of
from solitaire_training.learning.jax_settings import JaxPpoSettings
from solitaire_training.learning.learner_settings import LearnerSettings
from solitaire_training.learning.sb3_settings import DqnSettings, PpoCardsSettings, PpoMlpSettings, PpoScorerSettings
from solitaire_training.learning.value_settings import ValueSettings

_RECORDS: tuple[type[LearnerSettings], ...] = (
    PpoScorerSettings,
    PpoMlpSettings,
    PpoCardsSettings,
    DqnSettings,
    ValueSettings,
    JaxPpoSettings,
)
LEARNERS = {record.name: record for record in _RECORDS}

# What a field holds, and stored runs have, where the learner has no such setting. The other fields then hold None.
_PLACEHOLDERS = {
    "reward": "progress",
    "forced_moves": "skip",
    "envs": 256,
    "rollout": 64,
    "epochs": 2,
    "gae_lambda": 0.9,
    "entropy": 0.003,
    "imitation_games": 500,
    "practice_games": 0,
}
_SEED_RANGE = 2**32 - 2**22  # with room for every env below the 2**32 that NumPy takes
_GOLDEN_STEP = 2_651_843_549


@dataclass(frozen=True)
class TrainingSettings:
    """Everything on which a run's result depends. docs/training.md says what each setting means for each learner.

    A setting left as None takes the learner's default. One that the learner does not have is refused.

    Attributes:
        variant: a variant's name, with any changes to its rules.
        steps: env steps in all: 3,000,000, unless `minutes` is given.
        learner: the name of a learner, as in `solitaire train --learner`.
        more: by name, those of the learner's settings that have no field here.
    """

    variant: str
    steps: int | None = None
    learner: str = PpoScorerSettings.name
    seed: int = 0
    moves: str | None = None
    observation: str | None = None
    reward: str | None = None
    stock: str | None = None
    forced_moves: str | None = None
    pool: str | None = None
    envs: int | None = None
    learning_rate: float | None = None
    batch_size: int | None = None
    gamma: float | None = None
    rollout: int | None = None
    epochs: int | None = None
    gae_lambda: float | None = None
    entropy: float | None = None
    evaluations: int | None = None
    evaluation_deals: int | None = None
    start_from: str | None = None
    imitate: str | None = None
    imitation_games: int | None = None
    practice_games: int | None = None
    minutes: float | None = None
    td_lambda: float | None = None
    budget: int | None = None
    actions: str | None = None
    more: Mapping[str, Any] | None = dataclasses.field(default=None, hash=False)

    def __post_init__(self) -> None:
        self._check_names()
        record = self.for_learner()
        check_training_pool(record.rules, record.pool)
        values = dataclasses.asdict(record)
        for name, value in _PLACEHOLDERS.items():
            if getattr(self, name) is None:
                object.__setattr__(self, name, value)
        for name in _FIELDS:
            if name in values:
                object.__setattr__(self, name, values.pop(name))
        object.__setattr__(self, "more", values or None)

    def for_learner(self) -> LearnerSettings:
        """The learner's own record, which its trainer reads."""
        record = LEARNERS[self.learner]
        rules = get_rules(self.variant)
        own = _settings_of(record)
        given = {name: value for name, value in self.as_json().items() if name in own and value is not None}
        given["variant"] = rules.name
        if self.minutes is not None:
            given["steps"] = self.steps
        return record(**(record.defaults_for(rules, given) | given))

    def as_json(self) -> dict[str, Any]:
        """Every setting by its name, as run.json stores them and `settings_from` takes them."""
        return {name: getattr(self, name) for name in _FIELDS} | dict(self.more or {})

    @property
    def counts_cpu_minutes(self) -> bool:
        return (self.more or {}).get("clock") == "cpu"

    @property
    def env_options(self) -> dict[str, Any]:
        return self.for_learner().env_options

    def _check_names(self) -> None:
        record = LEARNERS[one_of("learner", self.learner, LEARNERS)]
        if not isinstance(self.more, Mapping | None):
            raise InputError(f"more must be a dict of settings, not {brief(self.more)}")
        for name in self.more or ():
            if name in _FIELDS:
                raise InputError(f"{name} has a field of its own. Give it as {name}=..., and not in more.")
        known = ["learner", *_settings_of(record)]
        for name, value in self.as_json().items():
            if name in known or value is None or value == _PLACEHOLDERS.get(name):
                continue
            if name in record.tolerated:
                warnings.warn(f"{name} does nothing for the learner {self.learner}. Leave it out.", stacklevel=4)
                continue
            takers = [other.name for other in LEARNERS.values() if name in _settings_of(other)]
            if not takers:
                one_of("setting", name, known)
            raise InputError(
                f"The learner {self.learner} has no setting {name}. Leave it out: {name} needs {' or '.join(takers)}."
            )


_FIELDS = [field.name for field in dataclasses.fields(TrainingSettings) if field.name != "more"]


def _settings_of(record: type[LearnerSettings]) -> list[str]:
    return [field.name for field in dataclasses.fields(record)]


def settings_from(values: Mapping[str, Any]) -> TrainingSettings:
    """From every setting by its name, as `--set`, an experiment file and run.json give them."""
    with_fields = {name: value for name, value in values.items() if name in _FIELDS}
    more = {name: value for name, value in values.items() if name not in _FIELDS}
    return TrainingSettings(**with_fields, more=more)


def check_training_pool(rules: Rules, pool: Any) -> None:
    if (read_pool(rules, pool) < FIRST_TRAINING_DEAL).any():
        raise InputError("Validation deals are not for training. Give a pool from `solitaire solve --pool`, or none.")


def mixed_seed(seed: int) -> int:
    """Env i of a batch takes its deals from seed + i, so runs need seeds far apart. The golden ratio spreads them."""
    return (seed + 1) * _GOLDEN_STEP % _SEED_RANGE
