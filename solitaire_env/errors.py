"""The error for a user's mistake, and checks on arguments that raise it with the remedy."""

import difflib
import operator
from collections.abc import Collection
from typing import Any

import numpy as np

__all__ = ["InputError"]


class InputError(ValueError):
    """An argument, option or file that cannot be used. The message names the cause and the remedy."""


_ABSURD = 10**300 - 1  # a float still holds it


def whole_number(what: str, value: Any, low: int, high: int | None = None) -> int:
    """Return `value` as an int if it is a whole number from `low` to `high`."""
    if type(value) is int and low <= value <= (_ABSURD if high is None else high):
        return value
    allowed = f"from {low:,} to {high:,}" if high is not None else f"of at least {low:,}"
    try:
        if isinstance(value, bool | np.bool_) or getattr(value, "ndim", 0) != 0:
            raise TypeError
        number = operator.index(value)
    except (TypeError, ValueError):
        raise InputError(f"{what} must be a whole number {allowed}, not {brief(value)}") from None
    if number < low or (high is not None and number > high):
        raise InputError(f"{what} must be a whole number {allowed}, not {brief(number)}")
    if number > _ABSURD:
        raise InputError(f"{what} is too large. Give a number below 10**300.")
    return number


def one_of(what: str, value: Any, choices: Collection[str]) -> str:
    """Return `value` if it is among `choices`."""
    if isinstance(value, str) and value in choices:
        return value
    text = value[:100] if isinstance(value, str) else brief(value)
    nearest = difflib.get_close_matches(text.lower(), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise InputError(f"Unknown {what} {brief(value)}.{hint} Choose from: {', '.join(choices)}.")


def brief(value: Any, width: int = 60) -> str:
    """A value as an error message quotes it."""
    try:
        text = repr(value)
    except ValueError:  # Python prints no integer of thousands of digits
        return "an enormous number"
    except RecursionError:
        return f"a deeply nested {type(value).__name__}"
    return text if len(text) <= width else text[: width - 3] + "..."
