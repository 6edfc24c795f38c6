"""What an environment adds to the rules, and the entry points for one game."""

import functools
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solitaire_env.engine.actions import ACTION_TABLE, CARD_ACTION_TABLE, action_of, move_of
from solitaire_env.engine.card_rows import CARD_ROWS_PLAN
from solitaire_env.engine.dealing import deal, mix_in, new_generator, resample, visible_digest
from solitaire_env.engine.listing import list_moves
from solitaire_env.engine.lowlevel.intrinsics import short_range
from solitaire_env.engine.lowlevel.jit import atomic_entry, kernel
from solitaire_env.engine.observation import MAX_IDLE_REDEALS, OBSERVATION_PLAN, observe
from solitaire_env.engine.records import (
    NO_MOVE,
    RULES,
    Floats,
    Integers,
    MoveList,
    PackedMove,
    Position,
    Records,
    RulesRecord,
    new_move_list,
)
from solitaire_env.engine.rules import cards_home, is_won, look_through_stock, play

# What an environment adds to the rules: masks, rewards and endings.

# Endings. An env never reports the last two: they are for a `GameBatch`.
PLAYING, WON, NO_MOVES, STALLED, STEP_LIMIT, GAVE_UP = range(6)
ENDING_NAMES = ("playing", "won", "no_moves", "stalled", "step_limit", "gave_up")

HOME_REWARD = 0.5
TURN_REWARD = 0.5
WIN_REWARD = 1.0

Setup: TypeAlias = Any
Mask: TypeAlias = NDArray[np.int8]


@functools.cache  # a call with a dtype that Numba has only met a copy of compares every field, for 2 µs
def setup_record(card_rows: bool, card_actions: bool) -> np.dtype[np.void]:
    """Entries are compiled for each type that they meet, so the card options cost other users nothing."""
    return np.dtype(
        [
            ("rules", RULES),
            ("observation", CARD_ROWS_PLAN if card_rows else OBSERVATION_PLAN),
            ("useful", np.bool_),
            ("direct", np.bool_),
            ("rewards_progress", np.bool_),
            ("skips_forced", np.bool_),
            ("actions", CARD_ACTION_TABLE if card_actions else ACTION_TABLE),
        ],
        align=True,
    )


@kernel
def ending_of(position: Position, rules: RulesRecord, moves_left: int) -> int:
    if moves_left == 0:
        return WON if is_won(position, rules) else NO_MOVES
    return STALLED if position.idle_redeals >= MAX_IDLE_REDEALS else PLAYING


@kernel
def play_for_reward(position: Position, setup: Setup, move: PackedMove) -> float:
    rules = setup.rules
    home = cards_home(position)
    face_down = position.face_down_total
    play(position, rules, move)
    reward = WIN_REWARD if is_won(position, rules) else 0.0
    if setup.rewards_progress:
        reward += HOME_REWARD * (cards_home(position) - home) / rules.cards
        reward += TURN_REWARD * (face_down - position.face_down_total) / rules.dealt_face_down
    return reward


@kernel
def forced_move(position: Position, setup: Setup) -> PackedMove:
    """The mask's only move, or any useful one once only runs are left, as each leads to the win. Else NO_MOVE.

    A lone move that is not useful is not forced: it may be half of a cycle.
    """
    moves = new_move_list()
    list_moves(position, setup.rules, useful=True, direct=setup.direct, moves=moves)
    if ending_of(position, setup.rules, moves.count) != PLAYING:
        return NO_MOVE
    move = moves.items[0]
    only_runs = position.face_down_total == 0 and position.talon_size == 0
    if moves.count == 1 and not setup.useful:
        list_moves(position, setup.rules, useful=False, direct=setup.direct, moves=moves)
    return int(move) if moves.count == 1 or only_runs else NO_MOVE


