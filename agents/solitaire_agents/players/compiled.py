"""Agents whose choice is a kernel."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.agent import Agent, Chooser
from solitaire_agents.players.games import decide, play_game, score_game_moves
from solitaire_env import Game, Move, Rules
from solitaire_env.engine import (
    ENDING_NAMES,
    GAVE_UP,
    MAX_IDLE_REDEALS,
    MAX_MOVES,
    NO_MOVES,
    POSITION,
    STALLED,
    STEP_LIMIT,
    WON,
    PackedMove,
    Records,
)
from solitaire_env.game import packed_moves, positions_of, unpack_move


class CompiledAgent(Agent):
    """An agent whose choice is a kernel, given by the type of its record."""

    def __init__(self, name: str, rules: Rules, moves: str, stock: str, players: Records, seed: int) -> None:
        super().__init__(name, rules, moves, stock)
        self._players, self._seed = players, np.uint64(seed)

    def _decide(self, game: Game) -> PackedMove:
        return decide(self._players, self._setups, positions_of(game), self._seed)

    def _warm_up(self) -> None:
        """Load the compiled code, so that no game is timed with it."""
        play_game(self._players, self._setups, positions_of(Game(self.rules)), self._seed, np.empty(0, np.int64))

    def _play_out(self, game: Game) -> "Playout":
        self._check(game)
        played = np.empty(game.rules.step_limit, np.int64)
        ending, count = play_game(self._players, self._setups, positions_of(game), self._seed, played)
        return Playout(ENDING_NAMES[ending], list(map(unpack_move, played[:count].tolist())))

    def _rate(self, game: Game) -> dict[PackedMove, float]:
        moves, scores = np.empty(MAX_MOVES, np.int64), np.empty(MAX_MOVES, np.float32)
        count = score_game_moves(self._players, self._setups, positions_of(game), moves, scores)
        return dict(zip(moves[:count].tolist(), scores[:count].tolist(), strict=True))


class Playout(NamedTuple):
    ending: str
    moves: list[Move]


def play_out(agent: Chooser, game: Game) -> Playout:
    """Let the agent play the game, in place, until the env would end the episode."""
    return agent._play_out(game) if isinstance(agent, CompiledAgent) else play_by_choosing(agent, game)


def play_by_choosing(agent: Chooser, game: Game) -> Playout:
    mask = agent._env_moves if isinstance(agent, Agent) else "all"
    moves: list[Move] = []
    while (end := _ending(game, mask, len(moves))) is None:
        move = agent.choose(game.copy())
        if move is None:
            return Playout(ENDING_NAMES[GAVE_UP], moves)
        game.play(move)
        moves.append(Move.parse(str(move)))
    return Playout(ENDING_NAMES[end], moves)


def _ending(game: Game, mask: str, moves: int) -> int | None:
    if not packed_moves(game, mask):
        return WON if game.won else NO_MOVES
    if game.idle_redeals >= MAX_IDLE_REDEALS:
        return STALLED
    return STEP_LIMIT if moves >= game.rules.step_limit else None


def play_many(agent: CompiledAgent, games: Sequence[Game]) -> tuple[NDArray[np.bool_], int]:
    """Play copies of the games, keeping no moves. Return which were won, and the cards left face down in all."""
    positions, played = (
        np.frombuffer(bytearray().join(positions_of(game).tobytes() for game in games), POSITION),
        np.empty(agent.rules.step_limit, np.int64),
    )
    endings = [
        play_game(agent._players, agent._setups, one, agent._seed, played)[0] for one in positions[:, np.newaxis]
    ]
    return np.array(endings) == WON, int(positions["face_down_total"].sum())
