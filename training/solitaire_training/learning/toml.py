"""Settings as users write them: in a TOML file, or as `--set NAME=VALUE`."""

import contextlib
import sys
from typing import Any

from solitaire_env import InputError
from solitaire_env.game import brief

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_TRUTH_VALUES = {"true": True, "false": False}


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
