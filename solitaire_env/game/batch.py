"""Many games as one value."""

import itertools
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from solitaire_env.engine import batched
from solitaire_env.engine.batched import EPISODE, FROM_LAYOUT, GIVE_UP, Afterstates, BatchState
from solitaire_env.engine.episode import ENDING_NAMES, PLAYING, WON
from solitaire_env.engine.records import POSITION, Floats, Integers, Records, with_fields_of
from solitaire_env.errors import InputError, brief
from solitaire_env.game import tally
from solitaire_env.game.deals import seed_word
from solitaire_env.game.game import Game, check_game, game_holding, positions_of
from solitaire_env.game.options import (
    DEFAULT_OPTIONS,
    ILLEGAL_ACTIONS_BEFORE_WARNING,
    Options,
    action_count,
    check_position_fits,
    illegal_action_error,
    make_setup,
    observation_shape,
    observation_size,
    warn_of_ignored_mask,
)
from solitaire_env.game.rows import (
    MAX_GAMES,
    check_batch_size,
    is_one_row,
    read_actions,
    read_deal_numbers,
    read_rows,
    share_rows,
)
from solitaire_env.game.rules import Rules, get_rules

_ENDING_NAMES = np.array(ENDING_NAMES, object)


class GameBatch:
    """Games of one variant, stepped together by compiled code exactly as the env steps them, with no autoreset.

    `games[3]` is a copy of one `Game`. `games[rows]` is a new batch, for a slice, a boolean mask or row numbers,
    which may repeat. `games[rows] = others` stores a batch, or one game in every row. Bad input changes nothing.

    Args:
        variant: a name or a `Rules` record.
        deals: a deal number for each game, up to 4,194,304 of them.
        options: `moves`, `observation`, `reward`, `stock`, `actions`, `forced_moves`, `info` and `on_illegal`, as for
            `SolitaireEnv`; `max_episode_steps`; and `num_threads`, which changes no result.

    Attributes:
        rules: the variant's `Rules`.
    """

    _warned = False

    def __init__(self, variant: str | Rules, deals: Iterable[int], **options: Any) -> None:
        rules = get_rules(variant)
        numbers = read_deal_numbers(deals)
        self._hold(rules, DEFAULT_OPTIONS.changed(options), *_blank(len(numbers)))
        self._state.episodes["deal"] = numbers
        tally.note_deals(numbers)
        self._share(batched.deal_rows, self._state)
        self._share(batched.open_rows, self._state)

    @classmethod
    def of(cls, games: "Iterable[Game | GameBatch] | GameBatch", **options: Any) -> "GameBatch":
        """Copies of games, or of batches joined end to end. A batch's own options are the defaults.

        A `Game` brings no count of steps, so its step limit starts anew.
        """
        if not isinstance(games, Iterable):
            raise InputError(f"Give a list of games, such as [game], not {brief(games)}")
        parts = [games] if isinstance(games, GameBatch) else list(itertools.islice(games, MAX_GAMES + 1))
        first = parts[0] if parts else None
        if not isinstance(first, Game | GameBatch):
            raise InputError(f"Give a list of one Game or more, not {brief(parts)}")
        inherited = first._options if isinstance(first, GameBatch) else DEFAULT_OPTIONS
        return batch_from(first.rules, inherited.changed(options), parts)

    @property
    def options(self) -> dict[str, Any]:
        """Every option, as `GameBatch` and `gymnasium.make_vec` take them."""
        return dict(vars(self._options))

    def __len__(self) -> int:
        return len(self._state.positions)

    def __iter__(self) -> Iterator[Game]:
        return map(self.__getitem__, range(len(self)))

    @overload
    def __getitem__(self, rows: int | np.integer[Any]) -> Game: ...
    @overload
    def __getitem__(self, rows: slice | Sequence[int] | NDArray[Any]) -> "GameBatch": ...
    def __getitem__(self, rows: Any) -> Any:
        single = is_one_row(rows)
        numbers = read_rows([rows] if single else rows, len(self))
        with self._lock:
            positions = self._state.positions.take(numbers)
            episodes = self._state.episodes.take(numbers)
        if not single:
            return batch_holding(self.rules, self._options, positions, episodes)
        deal = int(episodes["deal"][0])
        return game_holding(self.rules, positions, None if deal == FROM_LAYOUT else deal, self._options.numbering)

    def __setitem__(self, rows: Any, others: "GameBatch | Game | Sequence[Game]") -> None:
        numbers = read_rows([rows] if is_one_row(rows) else rows, len(self))
        # A private copy is taken under the other batch's lock alone. With both held, `a[:] = b` and `b[:] = a` in two
        # threads would wait for each other for ever.
        if isinstance(others, GameBatch) and (others.rules, others._options) == (self.rules, self._options):
            others = others.copy()
        else:
            others = batch_from(self.rules, self._options, others if isinstance(others, Sequence) else [others])
        if len(others) not in (1, len(numbers)):
            raise InputError(f"Cannot store {len(others):,} games in {len(numbers):,} rows. Give as many, or one.")
        with self._lock:
            self._state.positions.put(numbers, others._state.positions)
            self._state.episodes.put(numbers, others._state.episodes)

    def copy(self) -> "GameBatch":
        with self._lock:
            positions = _copy_of(self._state.positions)
            episodes = _copy_of(self._state.episodes)
        return batch_holding(self.rules, self._options, positions, episodes)

    __copy__ = copy

    @property
    def won(self) -> NDArray[np.bool_]:
        return np.asarray(self._ending_numbers() == WON)

    @property
    def ended(self) -> NDArray[np.bool_]:
        return np.asarray(self._ending_numbers() != PLAYING)

    @property
    def endings(self) -> NDArray[np.object_]:
        """For each game "playing", "won", "no_moves", "stalled", "step_limit" or "gave_up"."""
        return ending_names(self._ending_numbers())

    @property
    def foundation_cards(self) -> Integers:
        """The cards that each game has sent home."""
        counts = np.empty(len(self), np.int64)
        self._share(batched.count_home, self._state.positions, counts)
        return counts

    @property
    def face_down_cards(self) -> Integers:
        with self._lock:
            return self._state.positions["face_down_total"].astype(np.int64)

    def masks(self) -> NDArray[np.bool_]:
        """Shape (games, actions). A row is all False once its game has ended."""
        masks = np.zeros((len(self), action_count(self._state.setups)), np.int8)
        self._share(batched.mask_rows, self._state, masks)
        return masks.view(np.bool_)

    def observations(self, observation: str | None = None) -> Floats:
        """An observation for each game, under the batch's `observation` option or the one given."""
        setups = self._state.setups if observation is None else make_setup(self.rules, observation=observation)
        out = np.empty((len(self), observation_size(setups)), np.float32)
        with self._lock:
            if observation is not None:
                check_position_fits(setups, self._state.positions)
            tally.note(f"observation={observation or self._options.observation}")
            self._share(batched.observe_positions, setups, self._state.positions, out)
        return out.reshape(len(self), *observation_shape(setups))

    def step(self, actions: ArrayLike) -> NDArray[np.float64]:
        """Play an action in each game, in place, and return the rewards. -1 gives up. Ended games stay as they are."""
        checked = read_actions(actions, len(self), GIVE_UP, action_count(self._state.setups))
        rewards = np.zeros(len(self))
        with self._lock:
            if self._options.on_illegal == "raise":
                refuse_illegal(self._state, checked, ~self.ended & (checked != GIVE_UP))
            if tally.is_on:
                is_stepped = ~self.ended & (checked != GIVE_UP)
                tally.count_steps(int(is_stepped.sum()), self.rules, self._options)
            most_illegal = max(self._share(batched.play_actions, self._state, checked, rewards))
        if most_illegal >= ILLEGAL_ACTIONS_BEFORE_WARNING and not self._warned:
            self._warned = True
            warn_of_ignored_mask()
        return rewards

    def afterstates(self) -> Afterstates:
        """What each masked move leads to, before any card that it would show is seen.

        A column about to turn a card has its face-down count and no top card, and is not marked empty. No forced
        move is added. The games themselves are `games[after.parents]`, stepped by `after.actions`.
        """
        with self._lock:
            masks = self.masks()
            parents, actions = np.divmod(np.flatnonzero(masks), masks.shape[1])
            count = len(parents)
            tally.count_steps(count, self.rules, self._options)
            observations = np.empty((count, observation_size(self._state.setups)), np.float32)
            out = Afterstates(
                observations=observations,
                parents=parents,
                actions=actions,
                rewards=np.empty(count),
                won=np.empty(count, bool),
                reveals=np.empty(count, bool),
            )
            share_rows(self._options.num_threads, count, batched.describe_afterstates, self._state, out)
        return out._replace(observations=observations.reshape(count, *observation_shape(self._state.setups)))

    def resample(self, seed: int = 0) -> "GameBatch":
        """A copy with the unseen cards reshuffled. A row depends only on the seed, its index and what it has seen."""
        word = np.uint64(seed_word(seed))
        games = self.copy()
        games._share(batched.resample_rows, games._state, word)
        return games

    def keys(self) -> NDArray[np.uint64]:
        """Equal where two games look alike to a player with perfect memory. The count of moves is left out."""
        keys = np.empty(len(self), np.uint64)
        self._share(batched.key_positions, self._state.setups, self._state.positions, keys)
        return keys

    def __repr__(self) -> str:
        return f"<GameBatch {self.rules.name}, {len(self):,} games, {self.ended.sum():,} ended, {self.won.sum():,} won>"

    def __getstate__(self) -> tuple[Any, ...]:
        state = self.copy()._state  # another thread may step before the arrays are written
        return self.rules, self._options, state.positions, state.episodes

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        rules, options, positions, episodes = state
        self._hold(rules, options, with_fields_of(POSITION, positions), with_fields_of(EPISODE, episodes))
        tally.note_held_out(episodes["deal"][positions["face_up"].any(axis=1)])  # a new vector env's are blank

    def _hold(self, rules: Rules, options: Options, positions: Records, episodes: Records) -> None:
        self.rules = rules
        self._options = options
        self._state = BatchState(options.setups(rules), positions, episodes, options.step_limit(rules))
        self._lock = threading.RLock()  # kernels release the GIL, and two at once would lose cards

    def _ending_numbers(self) -> NDArray[np.uint8]:
        with self._lock:
            return np.array(self._state.episodes["ending"])

    def _share(self, work: Callable[..., Any], *arguments: Any) -> list[Any]:
        with self._lock:
            return share_rows(self._options.num_threads, len(self), work, *arguments)


