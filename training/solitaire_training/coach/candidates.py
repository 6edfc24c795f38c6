"""Find the lines that are worth weighing for a hint."""

from collections.abc import Hashable, Iterator

from solitaire_env import Move
from solitaire_env.game import plain_moves
from solitaire_training.coach.information_sets import InformationSet
from solitaire_training.coach.judges import Candidate, Judge
from solitaire_training.coach.lines import after, choices, complexity
from solitaire_training.coach.reasons import effects_of
from solitaire_training.coach.weighing import playable

_OTHER_LINES = 3
_GAMES_THAT_SUGGEST = 3  # of those that differ in forgotten cards
_COST_OF_A_MOVE = 0.003  # off a rough chance, so that noise does not put a longer line before a shorter


def suggested_lines(judge: Judge, position: InformationSet) -> list[Candidate]:
    """One line for each idea: the agent's own, and then the others by their rough chances."""
    by_end: dict[int, Candidate] = {}
    for line in _all_lines(judge, position):
        if line.moves:
            end = after(position.game, line.moves).key()
            if end not in by_end or complexity(line.moves) < complexity(by_end[end].moves):
                by_end[end] = line
    lines = list(by_end.values())
    lines[1:] = sorted(lines[1:], key=lambda line: -_promise(judge, position, line))

    by_idea: dict[Hashable, Candidate] = {}
    for line in lines:
        by_idea.setdefault(effects_of(position, line.moves).idea, line)
    return list(by_idea.values())


def line_starting_with(judge: Judge, position: InformationSet, move: Move) -> Candidate:
    return playable(position, judge.best_line(position.game, [move]), fixed=1)


def _all_lines(judge: Judge, position: InformationSet) -> Iterator[Candidate]:
    """The agent's own line, its closest rivals, and its line after each useful move."""
    for game in position.games[:_GAMES_THAT_SUGGEST]:
        yield playable(position, judge.best_line(game))
        for line in judge.other_lines(game, _OTHER_LINES):
            yield playable(position, line)
        for first in choices(game, "useful") or choices(game, "all"):
            yield playable(position, judge.best_line(game, plain_moves(first)))


def _promise(judge: Judge, position: InformationSet, line: Candidate) -> float:
    chance = judge.rough_chance(position.game, line.moves) if line.outcome is None else line.outcome
    cards_moved = sum(move.card is not None for move in line.moves)
    return chance if line.outcome == 1 else chance - _COST_OF_A_MOVE * cards_moved
