"""Deal numbers: the reserved ranges, and pools to train on."""

import itertools
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from solitaire_env._checks import brief, whole_number
from solitaire_env._files import JsonFormat
from solitaire_env._rules import Rules, get_rules
from solitaire_env.engine.batched import FIRST_TRAINING_DEAL
from solitaire_env.engine.records import Integers

TEST_DEALS = range(10_000)
VALIDATION_DEALS = range(10_000, FIRST_TRAINING_DEAL)
LAST_DEAL = 2**63 - 1

Pool: TypeAlias = Iterable[int] | str | os.PathLike[str]

POOL_FORMAT = JsonFormat("deal pool", 1, most_bytes=100 * 10**6)
MAX_POOL_DEALS = 5_000_000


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


def write_pool(path: Path, rules: Rules, deals: Iterable[int]) -> None:
    POOL_FORMAT.write(path, {"variant": rules.name, "deals": read_pool(rules, deals).tolist()}, indent=None)


def _read_pool_file(rules: Rules, path: Path) -> Any:
    content = POOL_FORMAT.read(path)
    if get_rules(str(content.get("variant"))) != rules:
        raise ValueError(
            f"{path} is a pool for {content['variant']}, not {rules.name}. "
            f"Make one with: solitaire solve {rules.name} --deals 20000:30000 --pool FILE"
        )
    deals = content.get("deals")
    return deals if isinstance(deals, list) else []


def parse_deals(text: str) -> range:
    """Read "N" as the first N test deals, and "A:B" as the deals from A up to but not including B."""
    first, colon, last = (part.strip().replace(",", "").replace("_", "") for part in text.rpartition(":"))
    if not last.isdecimal() or (colon and not first.isdecimal()) or max(len(first), len(last)) > 19:
        raise ValueError(f"Give deals as a count, such as 1000, or a range, such as 10000:12000, not {brief(text)}")
    if not colon and int(last) > len(TEST_DEALS):
        raise ValueError(
            f"There are {len(TEST_DEALS):,} test deals. For other deals give a range, such as 20000:70000."
        )
    deals = range(int(first or 0), int(last))
    if not deals:
        raise ValueError(f"{text!r} holds no deal. A range A:B runs from A up to but not including B.")
    check_deal(deals[-1])
    return deals


def check_deals(deals: int | Iterable[int]) -> list[int]:
    """Deals to evaluate on: a count of test deals, or the numbers themselves."""
    if not isinstance(deals, Iterable) or isinstance(deals, str):
        return list(TEST_DEALS[: whole_number("A count of test deals", deals, 1, len(TEST_DEALS))])
    too_many = isinstance(deals, range) and deals[MAX_POOL_DEALS:]
    numbers = [] if too_many else [check_deal(number) for number in itertools.islice(deals, MAX_POOL_DEALS + 1)]
    if not 0 < len(numbers) <= MAX_POOL_DEALS:
        raise ValueError(f"Give from 1 to {MAX_POOL_DEALS:,} deals.")
    if len(set(numbers)) < len(numbers):
        raise ValueError("A deal is given twice, which would make the intervals too narrow. Give each once.")
    return numbers


def describe_deals(deals: Sequence[int]) -> str:
    """Such as "2,000 test deals"."""
    low, high = min(deals), max(deals)
    kind = (
        "test " if high in TEST_DEALS else "validation " if low in VALIDATION_DEALS and high in VALIDATION_DEALS else ""
    )
    return f"{len(deals):,} {kind}deal{'s' * (len(deals) != 1)}"
