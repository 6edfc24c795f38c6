"""The named tasks, in their suites."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from solitaire_agents.players import best_stock_option
from solitaire_env import VARIANTS
from solitaire_env.engine import FIRST_TRAINING_DEAL
from solitaire_env.game import DEFAULT_OPTIONS, one_of

QUICK = "quick"
STANDARD = "standard"
ACCELERATOR = "accelerator"
TASK_OPTIONS = ("moves", "observation", "reward", "stock", "actions", "forced_moves")

_MAIN_GAMES = ("gargantua", "gilbert")


class NamedTask(NamedTuple):
    """A change to one takes a new name, as results are published under it.

    Attributes:
        steps: its budget. On an open task it is only a suggestion, for a learner that cannot go by time.
        options: the env's options. An open task has none, and allows any.
        pool: the only deals to train on, or None for all training deals.
        cpu_seconds, game_seconds: an open task's limits, for training and for the mean test game.
        evaluations, evaluation_deals: where a task has them, every learner is tested with its best policy on that
            many validation deals, among those at the start and at that many even stages of the budget.
    """

    suite: str
    variant: str
    steps: int
    options: dict[str, str]
    pool: range | None = None
    cpu_seconds: float | None = None
    game_seconds: float | None = None
    evaluations: int | None = None
    evaluation_deals: int | None = None

    @property
    def is_open(self) -> bool:
        return self.cpu_seconds is not None


def options_with(**changes: str) -> dict[str, str]:
    return {option: getattr(DEFAULT_OPTIONS, option) for option in TASK_OPTIONS} | changes


def _card_options(game: str) -> dict[str, str]:
    stock = best_stock_option(VARIANTS[game])
    return options_with(observation="cards", actions="cards", forced_moves="skip", stock=stock)


def _quick(game: str, options: dict[str, str]) -> NamedTask:
    return NamedTask(QUICK, game, 500_000, options)


def _long(suite: str, game: str, steps: int, options: dict[str, str], pool: range | None = None) -> NamedTask:
    return NamedTask(suite, game, steps, options, pool, evaluations=10, evaluation_deals=1000)


def _open(game: str) -> NamedTask:
    # A planner's games are slow, so it is validated less.
    return NamedTask(STANDARD, game, 10**7, {}, cpu_seconds=180, game_seconds=0.05, evaluations=2, evaluation_deals=500)


def _named_tasks() -> dict[str, NamedTask]:
    tasks = {}
    for game in _MAIN_GAMES:
        tasks[f"{game}/cards"] = _quick(game, _card_options(game))
        tasks[f"{game}/default"] = _quick(game, options_with())
        tasks[f"{game}/sparse"] = _quick(game, options_with(reward="win"))
        tasks[f"{game}/all-moves"] = _quick(game, options_with(moves="all"))
    for game in (*_MAIN_GAMES, "klondike"):
        tasks[f"{game}/default-10m"] = _long(STANDARD, game, 10**7, options_with())
    tasks["gargantua/sparse-10m"] = _long(STANDARD, "gargantua", 10**7, options_with(reward="win"))
    pool = range(FIRST_TRAINING_DEAL, FIRST_TRAINING_DEAL + 200)
    tasks["gargantua/200-deals-10m"] = _long(STANDARD, "gargantua", 10**7, options_with(), pool)
    for game in _MAIN_GAMES:
        tasks[f"{game}/open"] = _open(game)
    for game in _MAIN_GAMES:
        tasks[f"{game}/default-1b"] = _long(ACCELERATOR, game, 10**9, options_with())
        tasks[f"{game}/cards-100m"] = _long(ACCELERATOR, game, 10**8, _card_options(game))
    return tasks


TASKS = _named_tasks()


def _words_for(name: str) -> list[str]:
    """The words that select a task. A game's name selects only among the quick ones."""
    game, kind = name.split("/")
    suite = TASKS[name].suite
    return [suite, game, kind, name] if suite == QUICK else [suite, kind, name]


def tasks_named(words: Iterable[Any]) -> list[str]:
    """The tasks that these words select: each is a task, a suite, a game, or a kind such as "sparse"."""
    known = dict.fromkeys(word for name in TASKS for word in _words_for(name))
    chosen = []
    for word in words:
        one_of("task", word, known)
        chosen += [name for name in TASKS if word in _words_for(name)]
    return list(dict.fromkeys(chosen))


def variant_of(task: str) -> str:
    """An experiment's task is a named one, or else a variant."""
    return TASKS[task].variant if task in TASKS else task
