"""Pools of deals to train on, as numbers or as a file."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from solitaire_env.engine.batched import FIRST_TRAINING_DEAL
from solitaire_env.engine.records import Integers
from solitaire_env.errors import InputError, brief
from solitaire_env.formats.files import JsonFormat
from solitaire_env.game.deals import VALIDATION_DEALS, deal_numbers
from solitaire_env.game.rules import AnyRules, variant_name

Pool: TypeAlias = Iterable[int] | str | os.PathLike[str]

VALIDATION_POOL = "validation"
POOL_FORMAT = JsonFormat("deal pool", 1, most_bytes=110 * 10**6)  # a deal takes at most 21 bytes


def read_pool(rules: AnyRules, pool: Pool | None) -> Integers:
    """The deals from which an env draws. Empty means the whole training range."""
    if pool is None:
        return np.empty(0, np.int64)
    if isinstance(pool, str) and pool == VALIDATION_POOL and not Path(pool).is_file():
        return np.array(VALIDATION_DEALS)
    if isinstance(pool, str | os.PathLike):
        pool = _read_pool_file(rules, Path(pool))
    if not np.iterable(pool):
        raise InputError(f"deals must be a list of deal numbers or the path of a pool file, not {brief(pool)}")
    numbers = np.array(deal_numbers(pool), np.int64)
    if numbers.min() < FIRST_TRAINING_DEAL:
        raise InputError(
            f"Deal {numbers.min()} is a test or validation deal. A pool is for training, so its deals start at "
            f"{FIRST_TRAINING_DEAL:,}. To play one deal, use reset(options={{'deal': {numbers.min()}}}). "
            f"For an env that evaluates, use deals={VALIDATION_POOL!r}."
        )
    return numbers


def write_pool(path: Path, rules: AnyRules, deals: Iterable[int]) -> None:
    POOL_FORMAT.write(path, {"variant": rules.name, "deals": read_pool(rules, deals).tolist()}, indent=None)


def _read_pool_file(rules: AnyRules, path: Path) -> Any:
    content = POOL_FORMAT.read(path)
    if variant_name(str(content.get("variant"))) != rules.name:
        raise InputError(
            f"{path} is a pool for {content['variant']}, not {rules.name}. "
            f"Make one with: solitaire solve {rules.name} --deals 20000:30000 --pool FILE"
        )
    deals = content.get("deals")
    return deals if isinstance(deals, list) else []
