"""Rank a position's moves by how often a guide agent goes on to win, over reshuffles of the unseen cards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from solitaire_agents.loading import strongest_guide
from solitaire_agents.players import CompiledAgent, considered_moves

count_wins = 0
from solitaire_env import Game, Move
from solitaire_env.engine import PackedMove
from solitaire_env.game import (
    PLACES,
    View,
    packed_moves,
    plain_moves,
    positions_of,
    seed_word,
    unpack_move,
    view_of,
    whole_number,
)
from solitaire_training.evaluation.statistics import Estimate, wilson
from solitaire_training.parallel.progress import progress_bar

_RESHUFFLES_IN_A_SLICE = 10  # compiled code does not hear Ctrl-C
_MOST_RESHUFFLES = 10**7


class Hint(NamedTuple):
    moves: list[Move]  # any draws that come first, then the move
    chance: Estimate


@dataclass(frozen=True)
class Advice:
    """`hints` runs from the best. `reshuffles` is 0 where every card is known."""

    hints: list[Hint]
    reshuffles: int
    guide: str
    notes: list[str]

    def chance_of(self, hint: Hint) -> str:
        return str(hint.chance) if self.reshuffles else "wins" if hint.chance.value else "loses"

    @property
    def meaning(self) -> str:
        if not self.reshuffles:
            return f"Every card is known. This is how the {self.guide} agent fares playing on; better play may win."
        return (
            f"The chance is that of the {self.guide} agent playing on, over {self.reshuffles:,} reshuffles "
            "of the unseen cards."
        )

    def __str__(self) -> str:
        if not self.hints:
            return "\n".join(self.notes)
        rows = [("move", "chance of winning [95%]" if self.reshuffles else "outcome")]
        rows += [(describe(hint.moves), self.chance_of(hint)) for hint in self.hints]
        width = max(len(move) for move, _ in rows)
        return "\n".join([*(f"{move:<{width}}  {chance}" for move, chance in rows), "", self.meaning, *self.notes])


def describe(moves: Sequence[Move]) -> str:
    """Some draws and then a move, such as "draw x3, 7H:w-t2"."""
    draws = len(moves) - 1
    return ("" if draws == 0 else "draw, " if draws == 1 else f"draw x{draws}, ") + str(moves[-1])


def advise(game: Game, reshuffles: int = 1000, seed: int = 0, moves: str = "all", progress: bool = False) -> Advice:
    """It depends only on what has been seen. Every move is tried in the same reshuffles."""
    reshuffles, seed = whole_number("reshuffles", reshuffles, 1, _MOST_RESHUFFLES), seed_word(seed)
    view, guide = view_of(game), strongest_guide(game.rules)
    offered, useful = choices(game, moves), choices(game, "useful")
    tried = [move for move in offered if move in useful or not changes_nothing_new(view, unpack_move(move))]
    if not tried:
        return Advice([], 0, guide.name, ["The game is won." if game.won else "No card can move: the game is lost."])
    certain = game.face_down_cards + view.stock.count(None) <= 1
    samples, packed, wins = 1 if certain else reshuffles, np.array(tried, np.int64), np.zeros(len(tried), np.int64)
    with progress_bar(progress) as bar:
        for done in bar.track(range(0, samples, _RESHUFFLES_IN_A_SLICE), description="reshuffling"):
            slice_seed, size = np.uint64(seed_word(seed << 64 | done)), min(_RESHUFFLES_IN_A_SLICE, samples - done)
            count_wins(guide.players, guide.setups, positions_of(game), packed, slice_seed, size, wins)
    won, scores = dict(zip(tried, wins.tolist(), strict=True)), _guide_scores(guide, game)
    tried.sort(key=lambda move: (won[move], move in useful, scores.get(move, 0.0)), reverse=True)
    hints = [Hint(plain_moves(move), wilson(won[move], samples)) for move in tried]
    return Advice(hints, 0 if certain else samples, guide.name, _notes(game, len(offered) > len(tried)))


def choices(game: Game, moves: str) -> list[PackedMove]:
    """Where the stock is known and free to turn, a draw is no choice in itself: the cards that it reaches are."""
    return packed_moves(game, moves, "direct" if _stock_is_open(game) else "draw")


def changes_nothing_new(view: View, move: Move) -> bool:
    """Whether the move is to an empty column after the first, or only shifts a whole column sideways."""
    gaps = [f"t{index}" for index, run in enumerate(view.face_up, 1) if not run]
    if move.target not in gaps or move.source is None:
        return False
    column = PLACES[move.source]
    whole = column < len(view.face_up) and not view.face_down[column] and view.face_up[column][0] == move.card
    return whole or move.target != gaps[0]


def _stock_is_open(game: Game) -> bool:
    return game.rules.passes is None and None not in view_of(game).stock


def _guide_scores(guide: CompiledAgent, game: Game) -> dict[PackedMove, float]:
    """To break ties. A guide that picks straight from the stock would rate unseen cards, so it is not asked then."""
    return {} if game.rules.passes is None and not _stock_is_open(game) else considered_moves(guide, game)


def _notes(game: Game, left_out: bool) -> list[str]:
    view, notes = view_of(game), []
    if _stock_is_open(game) and (view.stock or view.waste):
        notes.append("The stock is known, so in place of a plain draw the list has each card that draws can reach.")
    elif game.rules.passes is None and view.stock:
        notes.append("Looking costs nothing here: after each move the agent first turns through the whole stock.")
    if left_out:
        notes.append("Left out: moves to a second empty column, and of a whole column to an empty one.")
    return notes