def batch_holding(rules: Rules, options: Options, positions: Records, episodes: Records) -> GameBatch:
    """A batch that plays on these arrays as they are: they are not copied, and their endings are not set."""
    games = GameBatch.__new__(GameBatch)
    games._hold(rules, options, positions, episodes)
    return games


def blank_batch(rules: Rules, options: Options, size: int) -> GameBatch:
    return batch_holding(rules, options, *_blank(size))


def batch_from(rules: Rules, options: Options, parts: Sequence[Any]) -> GameBatch:
    """A new batch with these options, which holds copies of the given games and batches."""
    sizes = [len(part) if isinstance(part, GameBatch) else 1 for part in parts]
    check_batch_size(sum(sizes))
    games = blank_batch(rules, options, sum(sizes))
    start = 0
    positions = _as_bytes(games._state.positions)
    episodes = games._state.episodes
    for part, size in zip(parts, sizes, strict=True):
        if isinstance(part, GameBatch):
            if part.rules != rules:
                raise InputError(f"These are games of {part.rules.name}, not {rules.name}. Keep to one variant.")
            with part._lock:
                positions[start : start + size] = _as_bytes(part._state.positions)
                episodes[start : start + size] = part._state.episodes
        else:
            positions[start] = _as_bytes(positions_of(check_game(part, rules)))
            episodes["deal"][start] = FROM_LAYOUT if part.deal is None else part.deal
        start += size
    check_position_fits(games._state.setups, games._state.positions)
    games._share(batched.open_rows, games._state)
    return games


