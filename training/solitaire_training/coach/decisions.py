"""The choices that a game offered, and what an agent thinks of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from solitaire_agents import Agent
from solitaire_agents.players import considered_moves, picks_from_stock
from solitaire_agents.solver import UNKNOWN
from solitaire_env import Game, Move
from solitaire_env.game import plain_moves, view_of

DRAW = Move()


@dataclass
class Option:
    moves: list[Move]  # any draws that lead to a stock card, then the move
    score: float | None = None  # None if the agent does not weigh it
    played: bool = False
    verdict: str = UNKNOWN


@dataclass
class Decision:
    start: int  # moves made before it
    options: list[Option]  # the agent's favourite first
    looking: bool  # the agent would draw to see the whole stock before it weighs anything

    @property
    def end(self) -> int:
        """Moves made after it. The last position's decision is never made."""
        return self.start + sum(len(option.moves) for option in self.options if option.played)


def decision_at(game: Game, start: int, moves: Sequence[Move], agent: Agent) -> Decision:
    """The options in `game`, which is the position after `start` of the `moves`."""
    # An agent that picks stock cards directly would name unseen ones if it were asked now.
    looking = picks_from_stock(agent) and None in view_of(game).stock
    if looking:
        options = [Option([move]) for move in game.useful_moves()]
    else:
        rated = sorted(considered_moves(agent, game).items(), key=lambda item: -item[1])
        options = [Option(plain_moves(packed), score) for packed, score in rated]
    if start < len(moves):
        matches = (option for option in options if option.moves == list(moves[start : start + len(option.moves)]))
        if (played := next(matches, None)) is None:
            options.append(played := Option([moves[start]]))
        played.played = True
    return Decision(start, options, looking)
