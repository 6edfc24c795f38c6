"""Many games of Bisley as one value, in plain Python."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from solitaire_env.bisley.game import (
    ACTION_COUNT,
    OBSERVATION_SIZE,
    BisleyGame,
    ending_of,
    mask_of,
    play_for_reward,
    play_of,
)
from solitaire_env.bisley.rules import BISLEY
from solitaire_env.engine.batched import GIVE_UP
from solitaire_env.engine.records import Floats, Integers
from solitaire_env.errors import InputError, brief, one_of
from solitaire_env.game.options import DEFAULT_OPTIONS, ILLEGAL_ACTIONS_BEFORE_WARNING, Options, warn_of_ignored_mask
from solitaire_env.game.rows import MAX_GAMES, is_one_row, read_actions, read_deal_numbers, read_rows
from solitaire_env.game.rules import AnyRules, is_bisley

_OWN_OPTIONS = ("moves", "reward", "max_episode_steps")


class _Episode(NamedTuple):
    """Nothing in it is ever changed, so batches can share it."""

    game: BisleyGame
    steps: int = 0
    illegal_actions: int = 0
    ending: str = "playing"
    mask: NDArray[np.bool_] = np.zeros(ACTION_COUNT, np.bool_)


class BisleyBatch:
    """Games of Bisley, stepped as `Bisley-v0` steps them. Its methods do what those of `GameBatch` do.

    It takes the options `moves`, `reward` and `max_episode_steps`, and `GameBatch`'s others only at their defaults.
    """

    rules = BISLEY
    _warned = False

    def __init__(self, variant: str | AnyRules, deals: Iterable[int], **options: Any) -> None:
        if not is_bisley(variant):
            raise InputError(f"This batch plays bisley, not {brief(variant)}. Use GameBatch.")
        self._options = _read_options(options)
        self._episodes = [self._judged(_Episode(BisleyGame(deal))) for deal in read_deal_numbers(deals).tolist()]

    @classmethod
    def of(cls, games: "Iterable[BisleyGame | BisleyBatch] | BisleyBatch", **options: Any) -> "BisleyBatch":
        """Copies of games, or of batches joined end to end. A batch's own options are the defaults."""
        if not isinstance(games, Iterable):
            raise InputError(f"Give a list of games, such as [game], not {brief(games)}")
        parts = [games] if isinstance(games, BisleyBatch) else list(itertools.islice(games, MAX_GAMES))
        if not parts:
            raise InputError("Give a list of one game or more, not an empty one.")
        inherited = parts[0].options if isinstance(parts[0], BisleyBatch) else {}
        batch = cls(BISLEY, [], **inherited | options)
        batch._episodes = batch._episodes_of(parts)
        return batch

    @property
    def options(self) -> dict[str, Any]:
        return dict(vars(self._options))

    def __len__(self) -> int:
        return len(self._episodes)

    def __iter__(self) -> Iterator[BisleyGame]:
        return map(self.__getitem__, range(len(self)))

    @overload
    def __getitem__(self, rows: int | np.integer[Any]) -> BisleyGame: ...
    @overload
    def __getitem__(self, rows: slice | Sequence[int] | NDArray[Any]) -> "BisleyBatch": ...
    def __getitem__(self, rows: Any) -> Any:
        episodes = [self._episodes[row] for row in self._row_numbers(rows)]
        if is_one_row(rows):
            return episodes[0].game.copy()
        batch = BisleyBatch(BISLEY, [], **self.options)
        batch._episodes = episodes
        return batch

    def __setitem__(self, rows: Any, others: "BisleyBatch | BisleyGame | Sequence[BisleyGame]") -> None:
        numbers = self._row_numbers(rows)
        episodes = self._episodes_of(others if isinstance(others, Sequence) else [others])
        if len(episodes) not in (1, len(numbers)):
            raise InputError(f"Cannot store {len(episodes):,} games in {len(numbers):,} rows. Give as many, or one.")
        for row, episode in zip(numbers, itertools.cycle(episodes)):
            self._episodes[row] = episode

    def copy(self) -> "BisleyBatch":
        return self[:]

    __copy__ = copy

    @property
    def won(self) -> NDArray[np.bool_]:
        return np.asarray(self.endings == "won")

    @property
    def ended(self) -> NDArray[np.bool_]:
        return np.asarray(self.endings != "playing")

    @property
    def endings(self) -> NDArray[np.object_]:
        return np.array([episode.ending for episode in self._episodes], object)

    @property
    def foundation_cards(self) -> Integers:
        return np.array([episode.game.foundation_cards for episode in self._episodes], np.int64)

    @property
    def steps(self) -> Integers:
        """The moves that each game has made in a batch, with its illegal actions."""
        return np.array([episode.steps for episode in self._episodes], np.int64)

    def masks(self) -> NDArray[np.bool_]:
        masks = np.array([episode.mask for episode in self._episodes], np.bool_).reshape(len(self), ACTION_COUNT)
        masks[self.ended] = False
        return masks

    def observations(self) -> Floats:
        rows = [episode.game.observation() for episode in self._episodes]
        return np.array(rows, np.float32).reshape(len(self), OBSERVATION_SIZE)

    def step(self, actions: ArrayLike) -> NDArray[np.float64]:
        rewards = np.zeros(len(self))
        for row, action in enumerate(read_actions(actions, len(self), GIVE_UP, ACTION_COUNT).tolist()):
            self._episodes[row], rewards[row] = self._after(self._episodes[row], action)
        most_illegal = max((episode.illegal_actions for episode in self._episodes), default=0)
        if most_illegal >= ILLEGAL_ACTIONS_BEFORE_WARNING and not self._warned:
            self._warned = True
            warn_of_ignored_mask()
        return rewards

    def _after(self, episode: _Episode, action: int) -> tuple[_Episode, float]:
        if episode.ending != "playing":
            return episode, 0
        if action == GIVE_UP:
            return episode._replace(ending="gave_up"), 0
        game = episode.game.copy()
        reward = play_for_reward(game, play_of(action), self._options.reward == "progress")
        illegal_actions = episode.illegal_actions + (reward is None)
        return self._judged(_Episode(game, episode.steps + 1, illegal_actions)), reward or 0

    def _judged(self, episode: _Episode) -> _Episode:
        if episode.ending == "gave_up":
            return episode
        mask = mask_of(episode.game, self._options.moves == "useful")
        ending = ending_of(episode.game, mask)
        if ending == "playing" and episode.steps >= self._options.step_limit(BISLEY):
            ending = "step_limit"
        return episode._replace(ending=ending, mask=mask)

    def _episodes_of(self, parts: Iterable[Any]) -> list[_Episode]:
        """Of games and batches, as this batch judges them."""
        episodes: list[_Episode] = []
        for part in parts:
            if isinstance(part, BisleyBatch):
                episodes += part._episodes  # noqa: SLF001
            elif isinstance(part, BisleyGame):
                episodes.append(_Episode(part.copy()))
            else:
                raise InputError(f"Give games of bisley, not {brief(part)}. Keep to one variant.")
        return list(map(self._judged, episodes))

    def _row_numbers(self, rows: Any) -> Integers:
        return read_rows([rows] if is_one_row(rows) else rows, len(self))


def _read_options(given: Mapping[str, Any]) -> Options:
    options = DEFAULT_OPTIONS.changed(given)
    one_of("moves", options.moves, ("useful", "all"))
    one_of("reward", options.reward, ("progress", "win"))
    for name, value in given.items():
        if name not in _OWN_OPTIONS and value != getattr(DEFAULT_OPTIONS, name):
            raise InputError(f"Bisley does not offer {name}={brief(value)}. Leave it out.")
    return options
