"""Entry points for many games: a batch, and a vector env."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solitaire_env.engine.actions import move_of
from solitaire_env.engine.cardsets import only
from solitaire_env.engine.dealing import Generator, deal, mix_in, new_generator, random_below, resample, visible_digest
from solitaire_env.engine.episode import (
    GAVE_UP,
    PLAYING,
    STEP_LIMIT,
    WON,
    Mask,
    Setup,
    advance,
    ending_of,
    key_of,
    mark_moves,
    observe_and_mask,
    play_for_reward,
)
from solitaire_env.engine.listing import list_moves
from solitaire_env.engine.lowlevel.intrinsics import copy_record, prefetch_record, short_span
from solitaire_env.engine.lowlevel.jit import entry, kernel
from solitaire_env.engine.lowlevel.vectors import ColumnSet
from solitaire_env.engine.observation import observe, observe_afterstate
from solitaire_env.engine.records import NO_MOVE, Floats, Integers, Position, Records, new_move_list, new_position
from solitaire_env.engine.rules import cards_home, is_won, look_through_stock

# Entry points for a batch of games. Those that take `start` and `stop` work on that range of rows.

# In place of a deal number.
FROM_LAYOUT = -1

GIVE_UP = -1  # in place of an action

EPISODE = np.dtype(
    [
        ("random_state", np.uint64),  # chooses a vector env's deals
        ("deal", np.int64),
        ("steps", np.int64),
        ("illegal_actions", np.int64),
        ("over", np.bool_),  # a vector env has reported it terminated or truncated
        ("ending", np.uint8),
    ],
    align=True,
)
Episode: TypeAlias = Any


class BatchState(NamedTuple):
    """`positions` and `episodes` have a row for each game."""

    setups: Records
    positions: Records
    episodes: Records
    step_limit: int


class Afterstates(NamedTuple):
    """A row for each masked move of each game, in the order of `games.masks().nonzero()`.

    Attributes:
        observations: of the position after the move. A card that the move would show stays unseen.
        parents: the row of the game.
        actions: the move's id.
        rewards: what the move itself earns.
        won: whether it wins.
        reveals: whether it would show an unseen card.
    """

    observations: Floats
    parents: Integers
    actions: Integers
    rewards: NDArray[np.float64]
    won: NDArray[np.bool_]
    reveals: NDArray[np.bool_]


@kernel
def note_ending(episode: Episode, ending: int, step_limit: int) -> None:
    episode.ending = STEP_LIMIT if ending == PLAYING and episode.steps >= step_limit else ending


@kernel
def judge(position: Position, episode: Episode, setup: Setup, step_limit: int) -> None:
    """Set the episode's ending."""
    moves = new_move_list()
    list_moves(position, setup.rules, setup.useful, setup.direct, moves)
    note_ending(episode, ending_of(position, setup.rules, moves.count), step_limit)


@kernel
def take_action(position: Position, episode: Episode, setup: Setup, action: int) -> tuple[float, bool]:
    """Play an action and count it in the episode. Return the reward and whether the action was illegal."""
    reward, illegal = advance(position, setup, action)
    episode.steps += 1
    episode.illegal_actions += illegal
    return reward, illegal


@entry
def deal_rows(games: BatchState, start: int, stop: int) -> None:
    for row in range(start, stop):
        deal(games.positions[row], games.setups[0].rules, games.episodes[row].deal)


@entry
def open_rows(games: BatchState, start: int, stop: int) -> None:
    """Prepare games for the batch's options: look through the stock if it is direct, and set their endings."""
    setup = games.setups[0]
    for row in range(start, stop):
        if games.episodes[row].ending != GAVE_UP:
            if setup.direct:
                look_through_stock(games.positions[row], setup.rules)
            judge(games.positions[row], games.episodes[row], setup, games.step_limit)


@entry
def play_actions(games: BatchState, actions: Integers, rewards: NDArray[np.float64], start: int, stop: int) -> int:
    """Step the games that have not ended. Return the most illegal actions in one of them."""
    setup = games.setups[0]
    most_illegal = 0
    for row in range(start, stop):
        position = games.positions[row]
        episode = games.episodes[row]
        if episode.ending != PLAYING:
            continue
        if actions[row] == GIVE_UP:
            episode.ending = GAVE_UP
        else:
            rewards[row], _ = take_action(position, episode, setup, actions[row])
            judge(position, episode, setup, games.step_limit)
            most_illegal = max(most_illegal, episode.illegal_actions)
    return most_illegal


