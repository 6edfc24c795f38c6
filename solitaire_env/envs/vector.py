"""The native Gymnasium vector environment."""

import functools
import math
import weakref
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from solitaire_env.engine.batched import AT_RANDOM, Outputs, begin_episodes, observe_rows, step_rows
from solitaire_env.engine.records import Floats, Integers
from solitaire_env.envs.members import Members
from solitaire_env.envs.options import (
    RENDER_FPS,
    RENDER_MODES,
    begin,
    check_generator,
    check_render_mode,
    make_spaces,
    read_starts,
    seed_from,
)
from solitaire_env.envs.registration import PlainSpec
from solitaire_env.envs.single import SolitaireEnv
from solitaire_env.errors import InputError, brief, one_of, whole_number
from solitaire_env.formats.old_modules import upgraded_vector_env
from solitaire_env.formats.pools import Pool, read_pool
from solitaire_env.game import tally
from solitaire_env.game.batch import GameBatch, blank_batch, ending_names, lock_of, options_of, refuse_illegal, state_of
from solitaire_env.game.game import Game, view_of
from solitaire_env.game.options import (
    DEFAULT_OPTIONS,
    ILLEGAL_ACTIONS_BEFORE_WARNING,
    action_count,
    observation_map,
    observation_size,
    warn_of_ignored_mask,
)
from solitaire_env.game.rows import MAX_GAMES, read_actions, share_rows
from solitaire_env.game.rules import Rules, get_rules
from solitaire_env.rendering.modes import render_view

Flags = NDArray[np.bool_]


