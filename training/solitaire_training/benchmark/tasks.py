"""The named tasks in their suites, and what an outside learner is given of one."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np

from solitaire_agents.players import best_stock_option
from solitaire_env import VARIANTS, GameBatch, InputError, SolitaireVectorEnv
from solitaire_env.engine import FIRST_TRAINING_DEAL, TRAINING_DEAL_COUNT
from solitaire_env.formats import read_pool
from solitaire_env.game import DEFAULT_OPTIONS, get_rules, one_of, whole_number
from solitaire_env.game.tally import note_pool, paused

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
        evaluations, evaluation_deals: every learner is tested with its best policy on that many validation deals,
            among those at the start and at that many even stages of the budget.
    """

    suite: str
    variant: str
    steps: int
    options: dict[str, str]
    pool: range | None = None
    cpu_seconds: float | None = None
    game_seconds: float | None = None
    evaluations: int = 10
    evaluation_deals: int = 1000

    @property
    def is_open(self) -> bool:
        return self.cpu_seconds is not None


def options_with(**changes: str) -> dict[str, str]:
    return {option: getattr(DEFAULT_OPTIONS, option) for option in TASK_OPTIONS} | changes


def _card_options(game: str) -> dict[str, str]:
    stock = best_stock_option(VARIANTS[game])
    return options_with(observation="cards", actions="cards", forced_moves="skip", stock=stock)


def _quick(game: str, options: dict[str, str]) -> NamedTask:
    return NamedTask(QUICK, game, 500_000, options, evaluations=5, evaluation_deals=300)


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
        tasks[f"{game}/default-10m"] = NamedTask(STANDARD, game, 10**7, options_with())
    tasks["gargantua/sparse-10m"] = NamedTask(STANDARD, "gargantua", 10**7, options_with(reward="win"))
    pool = range(FIRST_TRAINING_DEAL, FIRST_TRAINING_DEAL + 200)
    tasks["gargantua/200-deals-10m"] = NamedTask(STANDARD, "gargantua", 10**7, options_with(), pool)
    for game in _MAIN_GAMES:
        tasks[f"{game}/open"] = _open(game)
    for game in _MAIN_GAMES:
        tasks[f"{game}/default-1b"] = NamedTask(ACCELERATOR, game, 10**9, options_with())
        tasks[f"{game}/cards-100m"] = NamedTask(ACCELERATOR, game, 10**8, _card_options(game))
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


class _FixedOptions(dict[str, str]):
    """A dict, as JSON and `**` need one, that cannot be changed."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise InputError("A task's options cannot be changed. For a copy, use dict(task.options).")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return _FixedOptions, (dict(self),)


@dataclass(frozen=True)
class Task:
    """What an outside learner is asked to learn. It cannot be edited.

    Attributes:
        variant: the variant's name.
        options: the env's options, as `gymnasium.make`, `GameBatch` and `SolitaireVecEnv` take them.
        seed: already mixed, so that `reset(seed=task.seed)` gives two runs unrelated deals.
        steps: the env steps that it is to take, over all its envs. On an open task it is only a suggestion.
        settings: the rest of its table in the experiment file.
        deals: the path of the pool file to train on, as an env's `deals` takes it; or None for all training deals.
        folder: the run's own, for checkpoints. It is still there when an interrupted run is started again.
        device: the command's `--device`.
        cpu_seconds: on an open task, the CPU time that it may train for; `report.cpu_seconds` is the time used so far.
            On other tasks it is None.
        game_seconds: on an open task, the CPU time that its policy may take for a game, on average.
    """

    variant: str
    options: Mapping[str, str]
    seed: int
    steps: int
    settings: dict[str, Any] = field(default_factory=dict)
    deals: str | None = None
    folder: Path = Path()
    device: str = "cpu"
    cpu_seconds: float | None = None
    game_seconds: float | None = None
    _dealers: dict[int, np.random.Generator] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "options", _FixedOptions(self.options))
        self._dealers[os.getpid()] = np.random.default_rng(self.seed)

    def make_vec(self, num_envs: int, **more: Any) -> Any:
        """The native Gymnasium vector env.

        `more` is for such options as `autoreset_mode` and `info`. On an open task it may hold any.
        """
        return SolitaireVectorEnv(num_envs, self.variant, **self._options_with(more))

    def make_batch(self, count: int, **more: Any) -> GameBatch:
        """A `GameBatch` of new training deals, with the task's options and pool. `more` is as for `make_vec`.

        The deals follow from the seed. A copy of the task in another process has a stream of its own, at random.
        """
        count = whole_number("The number of games", count, 0, 2**22)
        options = self._options_with(more)
        pool = read_pool(get_rules(self.variant), options.pop("deals"))
        if os.getpid() not in self._dealers:
            self._dealers[os.getpid()] = np.random.default_rng()
        rng = self._dealers[os.getpid()]
        deals = rng.choice(pool, count) if len(pool) else FIRST_TRAINING_DEAL + rng.choice(TRAINING_DEAL_COUNT, count)
        note_pool(pool)
        with paused():  # these deals are not the learner's choice
            return GameBatch(self.variant, deals, **options)

    def make_jax(self, **more: Any) -> Any:
        """The task's env from `solitaire_env.jax.make`. Its steps cannot be counted, so `report` them."""
        from solitaire_env.jax import make

        return make(self.variant, **self._options_with(more))

    def _options_with(self, more: Mapping[str, Any]) -> dict[str, Any]:
        fixed = ["variant"] if self.cpu_seconds else ["variant", "max_episode_steps", *self.options]
        for option in fixed:
            if option in more:
                raise InputError(
                    f"{option} is part of the task. Set it in the experiment file, so that the report shows it."
                )
        return {**self.options, "deals": self.deals, **more}
