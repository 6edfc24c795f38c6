"""Entry points for a batch of games."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_env.engine.actions import move_of
from solitaire_env.engine.dealing import deal
from solitaire_env.engine.episode import PLAYING, Mask, Setup, advance, observe_and_mask
from solitaire_env.engine.lowlevel.intrinsics import prefetch_record
from solitaire_env.engine.lowlevel.jit import entry, kernel
from solitaire_env.engine.moves import NO_MOVE
from solitaire_env.engine.records import Floats, Integers, Position, Records
from solitaire_env.engine.rng import mix_in, new_generator, random_below
from solitaire_env.engine.rules import look_through_stock

FIRST_TRAINING_DEAL = 20_000
TRAINING_DEAL_COUNT = 2**32 - FIRST_TRAINING_DEAL

# Stand-ins for a deal number.
FROM_LAYOUT = -1
AT_RANDOM = -2

_ROWS_AT_A_TIME = 16

EPISODE = np.dtype(
    [
        ("random_state", np.uint64),  # chooses the deals
        ("deal", np.int64),
        ("steps", np.int64),
        ("illegal_actions", np.int64),
        ("over", np.bool_),  # terminated or truncated
    ],
    align=True,
)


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
def _choose_deal(episode: Any, pool: Integers) -> int:
    generator = new_generator()
    generator.random_state = episode.random_state
    index = random_below(generator, len(pool) if len(pool) else TRAINING_DEAL_COUNT)
    episode.random_state = generator.random_state
    return int(pool[index]) if len(pool) else FIRST_TRAINING_DEAL + index


@entry
def choose_deal(episodes: Records, pool: Integers) -> int:
    return _choose_deal(episodes[0], pool)


@kernel
def _begin(position: Position, episode: Any, setup: Setup, number: int) -> None:
    if number != FROM_LAYOUT:
        deal(position, setup.rules, number)
    if setup.direct:
        look_through_stock(position, setup.rules)
    episode.deal, episode.steps, episode.illegal_actions, episode.over = number, 0, 0, False


@entry
def begin_episodes(
    setups: Records, positions: Records, episodes: Records, pool: Integers, rows: Integers, deals: Integers
) -> None:
    for index in range(len(rows)):
        episode = episodes[rows[index]]
        number = _choose_deal(episode, pool) if deals[index] == AT_RANDOM else deals[index]
        _begin(positions[rows[index]], episode, setups[0], number)


@kernel
def _clear_masks(out: Outputs, start: int, stop: int) -> None:
    masks = out.masks[start:stop]
    for index in range(masks.size):
        masks.flat[index] = 0


@kernel
def _observe_row(position: Position, setup: Setup, out: Outputs, row: int) -> int:
    ending = observe_and_mask(position, setup, out.observations[row], out.masks[row])
    out.endings[row] = ending
    return ending


@entry
def observe_rows(setups: Records, positions: Records, episodes: Records, rows: Integers, out: Outputs) -> None:
    for row in rows:
        _clear_masks(out, row, row + 1)
        _observe_row(positions[row], setups[0], out, row)
        out.deals[row] = episodes[row].deal


@entry
def first_illegal_row(setups: Records, positions: Records, episodes: Records, actions: Integers) -> int:
    setup = setups[0]
    for row in range(len(actions)):
        if not episodes[row].over and move_of(positions[row], setup.rules, setup.actions, actions[row]) == NO_MOVE:
            return row
    return -1


@kernel
def _move_on(position: Position, episode: Any, setup: Setup, pool: Integers, action: int) -> tuple[float, bool]:
    if episode.over:
        _begin(position, episode, setup, _choose_deal(episode, pool))
        return 0.0, False
    reward, illegal = advance(position, setup, action)
    episode.steps += 1
    episode.illegal_actions += illegal
    return reward, illegal


@entry
def step_rows(
    setups: Records,
    positions: Records,
    episodes: Records,
    pool: Integers,
    step_limit: int,
    actions: Integers,
    out: Outputs,
    start: int,
    stop: int,
) -> int:
    """Step each game, or deal anew where its episode is over. Return the most illegal actions in an episode."""
    most_illegal = 0
    # Moving a few games and then observing them lets each move's writes finish before vectors read them.
    for first in range(start, stop, _ROWS_AT_A_TIME):
        rows = range(first, min(first + _ROWS_AT_A_TIME, stop))
        _clear_masks(out, first, rows.stop)
        for row in rows:
            out.rewards[row], out.illegal[row] = _move_on(positions[row], episodes[row], setups[0], pool, actions[row])
        for row in rows:
            prefetch_record(positions[min(row + _ROWS_AT_A_TIME, stop - 1)])
            episode, ending = episodes[row], _observe_row(positions[row], setups[0], out, row)
            terminated, truncated = episode.steps > 0 and ending != PLAYING, episode.steps >= step_limit
            episode.over = terminated or truncated
            out.terminated[row], out.truncated[row], out.deals[row] = terminated, truncated, episode.deal
            most_illegal = max(most_illegal, episode.illegal_actions)
    return most_illegal


@entry
def first_outside(actions: Integers, count: int) -> int:
    """The first row whose action is not an id, or -1."""
    for row in range(len(actions)):
        if not 0 <= actions[row] < count:
            return row
    return -1
