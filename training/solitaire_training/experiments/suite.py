"""The named tasks, and the baselines that ship for them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from solitaire_agents.players import best_stock_option
from solitaire_env import VARIANTS
from solitaire_env.game import DEFAULT_OPTIONS, one_of

_GAMES = ("gargantua", "gilbert")
_STEPS = 500_000
_CHANGES: dict[str, dict[str, str]] = {
    "cards": {"observation": "cards", "actions": "cards", "forced_moves": "skip"},
    "default": {},
    "sparse": {"reward": "win"},
    "all-moves": {"moves": "all"},
}
TASK_OPTIONS = ("moves", "observation", "reward", "stock", "actions", "forced_moves")
BASELINES_FILE = Path(__file__).with_name("baselines.json")


class NamedTask(NamedTuple):
    """A change to one takes a new name, as results are published under it."""

    variant: str
    steps: int
    options: dict[str, str]


def _task(game: str, kind: str) -> NamedTask:
    stock = {"stock": best_stock_option(VARIANTS[game])} if kind == "cards" else {}
    defaults = {option: getattr(DEFAULT_OPTIONS, option) for option in TASK_OPTIONS}
    return NamedTask(game, _STEPS, defaults | _CHANGES[kind] | stock)


TASKS = {f"{game}/{kind}": _task(game, kind) for game in _GAMES for kind in _CHANGES}


def tasks_named(names: Iterable[Any]) -> list[str]:
    """A game, or a kind such as "sparse", stands for all its tasks."""
    known = [one_of("task", name, [*TASKS, *_GAMES, *_CHANGES]) for name in names]
    return list(dict.fromkeys(task for name in known for task in TASKS if name in (task, *task.split("/"))))
