"""Entry points for a batch of games. Those that take `start` and `stop` work on that range of rows."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solitaire_env.engine.actions import move_of
from solitaire_env.engine.cardsets import only
from solitaire_env.engine.dealing import deal, resample, visible_digest
from solitaire_env.engine.episode import (
    GAVE_UP,
    PLAYING,
    STEP_LIMIT,
    Mask,
    Setup,
    advance,
    ending_of,
    key_of,
    mark_moves,
    play_for_reward,
)
from solitaire_env.engine.listing import list_moves
from solitaire_env.engine.lowlevel.columns import ColumnSet
from solitaire_env.engine.lowlevel.intrinsics import copy_record
from solitaire_env.engine.lowlevel.jit import entry, kernel
from solitaire_env.engine.moves import NO_MOVE
from solitaire_env.engine.observation import observe, observe_afterstate
from solitaire_env.engine.records import Floats, Integers, Position, Records, new_move_list, new_position
from solitaire_env.engine.rng import mix_in, new_generator
from solitaire_env.engine.rules import cards_home, is_won, look_through_stock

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
    for row in range(start, stop):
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
    for row in range(start, stop):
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
