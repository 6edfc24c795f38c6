"""Deal numbers: the reserved ranges, and pools to train on."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from solitaire_env._checks import brief, whole_number
from solitaire_env._rules import Rules, get_rules
from solitaire_env.engine.batched import FIRST_TRAINING_DEAL
from solitaire_env.engine.records import Integers

TEST_DEALS = range(10_000)
VALIDATION_DEALS = range(10_000, FIRST_TRAINING_DEAL)
LAST_DEAL = 2**63 - 1

Pool: TypeAlias = Iterable[int] | str | os.PathLike[str]

POOL_FORMAT = "solitaire-env deal pool"
POOL_VERSION = 1
MAX_POOL_DEALS = 5_000_000
MAX_POOL_BYTES = 100_000_000


def check_deal(number: Any) -> int:
    return whole_number("A deal number", number, 0, LAST_DEAL)


def seed_word(seed: Any) -> int:
    """Any non-negative seed as 64 bits."""
    number, word = whole_number("A seed", seed, 0), 0
    while number:
        number, low = divmod(number, 2**64)
        word = (word * 0x9E3779B97F4A7C15 + low) % 2**64
    return word


def read_pool(rules: Rules, pool: Pool | None) -> Integers:
    """The deals from which an env draws. Empty means the whole training range."""
    if pool is None:
        return np.empty(0, np.int64)
    if isinstance(pool, str | os.PathLike):
        pool = _read_pool_file(rules, Path(pool))
    if not isinstance(pool, Iterable):
        raise ValueError(f"deals must be a list of deal numbers or the path of a pool file, not {brief(pool)}")
    if isinstance(pool, range) and pool[MAX_POOL_DEALS:]:
        raise ValueError(f"A pool holds at most {MAX_POOL_DEALS:,} deals. Leave it out to train on all of them.")
    numbers = np.array([check_deal(number) for number in pool], np.int64)
    if not 0 < len(numbers) <= MAX_POOL_DEALS:
        raise ValueError(f"A pool holds 1 to {MAX_POOL_DEALS:,} deals, and this one has {len(numbers):,}")
    if numbers.min() < FIRST_TRAINING_DEAL:
        raise ValueError(
            f"Deal {numbers.min()} is a test or validation deal. A pool is for training, so its deals start at "
            f"{FIRST_TRAINING_DEAL:,}. To play one deal, use reset(options={{'deal': {numbers.min()}}})."
        )
    return numbers


def pool_text(rules: Rules, deals: Iterable[int]) -> str:
    """The content of a pool file."""
    numbers = read_pool(rules, deals).tolist()
    return json.dumps({"format": POOL_FORMAT, "version": POOL_VERSION, "variant": rules.name, "deals": numbers})


def _read_pool_file(rules: Rules, path: Path) -> Any:
    remedy = f"Make one with: solitaire solve {rules.name} --deals 20000:30000 --pool FILE"
    try:
        if path.stat().st_size > MAX_POOL_BYTES:
            raise ValueError(f"it is larger than {MAX_POOL_BYTES // 10**6} MB")
        content = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise ValueError(f"Cannot read the pool file {path}: {error}. {remedy}") from None
    if not isinstance(content, dict) or content.get("format") != POOL_FORMAT:
        raise ValueError(f"{path} is not a pool file. {remedy}")
    if content.get("version") != POOL_VERSION:
        raise ValueError(f"{path} has format version {content.get('version')}. Upgrade solitaire-env to read it.")
    if get_rules(content.get("variant", "")) != rules:
        raise ValueError(f"{path} is a pool for {content['variant']}, not {rules.name}. {remedy}")
    deals = content.get("deals")
    return deals if isinstance(deals, list) else []
