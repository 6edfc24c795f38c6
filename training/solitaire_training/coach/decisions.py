"""The choices that a position offered, and what an agent thinks of them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from solitaire_agents import Agent
from solitaire_agents.players import considered_moves, picks_from_stock
from solitaire_agents.solver import UNKNOWN
from solitaire_env import Game, Move
from solitaire_env.game import plain_moves
from solitaire_training.coach.lines import DRAW, unseen_in_stock

_STOCK_SAMPLES = 6
_MOST_OPTIONS = 6  # besides the one played


@dataclass
class Option:
    moves: list[Move]  # any draws that lead to a stock card, then the move
    score: float | None = None  # None if the agent would never make it
    played: bool = False
    verdict: str = UNKNOWN


@dataclass
class Decision:
    start: int  # moves made before it
    options: list[Option]  # the agent's favourite first
    looking: bool  # the agent would first draw to see the whole stock, so the scores are means over samples of it

    @property
    def end(self) -> int:
        """Moves made after it. The last position's decision is never made."""
        return self.start + sum(len(option.moves) for option in self.options if option.played)


def decision_at(game: Game, start: int, moves: Sequence[Move], agent: Agent) -> Decision:
    """The options in `game`, which is the position after `start` of the `moves`."""
    looking = picks_from_stock(agent) and unseen_in_stock(game) > 0
    scores = _scores_before_looking(agent, game) if looking else _scores(agent, game)
    options = [Option(list(line), score) for line, score in sorted(scores.items(), key=lambda item: -item[1])]
    if start < len(moves):
        matches = (option for option in options if option.moves == list(moves[start : start + len(option.moves)]))
        if (played := next(matches, None)) is None:
            # A draw that leads to no play is worth as much as the best card that it still leads to.
            onward = [score for line, score in scores.items() if line[0] == DRAW == moves[start]]
            options.append(played := Option([moves[start]], max(onward, default=None)))
        played.played = True
    return Decision(start, [each for rank, each in enumerate(options) if rank < _MOST_OPTIONS or each.played], looking)


def _scores(agent: Agent, game: Game) -> dict[tuple[Move, ...], float]:
    if picks_from_stock(agent):  # in its first pass it would turn the waste over before it counts any draws
        layout = game.layout()
        game = Game.from_layout(game.rules, layout | {"redeals": max(layout.get("redeals", 0), 1)})
    return {tuple(plain_moves(packed)): score for packed, score in considered_moves(agent, game).items()}


def _scores_before_looking(agent: Agent, game: Game) -> dict[tuple[Move, ...], float]:
    """A draw is worth the best move that the stock, once seen, allows."""
    scores: defaultdict[tuple[Move, ...], list[float]] = defaultdict(list)
    for seed in range(_STOCK_SAMPLES):
        sample = _scores(agent, game.resample(seed))
        scores[DRAW,] += [max(sample.values())] if sample else []
        for line, score in sample.items():
            if line[0] != DRAW:
                scores[line].append(score)
    means = {line: fmean(each) for line, each in scores.items() if each}
    return means | ({(DRAW,): max(means.values())} if means else {})
