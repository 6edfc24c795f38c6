"""Entry points for one game. `setups` and `positions` hold one record each."""

import numpy as np

from solitaire_env.engine.actions import action_of, move_of
from solitaire_env.engine.dealing import deal, resample
from solitaire_env.engine.episode import Mask, advance, forced_move, key_of, observe_and_mask
from solitaire_env.engine.listing import list_moves
from solitaire_env.engine.lowlevel.jit import atomic_entry
from solitaire_env.engine.lowlevel.loops import short_range
from solitaire_env.engine.moves import PackedMove
from solitaire_env.engine.records import Floats, Integers, Records, new_move_list
from solitaire_env.engine.rng import new_generator
from solitaire_env.engine.rules import look_through_stock, play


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
