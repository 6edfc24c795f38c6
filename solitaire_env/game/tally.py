"""A count of what the envs and batches of a process, and of every process that it starts, have done.

The benchmark reads it. It is off unless the variable SOLITAIRE_TALLY names a folder. Each process then has two files
there, which outlast a kill: its steps, and a line for each fact that it has noted.
"""

import contextlib
import os
import secrets
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from solitaire_env.engine.records import Integers
from solitaire_env.game.deals import TEST_DEALS, VALIDATION_DEALS
from solitaire_env.game.options import Options
from solitaire_env.game.rules import AnyRules

__all__ = [
    "MET_TEST_DEALS",
    "MET_VALIDATION_DEALS",
    "OTHER_POOL",
    "OWN_STARTS",
    "SHIPPED_WEIGHTS",
    "THE_POOL",
    "UNCOUNTED_STEPS",
    "Totals",
    "count_steps",
    "counting_into",
    "note",
    "note_pool",
    "paused",
    "read_totals",
]

# Facts. An option that games were played under is one too, as in "moves=all".
MET_TEST_DEALS = "met test deals"
MET_VALIDATION_DEALS = "met validation deals"
THE_POOL = "drew from the pool that it was given"
OTHER_POOL = "drew from another pool"
OWN_STARTS = "chose its own deals or positions"
UNCOUNTED_STEPS = "took steps that cannot be counted"
SHIPPED_WEIGHTS = "used shipped weights"

_VARIABLE = "SOLITAIRE_TALLY"
_POOL_FILE = "pool.npy"
_RULES_OF_PLAY = ("moves", "observation", "reward", "stock", "actions", "forced_moves")


class Totals(NamedTuple):
    steps: int
    facts: frozenset[str]

    def values_of(self, option: str) -> list[str]:
        """Each value of an option, or of "variant", that games were played under."""
        return sorted(fact.partition("=")[2] for fact in self.facts if fact.startswith(f"{option}="))


class _Page:
    """One process's part of the tally."""

    def __init__(self, folder: Path) -> None:
        stem = folder / f"{os.getpid()}-{secrets.token_hex(4)}"
        self.pool: Integers = np.load(folder / _POOL_FILE)
        self.steps = np.memmap(stem.with_suffix(".steps"), np.int64, "w+", shape=(1,)).data
        self.lock = threading.Lock()
        self.last_pool: Integers | None = None
        self.last_terms: tuple[Any, ...] = ()
        self._facts: set[str] = set()
        self._facts_path = stem.with_suffix(".facts")

    def note(self, fact: str) -> None:
        if fact not in self._facts:
            with self._facts_path.open("a") as file:
                file.write(f"{fact}\n")
            self._facts.add(fact)


class _Thread(threading.local):
    is_paused = False


is_on = False
_page: _Page | None = None
_thread = _Thread()


@contextlib.contextmanager
def counting_into(folder: Path, pool: Integers) -> Iterator[None]:
    """Add to the tally in this folder during the block. `pool` has the deals to train on, and is empty for all."""
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / _POOL_FILE, np.unique(pool))
    os.environ[_VARIABLE] = str(folder.absolute())
    _open_page()
    try:
        yield
    finally:
        del os.environ[_VARIABLE]
        _open_page()


def read_totals(folder: Path) -> Totals:
    steps = sum(int(np.fromfile(path, np.int64).sum()) for path in folder.glob("*.steps"))
    return Totals(steps, frozenset(fact for path in folder.glob("*.facts") for fact in path.read_text().splitlines()))


@contextlib.contextmanager
def paused() -> Iterator[None]:
    """Leave out the steps and deals of this thread during the block. Other threads go on counting."""
    was_paused = _thread.is_paused
    _thread.is_paused = True
    try:
        yield
    finally:
        _thread.is_paused = was_paused


def count_steps(count: int, rules: AnyRules, options: Options | None = None) -> None:
    """Steps were taken under these rules. A `Game` has no options."""
    if _page is None or _thread.is_paused:
        return
    with _page.lock:
        _page.steps[0] += count
    if _page.last_terms != (rules, options):
        _page.last_terms = (rules, options)
        _page.note(f"variant={rules.name}")
        if options is not None:
            _note_options(_page, rules, options)


def note(fact: str) -> None:
    """Shipped weights are noted even in a pause, as a policy may load them only when it is first asked to play."""
    if _page is not None and (fact == SHIPPED_WEIGHTS or not _thread.is_paused):
        _page.note(fact)


def note_pool(pool: Integers) -> None:
    """Deals are drawn at random from this pool, which is empty for all training deals."""
    if _page is None or _thread.is_paused or pool is _page.last_pool:
        return
    _page.last_pool = pool
    _page.note(THE_POOL if np.array_equal(np.unique(pool), _page.pool) else OTHER_POOL)
    note_held_out(pool)


def note_deals(deals: ArrayLike) -> None:
    """These deals were asked for by number."""
    if _page is None or _thread.is_paused or not np.size(deals):
        return
    _page.note(THE_POOL if np.isin(deals, _page.pool).all() else OWN_STARTS)
    note_held_out(deals)


def note_held_out(deals: ArrayLike) -> None:
    """These deals were met, however they came."""
    if _page is None:
        return
    numbers = np.asarray(deals)
    for fact, held_out in ((MET_TEST_DEALS, TEST_DEALS), (MET_VALIDATION_DEALS, VALIDATION_DEALS)):
        if ((numbers >= held_out.start) & (numbers < held_out.stop)).any():
            note(fact)


def _note_options(page: _Page, rules: AnyRules, options: Options) -> None:
    for option in _RULES_OF_PLAY:
        page.note(f"{option}={getattr(options, option)}")
    if options.step_limit(rules) != rules.step_limit:
        page.note(f"max_episode_steps={options.max_episode_steps}")


def _open_page() -> None:
    global _page, is_on
    folder = os.environ.get(_VARIABLE)
    is_on = bool(folder and Path(folder, _POOL_FILE).exists())  # a stray process may outlive its run
    _page = _Page(Path(str(folder))) if is_on else None


_open_page()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_open_page)
