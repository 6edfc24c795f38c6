"""Deal numbers: the reserved ranges, and how to name some."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from solitaire_env.engine.batched import FIRST_TRAINING_DEAL
from solitaire_env.errors import InputError, brief, whole_number

TEST_DEALS = range(10_000)
VALIDATION_DEALS = range(10_000, FIRST_TRAINING_DEAL)
LAST_DEAL = 2**63 - 1

MAX_POOL_DEALS = 5_000_000


def check_deal(number: Any) -> int:
    return whole_number("A deal number", number, 0, LAST_DEAL)


def seed_word(seed: Any) -> int:
    """Any non-negative seed as 64 bits."""
    number = whole_number("A seed", seed, 0)
    word = 0
    while number:
        number, low = divmod(number, 2**64)
        word = (word * 0x9E3779B97F4A7C15 + low) % 2**64
    return word


def parse_deals(text: str) -> range:
    """Read "N" as the first N test deals, and "A:B" as the deals from A up to but not including B."""
    first, colon, last = (part.strip().replace(",", "").replace("_", "") for part in text.rpartition(":"))
    if not last.isdecimal() or (colon and not first.isdecimal()) or max(len(first), len(last)) > 19:
        raise InputError(f"Give deals as a count, such as 1000, or a range, such as 10000:12000, not {brief(text)}")
    if not colon and int(last) > len(TEST_DEALS):
        raise InputError(
            f"There are {len(TEST_DEALS):,} test deals. For other deals give a range, such as 20000:70000."
        )
    deals = range(int(first or 0), int(last))
    if not deals:
        raise InputError(f"{text!r} holds no deal. A range A:B runs from A up to but not including B.")
    check_deal(deals[-1])
    return deals


def deal_numbers(deals: Iterable[Any]) -> list[int]:
    """The deals as a checked list. They are counted first, so that an endless iterator is soon refused."""
    numbers = list(itertools.islice(deals, MAX_POOL_DEALS + 1))
    if not 0 < len(numbers) <= MAX_POOL_DEALS:
        raise InputError(f"Give from 1 to {MAX_POOL_DEALS:,} deals, not {'more' if numbers else 'none'}.")
    return list(map(check_deal, numbers))


def check_deals(deals: int | Iterable[int]) -> list[int]:
    """Deals to evaluate on: a count of test deals, or the numbers themselves."""
    if not np.iterable(deals) or isinstance(deals, str):
        return list(TEST_DEALS[: whole_number("A count of test deals", deals, 1, len(TEST_DEALS))])
    numbers = deal_numbers(deals)
    if len(set(numbers)) < len(numbers):
        raise InputError("A deal is given twice, which would make the intervals too narrow. Give each once.")
    return numbers


def describe_deals(deals: Sequence[int]) -> str:
    """Such as "2,000 test deals"."""
    low = min(deals)
    high = max(deals)
    noun = "deal" if len(deals) == 1 else "deals"
    if high in TEST_DEALS:
        noun = f"test {noun}"
    elif low in VALIDATION_DEALS and high in VALIDATION_DEALS:
        noun = f"validation {noun}"
    return f"{len(deals):,} {noun}"
