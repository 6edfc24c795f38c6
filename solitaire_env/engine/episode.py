"""What an environment adds to the rules: masks, rewards and endings."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solitaire_env.engine.actions import ACTION_TABLE, action_of, move_of
from solitaire_env.engine.listing import list_moves
from solitaire_env.engine.lowlevel.jit import kernel
from solitaire_env.engine.lowlevel.loops import short_range
from solitaire_env.engine.moves import NO_MOVE
from solitaire_env.engine.observation import MAX_IDLE_REDEALS, OBSERVATION_PLAN, observe
from solitaire_env.engine.records import RULES, Floats, Position, RulesRecord, new_move_list
from solitaire_env.engine.rules import cards_home, is_won, play

# Endings. An env never reports the last two: they are for games that agents play outside one.
PLAYING, WON, NO_MOVES, STALLED, STEP_LIMIT, GAVE_UP = range(6)
ENDING_NAMES = ("playing", "won", "no_moves", "stalled", "step_limit", "gave_up")

HOME_REWARD = 0.5
TURN_REWARD = 0.5
WIN_REWARD = 1.0

SETUP = np.dtype(
    [
        ("rules", RULES),
        ("observation", OBSERVATION_PLAN),
        ("useful", np.bool_),
        ("direct", np.bool_),
        ("rewards_progress", np.bool_),
        ("actions", ACTION_TABLE),
    ],
    align=True,
)
Setup: TypeAlias = Any
Mask: TypeAlias = NDArray[np.int8]


@kernel
def ending_of(position: Position, rules: RulesRecord, moves_left: int) -> int:
    if moves_left == 0:
        return WON if is_won(position, rules) else NO_MOVES
    return STALLED if position.idle_redeals >= MAX_IDLE_REDEALS else PLAYING


@kernel
def advance(position: Position, setup: Setup, action: int) -> tuple[float, bool]:
    """Play an action if it is legal. Return its reward and whether it was illegal."""
    rules = setup.rules
    move = move_of(position, rules, setup.actions, action)
    if move == NO_MOVE:
        return 0.0, True
    home, face_down = cards_home(position), position.face_down_total
    play(position, rules, move)
    reward = WIN_REWARD if is_won(position, rules) else 0.0
    if setup.rewards_progress:
        reward += HOME_REWARD * (cards_home(position) - home) / rules.cards
        reward += TURN_REWARD * (face_down - position.face_down_total) / rules.dealt_face_down
    return reward, False


@kernel
def observe_and_mask(position: Position, setup: Setup, observation: Floats, mask: Mask) -> int:
    """Write the observation, mark the moves in a zeroed mask, and return the ending."""
    moves = new_move_list()
    list_moves(position, setup.rules, setup.useful, setup.direct, moves)
    for index in short_range(moves.count):
        mask[action_of(position, setup.actions, moves.items[index])] = 1
    observe(position, setup.rules, setup.observation, observation)
    return ending_of(position, setup.rules, moves.count)
