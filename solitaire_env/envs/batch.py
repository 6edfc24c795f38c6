"""Many games stepped together: the core under the Gymnasium vector env and the Stable-Baselines3 one."""

import functools
import itertools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from solitaire_env.engine import batched
from solitaire_env.engine.batched import AT_RANDOM, EPISODE, FROM_LAYOUT, Outputs
from solitaire_env.engine.records import POSITION, Integers, Records
from solitaire_env.envs.options import (
    ILLEGAL_ACTIONS_BEFORE_WARNING,
    illegal_action_error,
    raises_on_illegal,
    warn_of_ignored_mask,
)
from solitaire_env.errors import InputError
from solitaire_env.formats.pools import Pool, read_pool
from solitaire_env.game.checks import brief, whole_number
from solitaire_env.game.deals import check_deal, seed_word
from solitaire_env.game.game import Game, game_holding
from solitaire_env.game.layouts import read_layout
from solitaire_env.game.recycler import Recycler
from solitaire_env.game.rules import Rules, get_rules
from solitaire_env.game.setup import action_count, check_position_fits, make_setup, observation_map, observation_size

MAX_GAMES = 2**22
MAX_THREADS = 256
NO_STEP_LIMIT = 2**63 - 1

# Below this, handing games to another thread costs more than stepping them.
_GAMES_WORTH_A_THREAD = 2048
_SMALLEST_SHARE = 1024