@entry
def mask_rows(games: BatchState, masks: Mask, start: int, stop: int) -> None:
    for row in range(start, stop):
        if games.episodes[row].ending == PLAYING:
            mark_moves(games.positions[row], games.setups[0], masks[row])


@entry
def observe_positions(setups: Records, positions: Records, out: Floats, start: int, stop: int) -> None:
    for row in short_span(start, stop):
        observe(setups[0].observation, positions[row], setups[0].rules, out[row])


@entry
def key_positions(setups: Records, positions: Records, keys: NDArray[np.uint64], start: int, stop: int) -> None:
    for row in range(start, stop):
        keys[row] = key_of(positions[row], setups[0].rules)


@entry
def count_home(positions: Records, counts: Integers, start: int, stop: int) -> None:
    for row in range(start, stop):
        counts[row] = cards_home(positions[row])


@entry
def resample_rows(games: BatchState, seed: np.uint64, start: int, stop: int) -> None:
    generator = new_generator()
    for row in short_span(start, stop):
        generator.random_state = mix_in(mix_in(np.uint64(0), seed), row)
        resample(games.positions[row], games.setups[0].rules, generator)
        games.episodes[row].deal = FROM_LAYOUT


@entry
def disguise_positions(setups: Records, positions: Records) -> None:
    """Reshuffle by what has been seen alone, so that a game gets the same cards in any row of any batch."""
    generator = new_generator()
    for row in range(len(positions)):
        generator.random_state = visible_digest(positions[row], setups[0].rules, np.uint64(1))
        resample(positions[row], setups[0].rules, generator)


@kernel
def _hide_again(before: Position, after: Position) -> ColumnSet:
    """Make the cards that a move showed unseen again. Return the column whose card is face down again, if any."""
    after.talon_seen = min(after.talon_seen, before.talon_seen)
    if after.face_down_total == before.face_down_total:
        return 0
    turned = 0  # after a slide it is not the column that the move left
    while after.face_down[turned] == before.face_down[turned]:
        turned += 1
    after.face_up[turned] = 0
    after.face_down[turned] = before.face_down[turned]
    after.face_down_total = before.face_down_total
    return only(turned)


@entry
def describe_afterstates(games: BatchState, out: Afterstates, start: int, stop: int) -> None:
    """Fill in the rest of the rows whose `parents` and `actions` are given."""
    setup = games.setups[0]
    after = new_position()
    for row in range(start, stop):
        before = games.positions[out.parents[row]]
        move = move_of(setup.actions, before, setup.rules, out.actions[row])
        copy_record(before, after)
        out.rewards[row] = play_for_reward(after, setup, move)
        unturned = _hide_again(before, after)
        out.won[row] = is_won(after, setup.rules)
        out.reveals[row] = unturned != 0 or after.waste_size > after.talon_seen
        observe_afterstate(setup.observation, after, setup.rules, unturned, out.observations[row])


@entry
def first_illegal_row(games: BatchState, actions: Integers, judged: NDArray[np.bool_]) -> int:
    """The first of the `judged` rows whose action is no legal move, or -1."""
    setup = games.setups[0]
    for row in range(len(actions)):
        if judged[row] and move_of(setup.actions, games.positions[row], setup.rules, actions[row]) == NO_MOVE:
            return row
    return -1


@entry
def first_outside(values: Integers, low: int, stop: int) -> int:
    """The index of the first value that is not in `range(low, stop)`, or -1."""
    for index in range(len(values)):
        if not low <= values[index] < stop:
            return index
    return -1


# Entry points for a vector env: a batch whose games are dealt anew as they end, and observed at every step.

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
    won: NDArray[np.bool_]
    endings: Integers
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
    out.won[row] = ending == WON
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
        end = min(first + _ROWS_AT_A_TIME, stop)
        _clear_masks(out, first, end)
        for row in short_span(first, end):
            out.rewards[row], out.illegal[row] = _step_or_deal(positions[row], episodes[row], setup, pool, actions[row])
        for row in short_span(first, end):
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
