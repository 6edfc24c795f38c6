"""The settings that every learner has, and how users write them. Each learner's own record is beside its algorithm."""

import contextlib
import dataclasses
import difflib
import functools
import os
import sys
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, TypeAlias, TypeVar

import numpy as np
import pydantic
from pydantic import Field
from typing_extensions import dataclass_transform

from solitaire_env import VALIDATION_DEALS, InputError, Rules
from solitaire_env.engine import FIRST_TRAINING_DEAL
from solitaire_env.formats import read_pool
from solitaire_env.game import brief, get_rules, make_setup

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Record = TypeVar("Record", bound="Settings")
Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]
Evaluations: TypeAlias = Annotated[int, Field(ge=1, le=10**5)]
EvaluationDeals: TypeAlias = Annotated[int, Field(ge=1, le=len(VALIDATION_DEALS))]

_SEED_RANGE = 2**32 - 2**22  # with room for every env below the 2**32 that NumPy takes
_GOLDEN_STEP = 2_651_843_549
_TRUTH_VALUES = {"true": True, "false": False}


@dataclass_transform(kw_only_default=True, frozen_default=True)
def record(kind: type[Record]) -> type[Record]:
    """Make a frozen dataclass whose values are checked against their annotations."""
    config = pydantic.ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    return pydantic.dataclasses.dataclass(kind, frozen=True, kw_only=True, config=config)  # type: ignore[return-value]


@record
class Settings:
    """Everything on which a run's result depends.

    Attributes:
        learner: its name, as in `--learner`.
        variant: a variant's name, with any changes to its rules.
        steps: env steps in all, rounded up to whole rollouts.
        seed: for the weights, the deals and the sampling.
        moves: the env's option for which moves are in the mask.
        observation: the env's option for what the learner sees.
        stock: the env's option for drawing card by card, or picking among the stock's cards.
        actions: the env's option for naming a move by its places or by its card.
        pool: a pool file from which to draw the deals.
        start_from: the name of a shipped agent of this learner's kind, or a run's folder: weights to fine-tune.
        learning_rate: its value at the start, from which it falls linearly.
        evaluations: how many times to validate during the run, besides once at its start.
        evaluation_deals: the validation deals played each time.
    """

    in_older_runs: ClassVar[dict[str, Any]] = {}  # what a stored run had for the settings that are newer than it

    learner: str
    variant: str
    steps: Annotated[int, Field(ge=1, le=10**13)] | None = 3_000_000
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    moves: str = "useful"
    observation: str = "compact"
    stock: str = "draw"
    actions: str = "places"
    pool: str | None = None
    start_from: str | None = None
    learning_rate: Share = 1e-3
    evaluations: Evaluations = 10
    evaluation_deals: EvaluationDeals = 2000

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)]

    @classmethod
    def read(cls: type[Record], values: Mapping[str, Any]) -> Record:
        """From settings by their names. None stands for the default."""
        given = {name: _plain(value) for name, value in values.items() if value is not None}
        for name in sorted(given.keys() - cls.names()):
            hint = "".join(f" Did you mean {each!r}?" for each in difflib.get_close_matches(name, cls.names(), n=1))
            raise InputError(
                f"The learner {given['learner']} has no setting {name}.{hint} "
                f"Its settings are {', '.join(cls.names())}. For their meanings, see docs/training.md."
            )
        rules = get_rules(given.get("variant", ""))
        check_training_pool(rules, given.get("pool") if isinstance(given.get("pool"), str) else None)
        given["variant"] = rules.name
        try:
            return cls(**(cls.defaults_for(rules, given) | given))
        except pydantic.ValidationError as error:
            fault = error.errors()[0]
            if not fault["loc"]:  # from `__post_init__`
                raise fault["ctx"]["error"] from None
            demand = fault["msg"].replace("Input should", "must").replace("valid integer", "whole number")
            raise InputError(f"{fault['loc'][0]} {demand}, not {brief(fault['input'])}") from None

    @classmethod
    def defaults_for(cls, rules: Rules, given: Mapping[str, Any]) -> dict[str, Any]:
        """The defaults that depend on the game, or on the settings that were given."""
        return {}

    def __post_init__(self) -> None:
        make_setup(self.rules, **self.env_options)

    def as_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    @property
    def rules(self) -> Rules:
        return get_rules(self.variant)

    @property
    def env_options(self) -> dict[str, Any]:
        """The options that are stored with the weights, for an agent to play under."""
        named = {option: getattr(self, option) for option in ("moves", "observation", "stock", "actions")}
        return named | {"reward": "progress"}

    def memory_mb(self) -> int:
        """An estimate of what a run holds, for a cluster to reserve."""
        return 500


@record
class TimedSettings(Settings):
    """For a learner that can train for a time.

    Attributes:
        minutes: the time to train for, in place of `steps`. Compiling is not counted.
        clock: how `minutes` are counted: "wall" by the clock, with every validation but the last, or "cpu" in CPU
            time, without the validations.
    """

    minutes: Annotated[float, Field(gt=0, le=10**6)] | None = None
    clock: Literal["wall", "cpu"] = "wall"

    @classmethod
    def defaults_for(cls, rules: Rules, given: Mapping[str, Any]) -> dict[str, Any]:
        return {"steps": None} if "minutes" in given else {}

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.minutes and self.steps:
            raise InputError("Give steps or minutes, not both.")
        if self.clock == "cpu" and not self.minutes:
            raise InputError("clock says how minutes are counted. Give minutes, or leave it out.")


@record
class RewardSettings(Settings):
    """For a learner that steps an env and learns from its rewards.

    Attributes:
        reward: the env's option for rewarding progress, or the win alone.
        forced_moves: the env's option for whether the only move in a mask is a step, or is played at once.
        gamma: the discount.
    """

    reward: str = "progress"
    forced_moves: Literal["skip", "learn"] = "skip"
    gamma: Share = 0.999

    @property
    def env_options(self) -> dict[str, Any]:
        return super().env_options | {"reward": self.reward}


@functools.singledispatch
def _plain(value: Any) -> Any:
    return value


_plain.register(np.generic, np.generic.item)
_plain.register(os.PathLike, os.fspath)


def check_training_pool(rules: Rules, pool: Any) -> None:
    if (read_pool(rules, pool) < FIRST_TRAINING_DEAL).any():
        raise InputError("Validation deals are not for training. Give a pool from `solitaire solve --pool`, or none.")


def mixed_seed(seed: int) -> int:
    """Env i of a batch takes its deals from seed + i, so runs need seeds far apart. The golden ratio spreads them."""
    return (seed + 1) * _GOLDEN_STEP % _SEED_RANGE


def parse_toml(text: str) -> dict[str, Any]:
    """A fault in the text is a ValueError."""
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def parse_setting(text: str) -> tuple[str, Any]:
    """The value has the type that it would have in an experiment file. What is not TOML is a number, or else text."""
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"Write a setting as NAME=VALUE, such as reward=win, not {brief(text)}")
    return name.strip().replace("-", "_"), _parse_value(value.strip())


def _parse_value(text: str) -> Any:
    if text.lower() in _TRUTH_VALUES:  # Python's `False` must not become text, which is true
        return _TRUTH_VALUES[text.lower()]
    for parse in (_parse_toml_value, int, float):
        with contextlib.suppress(ValueError):
            return parse(text)
    return text


def _parse_toml_value(text: str) -> Any:
    # Within brackets a "#" starts no comment that would cut the value short.
    (value,) = parse_toml(f"values = [{text}]")["values"]
    return value
