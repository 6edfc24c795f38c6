"""The choices that a position offered, and what an agent or a review thinks of them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from solitaire_agents import Agent
from solitaire_agents.players import considered_moves, picks_from_stock
from solitaire_agents.solver import UNKNOWN
from solitaire_env import Game, Move
from solitaire_env.game import plain_moves
from solitaire_training.coach.lines import DRAW, opening, unseen_in_stock
from solitaire_training.coach.reviews import Review

_STOCK_SAMPLES = 6
_MOST_OPTIONS = 6  # besides the one played


@dataclass
class Option:
    moves: list[Move]  # any draws that lead to a stock card, then the move
    score: float | None = None  # None if the agent would never make it, or the review did not weigh it
    played: bool = False
    verdict: str = UNKNOWN


@dataclass
class Decision:
    start: int  # moves made before it
    options: list[Option]  # the first choice comes first
    looking: bool = False  # the agent would first draw to see the whole stock, so the scores are means over samples
    unlisted: list[Option] = field(default_factory=list)  # those that the agent ranks lower

    @property
    def end(self) -> int:
        """Moves made after it. The last position's decision is never made."""
        return self.start + sum(len(option.moves) for option in self.options if option.played)


def reviewed_decision(review: Review, start: int) -> Decision:
    """The options that a review weighed after `start` moves. Their scores are its chances."""
    lines = review.moves[start].options if start < len(review.moves) else review.last_options
    options = []
    for line in lines:
        moves = line.moves[:1] if line.played else list(opening(line.moves))
        options.append(Option(moves, line.chance, line.played))
    return Decision(start, options)


def agents_decision(agent: Agent, game: Game, start: int, moves: Sequence[Move]) -> Decision:
    """The options in `game`, which is the position after `start` of the `moves`."""
    looking = picks_from_stock(agent) and unseen_in_stock(game) > 0
    scores = _scores_before_looking(agent, game) if looking else _scores(agent, game)
    ranked = [Option(list(line), score) for line, score in sorted(scores.items(), key=lambda item: -item[1])]
    if start < len(moves):
        _mark_played(ranked, moves[start:])
    listed = ranked[:_MOST_OPTIONS] + [option for option in ranked[_MOST_OPTIONS:] if option.played]
    unlisted = [option for option in ranked[_MOST_OPTIONS:] if not option.played]
    return Decision(start, listed, looking, unlisted)


def _mark_played(options: list[Option], rest_of_game: Sequence[Move]) -> None:
    """Mark the option that the game followed, or add one for its move."""
    for option in options:
        if option.moves == list(rest_of_game[: len(option.moves)]):
            option.played = True
            return
    move = rest_of_game[0]
    # A draw that leads to no play is worth as much as the best card that it still leads to.
    onward = [option.score for option in options if move == DRAW and option.moves[0] == DRAW]
    options.append(Option([move], onward[0] if onward else None, played=True))


def _scores(agent: Agent, game: Game) -> dict[tuple[Move, ...], float]:
    if picks_from_stock(agent):  # in its first pass it would turn the waste over before it counts any draws
        layout = game.layout()
        game = Game.from_layout(game.rules, layout | {"redeals": max(layout.get("redeals", 0), 1)})
    return {tuple(plain_moves(packed)): score for packed, score in considered_moves(agent, game).items()}


def _scores_before_looking(agent: Agent, game: Game) -> dict[tuple[Move, ...], float]:
    """A draw is worth the best move that the stock, once seen, allows."""
    samples: defaultdict[tuple[Move, ...], list[float]] = defaultdict(list)
    for seed in range(_STOCK_SAMPLES):
        scores = _scores(agent, game.resample(seed))
        if scores:
            samples[DRAW,].append(max(scores.values()))
        for line, score in scores.items():
            if line[0] != DRAW:
                samples[line].append(score)
    means = {line: fmean(each) for line, each in samples.items()}
    if means:
        means[DRAW,] = max(means.values())
    return means