class SolitaireVectorEnv(PlainSpec, VectorEnv[Floats, Any, Any]):
    """Many games stepped by one compiled call. It equals `SyncVectorEnv` over `SolitaireEnv`, step for step.

    Args:
        num_envs: the number of games, up to 4,194,304.
        variant: a name or a `Rules` record.
        autoreset_mode: an `AutoresetMode` or its value: "NextStep", "SameStep" or "Disabled". Under SameStep,
            the vector `RecordEpisodeStatistics` of Gymnasium 1.2.2 miscounts episodes; that of 1.4 is right.
        render_mode: as for `SolitaireEnv`; `render` returns one frame for each game.
        disable_env_checker: as `make_vec` passes it on. There is no checker to add: the env checks its own input.
        options: those of `SolitaireEnv`, `max_episode_steps`, and `num_threads`, which changes no result.

    `reset` takes one seed (game i gets seed + i) or a list of them. Its options are `deal`, `layout` or `game`
    (one for all envs, or a list with one for each), `games` (a `GameBatch` with a game for each) and `reset_mask`.
    Under `info="numeric"`, SameStep's `final_obs` is one array, with zeros where no episode ended.
    A generator assigned to `np_random` gives every env a new stream of deals.
    """

    def __init__(
        self,
        num_envs: int = 1,
        variant: str | Rules = "gargantua",
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        deals: Pool | None = None,
        disable_env_checker: bool | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(disable_env_checker, bool | np.bool_ | None):
            raise InputError(f"disable_env_checker must be True, False or None, not {brief(disable_env_checker)}")
        self.rules = get_rules(variant)
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_GAMES)
        self._games = blank_batch(self.rules, DEFAULT_OPTIONS.changed(options), self.num_envs)
        setups, _, episodes, _ = state_of(self._games)
        episodes["random_state"] = np.random.default_rng().integers(2**64, size=self.num_envs, dtype=np.uint64)
        self._pool = read_pool(self.rules, deals)
        self._action_count = action_count(setups)
        self._observations = Recycler((self.num_envs, observation_size(setups)), np.float32)
        self._masks = Recycler((self.num_envs, self._action_count), np.int8)
        self._members = Members(self._games)
        self._started = self._warned = False
        if not isinstance(autoreset_mode, AutoresetMode):
            one_of("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {
            "render_modes": RENDER_MODES,
            "render_fps": RENDER_FPS,
            "autoreset_mode": self.autoreset_mode,
        }
        self.render_mode = check_render_mode(render_mode)
        self.observation_map = observation_map(self.rules, options_of(self._games).observation)
        self.single_observation_space, self.single_action_space = make_spaces(setups)
        self.observation_space = _batched_box(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @property
    def games(self) -> GameBatch:
        """A copy of the envs' games. The option `games` of `reset` sets them."""
        return live_games_of(self).copy()

    @property
    def deals(self) -> Integers | None:
        """The pool that all envs draw from, or None for all training deals. A new one holds from each next episode."""
        return self._pool.copy() if len(self._pool) else None

    @deals.setter
    def deals(self, pool: Pool | None) -> None:
        self._pool = read_pool(self.rules, pool)

    @property
    def np_random(self) -> np.random.Generator:
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        seed_from(self._games, np.arange(self.num_envs), check_generator(generator))
        self._np_random = generator
        self._np_random_seed = -1

    def game(self, index: int) -> Game:
        """A copy of one env's `Game`."""
        return live_games_of(self)[whole_number("The index of an env", index, 0, self.num_envs - 1)]

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        chosen = np.ones(self.num_envs, np.bool_)
        if isinstance(options, dict) and "reset_mask" in options:
            chosen = self._checked_reset_mask(options["reset_mask"])
            options = {key: value for key, value in options.items() if key != "reset_mask"}
        rows = chosen.nonzero()[0]
        starts = read_starts(self._games, rows, options)
        seeds = self._seeds(seed, rows)
        tally.note_deals(starts.deals[starts.deals >= 0])
        tally.note_deals(state_of(starts.given).episodes["deal"])
        if (starts.deals == AT_RANDOM).any():
            tally.note_pool(self._pool)
        with lock_of(self._games):
            begin(self._games, self._pool, rows, starts, seeds)
            self._members.note_seeds(seeds)
            self._started = True
            out = self._observe()
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
        if self.render_mode == "human":
            self.render()
        info = full_info(out, self._numeric) if chosen.all() else partial_info(out, rows, self._numeric)
        return self._shaped(out).observations, info

    def step(self, actions: Any) -> tuple[Floats, NDArray[np.float64], Flags, Flags, dict[str, Any]]:
        games = live_games_of(self)
        state = state_of(games)
        options = options_of(games)
        with lock_of(games):
            out = self._new_outputs()
            if self.autoreset_mode is AutoresetMode.DISABLED and state.episodes["over"].any():
                raise ResetNeeded(
                    f"The episode of env {state.episodes['over'].argmax()} is over and autoreset is disabled. "
                    "Call reset(options={'reset_mask': terminated | truncated}) first."
                )
            checked = read_actions(actions, self.num_envs, 0, self._action_count)
            if options.on_illegal == "raise":
                refuse_illegal(state, checked, ~state.episodes["over"])
            illegal = share_rows(options.num_threads, self.num_envs, step_rows, state, self._pool, checked, out)
            final = self._restart_ended(out) if self.autoreset_mode is AutoresetMode.SAME_STEP else None
        if tally.is_on:
            tally.count_steps(self.num_envs, self.rules, options)
            if self.autoreset_mode is not AutoresetMode.DISABLED:
                tally.note_pool(self._pool)
        if not self._warned and max(illegal) >= ILLEGAL_ACTIONS_BEFORE_WARNING:
            self._warned = True
            warn_of_ignored_mask()
        if self.render_mode == "human":
            self.render()
        info = full_info(out, options.info == "numeric")
        observations = self._shaped(out).observations if options.observation == "cards" else out.observations
        if final:
            info |= final
        return observations, out.rewards, out.terminated, out.truncated, info

    def action_masks(self) -> Flags:
        """The masks as booleans, one row for each game."""
        with lock_of(live_games_of(self)):
            return self._observe().masks.view(np.bool_)

    def render(self) -> Any:
        return tuple(render_view(view_of(game), self.render_mode) for game in self.games)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """For each env, what this method of `SolitaireEnv` returns, or this attribute. `game` is a copy."""
        with lock_of(self._games):
            found = [getattr(member_of(self, row), name) for row in range(self.num_envs)]
            return tuple(each(*args, **kwargs) if callable(each) else each for each in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """The same as `call(name)`, as in `SyncVectorEnv`."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set `np_random` or an attribute of your own: one value for all, or a list with one each.

        `deals` takes one pool for all.
        """
        one_each = isinstance(values, list | tuple)
        if name == "deals":  # a list of numbers is one pool
            one_each = one_each and all(map(np.iterable, values))
        each = values if one_each else [values] * self.num_envs
        if len(each) != self.num_envs:
            raise InputError(f"Give one value for all envs or one for each of the {self.num_envs}, not {len(each)}")
        assign_to_members(self, name, dict(enumerate(each)))

    def close_extras(self, **kwargs: Any) -> None:
        """Give back the memory that is kept for observations and masks."""
        self._observations.release()
        self._masks.release()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgraded_vector_env(state))
        self._members = state.get("_members") or Members(self._games)

    @property
    def _numeric(self) -> bool:
        return options_of(self._games).info == "numeric"

    def _new_outputs(self) -> Outputs:
        size = self.num_envs
        return Outputs(
            observations=self._observations.take(),
            masks=self._masks.take(),
            rewards=np.empty(size),
            terminated=np.empty(size, np.bool_),
            truncated=np.empty(size, np.bool_),
            illegal=np.zeros(size, np.bool_),
            won=np.empty(size, np.bool_),
            endings=np.empty(size, np.int64),
            deals=np.empty(size, np.int64),
        )

    def _shaped(self, out: Outputs) -> Outputs:
        return out._replace(observations=out.observations.reshape(self.observation_space.shape or -1))

    def _observe(self) -> Outputs:
        out = self._new_outputs()
        observe_rows(state_of(self._games), np.arange(self.num_envs), out)
        return out

    def _restart_ended(self, out: Outputs) -> dict[str, Any] | None:
        """Deal anew where an episode has ended, and overwrite those rows of `out`. Return the `final_` entries."""
        rows = (out.terminated | out.truncated).nonzero()[0]
        if not len(rows):
            return None
        final = final_info(self._shaped(out), rows, self._numeric)
        state = state_of(self._games)
        begin_episodes(state, self._pool, rows, np.full(len(rows), AT_RANDOM, np.int64))
        observe_rows(state, rows, out)
        out.illegal[rows] = False
        return final

    def _seeds(self, seed: Any, rows: Integers) -> dict[int, int]:
        if seed is None:
            return {}
        if not isinstance(seed, Sequence) and not np.ndim(seed):
            first = whole_number("A seed", seed, 0)
            return {row: first + row for row in rows.tolist()}
        if len(seed) != self.num_envs:
            raise InputError(f"Give one seed, or one for each of the {self.num_envs} envs, not {brief(seed)}")
        return {row: whole_number("A seed", seed[row], 0) for row in rows.tolist() if seed[row] is not None}

    def _checked_reset_mask(self, mask: Any) -> Flags:
        chosen = np.asarray(mask)
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise InputError(f"reset_mask must be a bool array of shape ({self.num_envs},), not {brief(mask)}")
        if not self._started and not chosen.all():
            raise ResetNeeded("The first reset has to start every env. Leave out reset_mask.")
        return chosen


def live_games_of(envs: SolitaireVectorEnv) -> GameBatch:
    """The batch that the envs play on."""
    if not envs._started:
        raise ResetNeeded("There are no games yet. Call reset() first.")
    return envs._games


def member_of(envs: SolitaireVectorEnv, row: int) -> SolitaireEnv:
    """One row as a single env, which can be read but not stepped."""
    return envs._members.get(envs, row)


def assign_to_members(envs: SolitaireVectorEnv, name: str, values: Mapping[int, Any]) -> None:
    """Set an attribute of the envs in some rows."""
    with lock_of(envs._games):
        envs._members.assign(envs, name, values)


def _batched_box(space: Any, count: int) -> Any:
    """`batch_space`, without 10 bytes of bounds for every value of every game."""
    batched = batch_space(space, 1)
    batched._shape = (count, *space.shape)
    for bounds in ("low", "high", "bounded_below", "bounded_above"):
        setattr(batched, bounds, np.broadcast_to(getattr(batched, bounds), batched._shape))
    return batched


# A vector env's `info`, in Gymnasium's form: an array for each key, and under `_key` the envs that gave it.

_PRESENCE_KEYS = ("_action_mask", "_is_success", "_illegal_action", "_ending", "_deal")


def _values(out: Outputs, numeric: bool) -> dict[str, Any]:
    return {
        "action_mask": out.masks,
        "is_success": out.won,
        "illegal_action": out.illegal,
        "ending": out.endings if numeric else ending_names(out.endings),
        "deal": out.deals,
    }


@functools.lru_cache(maxsize=8)
def _all_true(size: int) -> Flags:
    return np.ones(size, np.bool_)


def full_info(out: Outputs, numeric: bool) -> dict[str, Any]:
    info = _values(out, numeric)
    everywhere = _all_true(len(out.deals))
    for key in _PRESENCE_KEYS:
        info[key] = everywhere.copy()
    return info


def partial_info(out: Outputs, rows: Integers, numeric: bool) -> dict[str, Any]:
    """The info of some envs, with zeros or None for the others."""
    info = {}
    for key, values in _values(out, numeric).items():
        info[key] = np.full_like(values, None) if values.dtype == object else np.zeros_like(values)
        info[f"_{key}"] = np.zeros(len(values), np.bool_)
        info[key][rows] = values[rows]
        info[f"_{key}"][rows] = True
    return info


def final_info(out: Outputs, rows: Integers, numeric: bool) -> dict[str, Any]:
    """What SameStep adds about the episodes that have just ended."""
    observations = np.zeros_like(out.observations) if numeric else np.full(len(out.deals), None, object)
    for row in rows:
        observations[row] = out.observations[row].copy()
    ended = out.terminated | out.truncated
    info = partial_info(out, rows, numeric)
    return {"final_obs": observations, "_final_obs": ended, "final_info": info, "_final_info": ended.copy()}


# Large output arrays, on memory that is used again once its last user has let go of it.

# The allocator keeps smaller blocks itself. Larger ones go back to the system, which clears every page anew.
_LEAST_BYTES = 2**22
_SPARES = 2


class Recycler:
    def __init__(self, shape: tuple[int, int], dtype: Any) -> None:
        self._shape = shape
        self._dtype = dtype
        self._bytes = math.prod(shape) * np.dtype(dtype).itemsize
        self._spares: deque[NDArray[np.uint8]] = deque(maxlen=_SPARES)

    def __reduce__(self) -> tuple[Any, ...]:
        return Recycler, (self._shape, self._dtype)

    def release(self) -> None:
        self._spares.clear()

    def take(self) -> Any:
        """An uninitialised array that shares memory with no other live one."""
        if self._bytes < _LEAST_BYTES:
            return np.empty(self._shape, self._dtype)
        memory = self._spares.pop() if self._spares else np.empty(self._bytes, np.uint8)
        # Behind a memoryview, `lease` is the base of every view made from it, so it outlives them all.
        lease = np.frombuffer(memory.data, self._dtype)
        weakref.finalize(lease, self._spares.append, memory)
        return lease.reshape(self._shape)
