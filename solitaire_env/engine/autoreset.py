"""Entry points for a vector env: a batch whose games are dealt anew as they end, and observed at every step."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_env.engine.batched import FROM_LAYOUT, BatchState, Episode, note_ending, take_action
from solitaire_env.engine.dealing import deal
from solitaire_env.engine.episode import PLAYING, Mask, Setup, observe_and_mask
from solitaire_env.engine.lowlevel.intrinsics import prefetch_record
from solitaire_env.engine.lowlevel.jit import entry, kernel
from solitaire_env.engine.records import Floats, Integers, Position, Records
from solitaire_env.engine.rng import Generator, mix_in, new_generator, random_below
from solitaire_env.engine.rules import look_through_stock

FIRST_TRAINING_DEAL = 20_000
TRAINING_DEAL_COUNT = 2**32 - FIRST_TRAINING_DEAL

AT_RANDOM = -2  # in place of a deal number

_ROWS_AT_A_TIME = 16


class Outputs(NamedTuple):
    """What a step gives, with one row for each game."""

    observations: Floats
    masks: Mask
    rewards: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    illegal: NDArray[np.bool_]
    endings: NDArray[np.uint8]
    deals: Integers


@entry
def seed_episodes(episodes: Records, rows: Integers, seeds: NDArray[np.uint64]) -> None:
    for index in range(len(rows)):
        episodes[rows[index]].random_state = mix_in(np.uint64(0), seeds[index])


@kernel
def draw_deal(generator: Generator, pool: Integers) -> int:
    """A deal from the pool, or from all training deals if it is empty."""
    if len(pool):
        return int(pool[random_below(generator, len(pool))])
    return FIRST_TRAINING_DEAL + random_below(generator, TRAINING_DEAL_COUNT)


@kernel
def _next_deal(episode: Episode, pool: Integers) -> int:
    """Draw a deal from the episode's own stream, and move the stream on."""
    generator = new_generator()
    generator.random_state = episode.random_state
    number = draw_deal(generator, pool)
    episode.random_state = generator.random_state
    return number


@entry
def choose_deal(episodes: Records, pool: Integers) -> int:
    return _next_deal(episodes[0], pool)


@kernel
def _begin(position: Position, episode: Episode, setup: Setup, number: int) -> None:
    """Deal, unless the number is FROM_LAYOUT, and start the episode."""
    if number != FROM_LAYOUT:
        deal(position, setup.rules, number)
    if setup.direct:
        look_through_stock(position, setup.rules)
    episode.deal = number
    episode.steps = 0
    episode.illegal_actions = 0
    episode.over = False


@entry
def begin_episodes(games: BatchState, pool: Integers, rows: Integers, deals: Integers) -> None:
    """Start an episode in each of `rows`, from its entry in `deals`: a number, AT_RANDOM or FROM_LAYOUT."""
    for index in range(len(rows)):
        episode = games.episodes[rows[index]]
        number = _next_deal(episode, pool) if deals[index] == AT_RANDOM else deals[index]
        _begin(games.positions[rows[index]], episode, games.setups[0], number)


@kernel
def _clear_masks(out: Outputs, start: int, stop: int) -> None:
    masks = out.masks[start:stop]
    for index in range(masks.size):
        masks.flat[index] = 0


@kernel
def _observe_row(games: BatchState, out: Outputs, row: int) -> int:
    """Write a game's observation, mask, ending and deal, and return the ending."""
    ending = observe_and_mask(games.positions[row], games.setups[0], out.observations[row], out.masks[row])
    note_ending(games.episodes[row], ending, games.step_limit)
    out.endings[row] = ending
    out.deals[row] = games.episodes[row].deal
    return ending


@entry
def observe_rows(games: BatchState, rows: Integers, out: Outputs) -> None:
    for row in rows:
        _clear_masks(out, row, row + 1)
        _observe_row(games, out, row)


@kernel
def _step_or_deal(
    position: Position, episode: Episode, setup: Setup, pool: Integers, action: int
) -> tuple[float, bool]:
    if episode.over:
        _begin(position, episode, setup, _next_deal(episode, pool))
        return 0.0, False
    return take_action(position, episode, setup, action)


@entry
def step_rows(games: BatchState, pool: Integers, actions: Integers, out: Outputs, start: int, stop: int) -> int:
    """Step each game, or deal anew where its episode is over. Return the most illegal actions in an episode."""
    setup = games.setups[0]
    positions = games.positions
    episodes = games.episodes
    most_illegal = 0
    # Moving a few games and then observing them lets each move's writes finish before vectors read them.
    for first in range(start, stop, _ROWS_AT_A_TIME):
        rows = range(first, min(first + _ROWS_AT_A_TIME, stop))
        _clear_masks(out, first, rows.stop)
        for row in rows:
            out.rewards[row], out.illegal[row] = _step_or_deal(positions[row], episodes[row], setup, pool, actions[row])
        for row in rows:
            prefetch_record(positions[min(row + _ROWS_AT_A_TIME, stop - 1)])
            episode = episodes[row]
            ending = _observe_row(games, out, row)
            terminated = episode.steps > 0 and ending != PLAYING
            truncated = episode.steps >= games.step_limit
            episode.over = terminated or truncated
            out.terminated[row] = terminated
            out.truncated[row] = truncated
            most_illegal = max(most_illegal, episode.illegal_actions)
    return most_illegal
