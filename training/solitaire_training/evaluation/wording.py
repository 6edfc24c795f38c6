"""Say which task was played and how its steps were counted, and lay out tables."""

from collections.abc import Mapping, Sequence
from typing import Any

from solitaire_env.game import DEFAULT_OPTIONS

EVERY_MOVE = "every move"
MARK = "*"  # on a row that is not like for like


def describe_options(options: Mapping[str, Any]) -> str:
    """Those that are not the env's defaults, or else "default"."""
    defaults = vars(DEFAULT_OPTIONS)
    return " ".join(f"{name}={value}" for name, value in options.items() if value != defaults.get(name)) or "default"


def describe_counting(options: Mapping[str, Any]) -> str:
    """Say which moves count as steps under these options."""
    free = []
    if options["stock"] == "direct":
        free.append("draws")
    if options["forced_moves"] == "skip":
        free.append("forced moves")
    return f"all but {' and '.join(free)}" if free else EVERY_MOVE


def markdown_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    lines = [headings, ["-" * width for width in widths], *rows]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)
