"""What every agent has in common."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import Protocol

from solitaire_env import Game, InputError, Move, Rules
from solitaire_env.engine import NO_MOVE, PackedMove
from solitaire_env.game import brief, make_setup, plain_moves, view_of

__all__ = ["Agent", "Chooser", "labelled"]


def labelled(name: str, sees_hidden_cards: bool) -> str:
    """An agent's name as every table, plot and record gives it."""
    return f"{name} (sees hidden cards)" if sees_hidden_cards else name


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
        if self._plan and (planned := self._plan.get(view_of(game))):
            return planned
        moves = self._next_moves(game)
        if len(moves) > 1:  # such as the draws towards a stock card: it keeps to its choice while it makes them
            self._plan, ahead = {}, game.copy()
            for move in moves:
                self._plan[view_of(ahead)] = move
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
            raise InputError(f"An agent chooses from a Game, such as env.unwrapped.game, not {brief(game)}")
        if game.rules != self.rules:
            raise InputError(f"This agent plays {self.rules.name}. Load one for {game.rules.name}.")

    def __repr__(self) -> str:
        return f"<Agent {self.name} for {self.rules.name}{', sees hidden cards' * self.sees_hidden_cards}>"
