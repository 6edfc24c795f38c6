"""Count what an outside learner does with its task's envs, in whichever of its processes it does it."""

import functools
import os
import threading
import uuid
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from solitaire_env import TEST_DEALS, VALIDATION_DEALS, SolitaireVectorEnv
from solitaire_env.engine import Integers
from solitaire_env.envs import Start


class Counts(NamedTuple):
    """The steps, and how many times each of the other things happened."""

    steps: int = 0
    jax_envs: int = 0  # their steps cannot be counted
    test_deals: int = 0
    validation_deals: int = 0
    own_pools: int = 0
    own_starts: int = 0  # resets to deals or positions of the learner's choice

    def plus(self, other: "Counts") -> "Counts":
        return Counts(*(ours + theirs for ours, theirs in zip(self, other, strict=True)))


class Ledger:
    """The counts of one run. Each process adds to a file of its own in `folder`, so a copy counts too."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, name: str, count: int = 1) -> None:
        page = _page_in(self._folder, os.getpid())
        with page.lock:
            page.counts[Counts._fields.index(name)] += count

    def total(self) -> Counts:
        total = Counts()
        for path in self._folder.glob("*.counts"):
            total = total.plus(Counts(*np.fromfile(path, np.int64, len(total)).tolist()))
        return total

    def start_afresh(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        _page_in.cache_clear()
        for path in self._folder.glob("*.counts"):
            path.unlink()

    def note_pool(self, pool: Integers | None, allowed: Integers | None) -> None:
        """An env draws from `pool`, where the task has `allowed`. None is all training deals."""
        if pool is None or allowed is None:
            is_the_tasks = pool is None and allowed is None
        else:
            is_the_tasks = set(pool.tolist()) == set(allowed.tolist())
        if not is_the_tasks:
            self.add("own_pools")
        if pool is not None:
            self.note_deals(pool)

    def note_deals(self, deals: Integers) -> None:
        for name, held_out in (("test_deals", TEST_DEALS), ("validation_deals", VALIDATION_DEALS)):
            self.add(name, int(np.count_nonzero((deals >= held_out.start) & (deals < held_out.stop))))


class _Page(NamedTuple):
    counts: Integers  # mapped to a file, so that they outlast a kill
    lock: threading.Lock


@functools.cache
def _page_in(folder: Path, pid: int) -> _Page:
    shape = (len(Counts._fields),)
    if not folder.is_dir():  # the env was pickled, and is now used away from its run
        return _Page(np.zeros(shape, np.int64), threading.Lock())
    counts = np.memmap(folder / f"{pid}-{uuid.uuid4().hex}.counts", np.int64, "w+", shape=shape)
    return _Page(np.asarray(counts), threading.Lock())


class CountedVectorEnv(SolitaireVectorEnv):
    """The vector env, telling a ledger of its steps and its deals. `task_pool` is the pool that the task has."""

    def __init__(self, ledger: Ledger, task_pool: Integers | None, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._ledger = ledger
        self._task_pool = task_pool
        self._noted_pool: Integers | None = None

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        observations, info = super().reset(seed=seed, options=options)
        self._note_a_new_pool()
        if options and any(options.get(name) is not None for name in (*Start._fields, "games")):
            deals = info["deal"][info["_deal"]] if "_deal" in info else info["deal"]
            self._ledger.note_deals(deals)
            if self._task_pool is None or not np.isin(deals, self._task_pool).all():
                self._ledger.add("own_starts")
        return observations, info

    def step(self, actions: Any) -> Any:
        outcome = super().step(actions)
        self._ledger.add("steps", self.num_envs)
        self._note_a_new_pool()
        return outcome

    def _note_a_new_pool(self) -> None:
        """A pool can be assigned at any time, and any step may draw from it."""
        if self._pool is not self._noted_pool:
            self._noted_pool = self._pool
            self._ledger.note_pool(self.deals, self._task_pool)
