"""Spare the learner the steps that have no choice in them."""

from typing import Any

from solitaire_env.engine import (
    PLAYING,
    Outputs,
    Position,
    Records,
    Setup,
    action_of,
    advance,
    ending_of,
    list_moves,
    new_move_list,
    observe_and_mask,
)
from solitaire_env.engine.lowlevel import entry, kernel
from solitaire_training.sb3.vec_env import SolitaireVecEnv


@kernel
def _play_while_forced(position: Position, setup: Setup) -> tuple[float, int]:
    """Return the reward and the number of moves. Once only runs are left, every useful move leads to the win."""
    moves, reward, played = new_move_list(), 0.0, 0
    while True:
        list_moves(position, setup.rules, setup.useful, setup.direct, moves)
        only_runs = position.face_down_total == 0 and position.talon_size == 0
        if ending_of(position, setup.rules, moves.count) != PLAYING or not (moves.count == 1 or only_runs):
            return reward, played
        reward += advance(position, setup, action_of(position, setup.actions, moves.items[0]))[0]
        played += 1


@entry
def _play_forced_moves(setups: Records, positions: Records, episodes: Records, out: Outputs) -> None:
    for row in range(len(positions)):
        # Under moves="all" a lone move may be half of a cycle, which would never end.
        if episodes[row].over or not setups[0].useful:
            continue
        reward, played = _play_while_forced(positions[row], setups[0])
        if played:
            out.masks[row] = 0
            out.endings[row] = observe_and_mask(positions[row], setups[0], out.observations[row], out.masks[row])
            out.rewards[row] += reward
            out.terminated[row] = out.endings[row] != PLAYING
            episodes[row].steps += played


class ChoicesOnlyVecEnv(SolitaireVecEnv):
    """Each step also makes the forced moves that follow, which in Gargantua are more than half of all."""

    def _step_batch(self, actions: Any) -> Outputs:
        out = super()._step_batch(actions)
        _play_forced_moves(self._batch.setups, self._batch.positions, self._batch.episodes, out)
        return out