def disguised(games: GameBatch) -> GameBatch:
    """As `resample`, but a row depends only on what it has seen, and not on its place in the batch."""
    games = games.copy()
    setups, positions, episodes, _ = state_of(games)
    batched.disguise_positions(setups, positions)
    episodes["deal"] = FROM_LAYOUT
    episodes["random_state"] = 0
    return games


def state_of(games: GameBatch) -> BatchState:
    """The arrays that the batch plays on. Hold `lock_of(games)` while a kernel changes them."""
    return games._state


def lock_of(games: GameBatch) -> "threading.RLock":
    return games._lock


def options_of(games: GameBatch) -> Options:
    return games._options


def refuse_illegal(state: BatchState, actions: Integers, judged: NDArray[np.bool_]) -> None:
    row = batched.first_illegal_row(state, actions, judged)
    if row >= 0:
        raise illegal_action_error(actions[row], f" in env {row}")


def ending_names(endings: NDArray[np.integer[Any]]) -> NDArray[np.object_]:
    return _ENDING_NAMES.take(endings)


def _blank(size: int) -> tuple[Records, Records]:
    return np.zeros(size, POSITION), np.zeros(size, EPISODE)


def _copy_of(records: Records) -> Records:
    return records.view(np.uint8).copy().view(records.dtype)


def _as_bytes(records: Records) -> NDArray[np.uint8]:
    """NumPy would copy records field by field, which is many times slower."""
    return records.view(np.uint8).reshape(len(records), records.itemsize)