class Batch:
    """`size` games under one set of options. Every method returns new arrays."""

    def __init__(
        self,
        variant: str | Rules,
        size: int,
        *,
        moves: str = "useful",
        observation: str = "compact",
        reward: str = "progress",
        stock: str = "draw",
        deals: Pool | None = None,
        on_illegal: str = "ignore",
        max_episode_steps: int | None = None,
        num_threads: int = 1,
    ) -> None:
        self.rules = get_rules(variant)
        self.size = whole_number("num_envs", size, 1, MAX_GAMES)
        self.setups = make_setup(self.rules, moves, observation, reward, stock)
        self.observation_map = observation_map(self.rules, observation)
        self.positions = np.zeros(self.size, POSITION)
        self.episodes = np.zeros(self.size, EPISODE)
        self.every_row = np.arange(self.size, dtype=np.int64)
        self.started = False
        self._action_count = action_count(self.setups)
        self._observations = Recycler((self.size, observation_size(self.setups)), np.float32)
        self._masks = Recycler((self.size, self._action_count), np.int8)
        self._pool = read_pool(self.rules, deals)
        self._raises_on_illegal = raises_on_illegal(on_illegal)
        self._step_limit = _step_limit(self.rules, max_episode_steps)
        threads = whole_number("num_threads", num_threads, 1, MAX_THREADS)
        self._helpers = max(1, min(threads, self.size // _GAMES_WORTH_A_THREAD)) - 1
        self._shares = _shrinking_shares(self.size, self._helpers + 1)
        self._workers: dict[int, ThreadPoolExecutor] = {}  # by process: threads do not survive a fork
        self._warned = False
        self.episodes["random_state"] = np.random.default_rng().integers(2**64, size=self.size, dtype=np.uint64)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_workers": {}}

    def close(self) -> None:
        if workers := self._workers.pop(os.getpid(), None):
            workers.shutdown()

    def reset(self, rows: Integers, seeds: Sequence[int | None] | None, deal: Any, layout: Any) -> Outputs:
        """Start new episodes in `rows`. Seeds are by game; a deal or a layout is one for all, or one by game."""
        deals, laid_out = self._read_starts(rows, deal, layout)
        if seeds is not None:
            words = {row: seed_word(seeds[row]) for row in rows.tolist() if seeds[row] is not None}
            seeded = np.array(list(words), np.int64)
            batched.seed_episodes(self.episodes, seeded, np.array(list(words.values()), np.uint64))
        for row, positions in laid_out.items():
            self.positions[row] = positions[0]
        batched.begin_episodes(self.setups, self.positions, self.episodes, self._pool, rows, deals)
        self.started = True
        return self.observe()

    def observe(self) -> Outputs:
        """The outputs for the games as they stand."""
        self._check_started()
        out = self._new_outputs()
        batched.observe_rows(self.setups, self.positions, self.episodes, self.every_row, out)
        return out

    def step(self, actions: Any) -> Outputs:
        """Play one action in each game. A game whose episode is over starts a new one instead."""
        self._check_started()
        actions, out = self._checked_actions(actions), self._new_outputs()
        step_rows = functools.partial(
            batched.step_rows, self.setups, self.positions, self.episodes, self._pool, self._step_limit, actions, out
        )
        most_illegal = self._share(step_rows) if self._helpers else step_rows(0, self.size)
        if not self._warned and most_illegal >= ILLEGAL_ACTIONS_BEFORE_WARNING:
            self._warned = True
            warn_of_ignored_mask()
        return out

    def restart(self, rows: Integers, out: Outputs) -> None:
        """Deal anew in `rows`, and overwrite their observations, masks, endings and deals in `out`."""
        deals = np.full(len(rows), AT_RANDOM, np.int64)
        batched.begin_episodes(self.setups, self.positions, self.episodes, self._pool, rows, deals)
        batched.observe_rows(self.setups, self.positions, self.episodes, rows, out)
        out.illegal[rows] = False

    def game(self, row: int) -> Game:
        """A copy of one game."""
        self._check_started()
        row = whole_number("The index of an env", row, 0, self.size - 1)
        deal = int(self.episodes["deal"][row])
        return game_holding(self.rules, self.positions[row : row + 1].copy(), None if deal == FROM_LAYOUT else deal)

    def _check_started(self) -> None:
        if not self.started:
            raise ResetNeeded("There are no games yet. Call reset() first.")

    def _new_outputs(self) -> Outputs:
        size = self.size
        return Outputs(
            observations=self._observations.take(),
            masks=self._masks.take(),
            rewards=np.zeros(size),
            terminated=np.zeros(size, np.bool_),
            truncated=np.zeros(size, np.bool_),
            illegal=np.zeros(size, np.bool_),
            endings=np.empty(size, np.uint8),
            deals=np.empty(size, np.int64),
        )

    def _share(self, step_rows: Callable[[int, int], int]) -> int:
        shares = iter(self._shares)

        def work() -> int:
            return max(itertools.starmap(step_rows, shares), default=0)

        jobs = [self._threads().submit(work) for _ in range(self._helpers)]
        try:
            own = work()
        finally:
            others = [job.result() for job in jobs]
        return max(own, *others)

    def _threads(self) -> ThreadPoolExecutor:
        if os.getpid() not in self._workers:
            self._workers = {os.getpid(): ThreadPoolExecutor(self._helpers)}
        return self._workers[os.getpid()]

    def _read_starts(self, rows: Integers, deal: Any, layout: Any) -> tuple[Integers, dict[int, Records]]:
        deals, laid_out = np.full(len(rows), AT_RANDOM, np.int64), {}
        if deal is not None or layout is not None:
            each_deal, each_layout = self._for_each_game("deal", deal), self._for_each_game("layout", layout)
            for index, row in enumerate(rows.tolist()):
                if each_layout[row] is not None:
                    deals[index], laid_out[row] = FROM_LAYOUT, read_layout(self.rules, each_layout[row])
                    check_position_fits(self.setups, laid_out[row])
                elif each_deal[row] is not None:
                    deals[index] = check_deal(each_deal[row])
        return deals, laid_out

    def _for_each_game(self, option: str, value: Any) -> Any:
        if not (isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim)):
            return [value] * self.size
        if len(value) != self.size:
            raise InputError(f"Give one {option} for all envs or one for each of the {self.size}, not {len(value)}")
        return value

    def _checked_actions(self, actions: Any) -> Integers:
        array = np.asarray(actions)
        if array.shape != (self.size,) or array.dtype.kind not in "iu":
            raise InputError(
                f"Actions must be whole numbers in an array of shape ({self.size},), "
                f"not {array.dtype} of shape {array.shape}: {brief(actions)}"
            )
        # A private copy: the kernel runs without the GIL, and trusts what is checked here.
        checked = array.astype(np.int64)
        row = batched.first_outside(checked, self._action_count)
        if row >= 0:
            raise InputError(f"Actions run from 0 to {self._action_count - 1}, but env {row} got {array[row]}")
        if self._raises_on_illegal:
            row = batched.first_illegal_row(self.setups, self.positions, self.episodes, checked)
            if row >= 0:
                raise illegal_action_error(checked[row], f" in env {row}")
        return checked


def _shrinking_shares(size: int, threads: int) -> list[tuple[int, int]]:
    """Ranges of rows for whichever thread is free. The last are small, so that all finish together."""
    edges = [0]
    while edges[-1] < size:
        edges.append(min(edges[-1] + max((size - edges[-1]) // (2 * threads), _SMALLEST_SHARE), size))
    return list(itertools.pairwise(edges))


def _step_limit(rules: Rules, max_episode_steps: int | None) -> int:
    if max_episode_steps is None:
        return rules.step_limit
    if max_episode_steps == -1:  # as in gymnasium.make
        return NO_STEP_LIMIT
    return whole_number("max_episode_steps", max_episode_steps, 1, NO_STEP_LIMIT)
