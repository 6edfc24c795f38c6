"""What every agent has in common."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.players.games import decide, play_game, score_game_moves
from solitaire_env import Game, Move, Rules
from solitaire_env._checks import brief
from solitaire_env._notation import plain_moves, unpack_move
from solitaire_env._setup import make_setup
from solitaire_env.engine.episode import ENDING_NAMES, GAVE_UP, NO_MOVES, STALLED, STEP_LIMIT, WON
from solitaire_env.engine.moves import NO_MOVE, PackedMove
from solitaire_env.engine.observe import MAX_IDLE_REDEALS
from solitaire_env.engine.records import MAX_MOVES, POSITION, Records


class Chooser(Protocol):
    def choose(self, game: Game) -> Move | str | None: ...


class Agent(ABC):
    """A player for one variant. Get one from `load`.

    Attributes:
        name: the name or path that it was loaded by.
        rules: the variant that it plays.
        sees_hidden_cards: true only for a policy trained with `observation="open"`.
    """

    sees_hidden_cards = False

    def __init__(self, name: str, rules: Rules, moves: str, stock: str) -> None:
        self.name, self.rules = name, rules
        self._options = {"moves": moves, "stock": stock}
        self._env_moves = moves  # the narrowest mask under which an env lets it finish its games
        self._setups = make_setup(rules, moves, stock=stock)
        self._plan: dict[Hashable, Move] = {}

    def choose(self, game: Game) -> Move | None:
        """The move to make, or None to give up. The game is not changed."""
        self._check(game)
        if self._plan and (planned := self._plan.get(game._view())):
            return planned
        moves = self._next_moves(game)
        if len(moves) > 1:  # such as the draws towards a stock card: it keeps to its choice while it makes them
            self._plan, ahead = {}, game.copy()
            for move in moves:
                self._plan[ahead._view()] = move
                ahead.play(move)
        return moves[0] if moves else None

    def _next_moves(self, game: Game) -> list[Move]:
        packed = self._decide(game)
        return [] if packed == NO_MOVE else plain_moves(packed)

    @abstractmethod
    def _decide(self, game: Game) -> PackedMove: ...

    @abstractmethod
    def _rate(self, game: Game) -> dict[PackedMove, float]:
        """The moves that the agent considers, with their scores. Only differences between scores have meaning."""

    def _check(self, game: Game) -> None:
        if not isinstance(game, Game):
            raise ValueError(f"An agent chooses from a Game, such as env.unwrapped.game, not {brief(game)}")
        if game.rules != self.rules:
            raise ValueError(f"This agent plays {self.rules.name}. Load one for {game.rules.name}.")

    def __repr__(self) -> str:
        return f"<Agent {self.name} for {self.rules.name}{', sees hidden cards' * self.sees_hidden_cards}>"


class CompiledAgent(Agent):
    """An agent whose choice is a kernel, given by the type of its record."""

    def __init__(self, name: str, rules: Rules, moves: str, stock: str, players: Records, seed: int) -> None:
        super().__init__(name, rules, moves, stock)
        self._players, self._seed = players, np.uint64(seed)

    def _decide(self, game: Game) -> PackedMove:
        return decide(self._players, self._setups, game._positions, self._seed)

    def _warm_up(self) -> None:
        """Load the compiled code, so that no game is timed with it."""
        play_game(self._players, self._setups, Game(self.rules)._positions, self._seed, np.empty(0, np.int64))

    def _play_out(self, game: Game) -> "Playout":
        self._check(game)
        played = np.empty(game.rules.step_limit, np.int64)
        ending, count = play_game(self._players, self._setups, game._positions, self._seed, played)
        return Playout(ENDING_NAMES[ending], list(map(unpack_move, played[:count].tolist())))

    def _rate(self, game: Game) -> dict[PackedMove, float]:
        moves, scores = np.empty(MAX_MOVES, np.int64), np.empty(MAX_MOVES, np.float32)
        count = score_game_moves(self._players, self._setups, game._positions, moves, scores)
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
    if not game._packed_moves(mask):
        return WON if game.won else NO_MOVES
    if game.idle_redeals >= MAX_IDLE_REDEALS:
        return STALLED
    return STEP_LIMIT if moves >= game.rules.step_limit else None


def play_many(agent: CompiledAgent, games: Sequence[Game]) -> tuple[NDArray[np.bool_], int]:
    """Play copies of the games, keeping no moves. Return which were won, and the cards left face down in all."""
    positions, played = (
        np.frombuffer(bytearray().join(game._positions.tobytes() for game in games), POSITION),
        np.empty(agent.rules.step_limit, np.int64),
    )
    endings = [
        play_game(agent._players, agent._setups, one, agent._seed, played)[0] for one in positions[:, np.newaxis]
    ]
    return np.array(endings) == WON, int(positions["face_down_total"].sum())