@kernel
def advance(position: Position, setup: Setup, action: int) -> tuple[float, bool]:
    """Play an action if it is legal, and any forced moves after it. Return the reward and whether it was illegal."""
    move = move_of(setup.actions, position, setup.rules, action)
    reward = 0.0
    illegal = move == NO_MOVE
    while move != NO_MOVE:
        reward += play_for_reward(position, setup, move)
        move = forced_move(position, setup) if setup.skips_forced else NO_MOVE
    return reward, illegal


@kernel
def _mark_listed(position: Position, setup: Setup, moves: MoveList, mask: Mask) -> None:
    for index in short_range(moves.count):
        mask[np.uint64(action_of(setup.actions, position, moves.items[index]))] = 1


@kernel
def mark_moves(position: Position, setup: Setup, mask: Mask) -> None:
    """Mark the moves in a zeroed mask."""
    moves = new_move_list()
    list_moves(position, setup.rules, setup.useful, setup.direct, moves)
    _mark_listed(position, setup, moves, mask)


@kernel
def key_of(position: Position, rules: RulesRecord) -> np.uint64:
    """A hash of all that the full observation shows."""
    return mix_in(visible_digest(position, rules, np.uint64(0)), min(position.idle_redeals, MAX_IDLE_REDEALS))


@kernel
def observe_and_mask(position: Position, setup: Setup, observation: Floats, mask: Mask) -> int:
    """Write the observation, mark the moves in a zeroed mask, and return the ending."""
    moves = new_move_list()
    list_moves(position, setup.rules, setup.useful, setup.direct, moves)
    observe(setup.observation, position, setup.rules, observation)  # meanwhile the last moves reach the list
    _mark_listed(position, setup, moves, mask)
    return ending_of(position, setup.rules, moves.count)


# Entry points for one game. `setups` and `positions` hold one record each.


@atomic_entry
def deal_game(setups: Records, positions: Records, number: int) -> None:
    deal(positions[0], setups[0].rules, number)


@atomic_entry
def resample_game(setups: Records, positions: Records, seed: np.uint64) -> None:
    generator = new_generator()
    generator.random_state = seed
    resample(positions[0], setups[0].rules, generator)


@atomic_entry
def list_game_moves(setups: Records, positions: Records, out: Integers) -> int:
    """Fill `out` with the mask's moves, and return how many there are."""
    moves = new_move_list()
    list_moves(positions[0], setups[0].rules, setups[0].useful, setups[0].direct, moves)
    for index in range(moves.count):
        out[index] = moves.items[index]
    return int(moves.count)


@atomic_entry
def play_game_move(setups: Records, positions: Records, move: PackedMove) -> bool:
    """Make the move if it is in the mask, and say whether it was."""
    moves = new_move_list()
    list_moves(positions[0], setups[0].rules, setups[0].useful, setups[0].direct, moves)
    for index in short_range(moves.count):
        if moves.items[index] == move:
            play(positions[0], setups[0].rules, move)
            return True
    return False


@atomic_entry
def forced_game_move(setups: Records, positions: Records) -> PackedMove:
    return forced_move(positions[0], setups[0])


@atomic_entry
def game_key(setups: Records, positions: Records) -> np.uint64:
    return key_of(positions[0], setups[0].rules)


@atomic_entry
def look_through_game_stock(setups: Records, positions: Records) -> None:
    look_through_stock(positions[0], setups[0].rules)


@atomic_entry
def game_action(setups: Records, positions: Records, move: PackedMove) -> int:
    return action_of(setups[0].actions, positions[0], move)


@atomic_entry
def game_move(setups: Records, positions: Records, action: int) -> PackedMove:
    return move_of(setups[0].actions, positions[0], setups[0].rules, action)


@atomic_entry
def observe_game(setups: Records, positions: Records, observation: Floats, mask: Mask) -> int:
    return observe_and_mask(positions[0], setups[0], observation, mask)


@atomic_entry
def step_game(
    setups: Records, positions: Records, action: int, observation: Floats, mask: Mask
) -> tuple[float, bool, int]:
    """Return the reward, whether the action was illegal, and the ending."""
    reward, illegal = advance(positions[0], setups[0], action)
    return reward, illegal, observe_and_mask(positions[0], setups[0], observation, mask)
