"""The one analysis of a position, which hints, grades and reviews all read.

A first look at the candidate lines picks the best. Every figure then comes from a second look, in other reshuffles,
since the line that came out on top was partly lucky. Reshuffles depend only on the seed and on the unseen cards, so a
line has one figure, whoever asks and in whatever order.
"""

import bisect
import functools
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from solitaire_agents import AGENTS
from solitaire_agents.loading import split_options
from solitaire_env import Game, InputError, Move, Rules
from solitaire_env.game import brief, plain_moves, seed_word, whole_number
from solitaire_training.coach.information_sets import InformationSet
from solitaire_training.coach.judges import LOST, AgentOrName, Candidate, Chances, OnProgress, judge_for, way_on
from solitaire_training.coach.lines import (
    DRAW,
    after,
    check_stops_at_an_unseen_card,
    choices,
    complexity,
    is_free_look,
    is_looking_free,
    read_moves,
    redrawn,
    start_of_pass,
    unseen_count,
    without_detours,
)
from solitaire_training.coach.reasons import NOTHING, aim_of, contrast, effects_of, kind_of_mistake
from solitaire_training.evaluation.statistics import Estimate, mean_chance, mean_difference

Value = TypeVar("Value")

MOST_CANDIDATES = 6
_USUAL_RESHUFFLES = 96
_MOST_RESHUFFLES = 10**7
_SECOND_LOOK = 0  # the heats of the first look are numbered from 1
_LINES_IN_EACH_HEAT = (MOST_CANDIDATES, 3, 2, 2)
_HEATS_IN_A_SECOND_LOOK = 6  # for their number of reshuffles
_FEWEST_IN_A_HEAT = 4
_OTHER_LINES = 3
_GAMES_THAT_SUGGEST = 3  # of those that differ in forgotten cards
_COST_OF_A_MOVE = 0.003  # off a rough chance, so that noise does not put a longer line before a shorter
_MOST_REMEMBERED = 30_000  # about 30 MB

_CERTAIN_TIE = 0.0025  # lines this close always tie
_POSSIBLE_TIE = 0.01  # and these do if the interval of their difference holds zero
_MOST_LOSS_OF_THE_BEST = 0.005
_LEAST_MISTAKE = 0.02
_LEAST_BLUNDER = 0.1


class SampledLine(NamedTuple):
    """A line with its independent samples, which pair up with those of the other lines. A proved one has just one."""

    moves: list[Move]
    samples: Chances
    is_proved: bool = False

    @property
    def mean(self) -> float:
        return float(self.samples.mean())

    @property
    def chance(self) -> Estimate:
        return Estimate(self.mean, self.mean, self.mean) if self.is_proved else mean_chance(self.samples)

    def pooled_with(self, earlier: "SampledLine | None") -> "SampledLine":
        if earlier is None or self.is_proved:
            return self
        return self._replace(samples=np.concatenate([earlier.samples, self.samples]))

    def lead_over(self, other: "SampledLine") -> Estimate:
        return mean_difference(self.samples - other.samples)

    def ties_with(self, lower: "SampledLine") -> bool:
        if self.is_proved != lower.is_proved:
            return False
        lead = self.lead_over(lower)
        return lead.value <= _CERTAIN_TIE or (lead.value <= _POSSIBLE_TIE and lead.low <= 0)


class Grade(NamedTuple):
    """What `grade` found.

    Attributes:
        label: "best", "good" (no clear loss of two points), "mistake", or "blunder" (ten points or more).
        loss: the chance that the choice gave up, whichever card then turns.
        before: the chance of winning with the best line.
        after: the chance that the choice leaves, before any card turns.
        best: the best line from the position before the choice, which is the first hint.
        kind: for a mistake or a blunder, its kind in words, and otherwise None.
        reason: for those, why the best line is better.
    """

    label: str
    loss: Estimate
    before: float
    after: float
    best: list[Move]
    kind: str | None = None
    reason: str | None = None


class Analyst:
    """A judge, its reshuffles, and what it has worked out. For a built-in agent's name, that outlasts the call."""

    def __init__(
        self, agent: AgentOrName, rules: Rules, seed: int, reshuffles: int | None, on_progress: OnProgress
    ) -> None:
        if reshuffles is None:
            reshuffles = _USUAL_RESHUFFLES
        self.reshuffles = whole_number("reshuffles", reshuffles, 1, _MOST_RESHUFFLES)
        self.seed = seed_word(seed)
        self.judge = judge_for(agent, rules, on_progress)
        # A user's agent, or a file, may have changed by the next call.
        is_built_in = isinstance(agent, str) and split_options(agent)[0] in AGENTS
        self._memory = _lasting_memory(str(agent), rules, self.seed, self.reshuffles) if is_built_in else {}
        self.judge.report_progress()

    def analyse(self, game: Game, forgotten: Collection[int] = ()) -> "Analysis":
        return Analysis(self, InformationSet.of(game, forgotten, self.seed))

    def recall(self, key: Hashable, work_out: Callable[[], Value]) -> Value:
        value = self._memory.get(key)
        if value is None:
            value = work_out()
            if len(self._memory) >= _MOST_REMEMBERED:
                self._memory.clear()
            self._memory[key] = value
        return cast("Value", value)


@functools.lru_cache(maxsize=4)
def _lasting_memory(agent: str, rules: Rules, seed: int, reshuffles: int) -> dict[Hashable, Any]:
    return {}


class Analysis:
    """One position's lines and their figures. Each is worked out when it is first asked for."""

    def __init__(self, analyst: Analyst, position: InformationSet) -> None:
        self.position = position
        self._analyst = analyst
        self._judge = analyst.judge
        self._game = position.game
        # Free draws change nothing, so all through a round of them the lines are those of its start.
        start = None if position.has_forgotten_cards else start_of_pass(position.game)
        is_later = start is not None and start.key() != position.game.key()
        self._origin = Analysis(analyst, InformationSet([start])) if start and is_later else None

    @property
    def candidates(self) -> list[Candidate]:
        """One line for each idea: the agent's own, and then the others by their rough chances."""
        if self._origin:
            return self._adopted(self._origin, self._origin.candidates)
        return self._analyst.recall(("candidates", self.position.key), self._find_candidates)

    @property
    def ranking(self) -> list[Candidate]:
        """The lines of the first look, the best first. Where the best needs no look, it is the only one."""
        if self._origin:
            return self._adopted(self._origin, self._origin.ranking)
        return self._analyst.recall(("ranking", self.position.key), self._rank)

    @functools.cached_property
    def best(self) -> SampledLine:
        """The first hint. It has no moves if the game is won, or no card can move."""
        return self._sample(self.ranking[0])

    def weigh(self, moves: Sequence[Move]) -> SampledLine:
        """The best line that starts with these moves. If it ties with the first hint or beats it, it has its figure."""
        best = self.best
        if _starts_with(best.moves, moves):
            return best
        line = self._continued(list(moves))
        if line.mean < best.mean and not best.ties_with(line):
            listed = [self._sample(each) for each in self.candidates if _starts_with(each.moves, moves)]
            line = max([*listed, line], key=lambda each: each.mean)
        return best._replace(moves=line.moves) if line.mean > best.mean or best.ties_with(line) else line

    def grade(self, moves: Sequence[Move]) -> Grade:
        best = self.best
        line = self.weigh(moves)
        loss = best.lead_over(line)
        label = "best" if loss.value <= _MOST_LOSS_OF_THE_BEST else "good"
        graded = Grade(label, loss, best.mean, line.mean, list(best.moves))
        if not _is_mistake(loss):
            return graded
        label = "blunder" if loss.value >= _LEAST_BLUNDER else "mistake"
        return graded._replace(label=label, kind=self._kind_of_mistake(moves), reason=self._why_better(moves, line))

    def _kind_of_mistake(self, moves: Sequence[Move]) -> str:
        """That of the move by which the line has gone wrong."""

        def has_gone_wrong(count: int) -> bool:
            return _is_mistake(self.best.lead_over(self.weigh(moves[:count])))

        sound = bisect.bisect_left(range(1, len(moves)), True, key=has_gone_wrong)
        there = self._after(moves[:sound])
        return kind_of_mistake(there.position.game, moves[sound], there.best.moves)

    def _why_better(self, moves: Sequence[Move], line: SampledLine) -> str:
        best = self.best
        aim = aim_of(self.position, best.moves)
        if is_free_look(self._game, best.moves) or (best.is_proved and line.is_proved):
            return aim
        choice = "the draw" if moves[-1] == DRAW else moves[-1]
        why = contrast(self.position, best.moves, line.moves, f"Unlike the best line after {choice}, it")
        return f"{aim} {why}"

    def _after(self, moves: Sequence[Move]) -> "Analysis":
        return Analysis(self._analyst, self.position.after(moves))

    def _continued(self, moves: list[Move]) -> SampledLine:
        """Moves that show no card are worth what the first hint after them is."""
        if self.position.shows_a_card(moves):
            return self._sample(Candidate(moves))
        onward = self._after(moves).best
        return onward._replace(moves=moves + onward.moves)

    def _adopted(self, other: "Analysis", lines: Sequence[Candidate]) -> list[Candidate]:
        return [line._replace(moves=redrawn(line.moves, other.position.game, self._game)) for line in lines]

    # The looks

    def _sample(self, line: Candidate, look: int = _SECOND_LOOK) -> SampledLine:
        """Lines that end alike share their samples, even if they start from different positions."""
        if line.outcome is not None:
            return SampledLine(line.moves, np.array([line.outcome]), is_proved=True)
        position = self._origin.position if self._origin else self.position
        moves = redrawn(line.moves, self._game, position.game) if self._origin else line.moves
        key = look, position.unseen_places, position.after(moves).key
        return SampledLine(line.moves, self._analyst.recall(key, lambda: self._try_out(position.games, moves, look)))

    def _try_out(self, games: Sequence[Game], moves: Sequence[Move], look: int) -> Chances:
        count = self._analyst.reshuffles
        if look != _SECOND_LOOK:
            count = max(count // _HEATS_IN_A_SECOND_LOOK, _FEWEST_IN_A_HEAT)
        seed = [self._analyst.seed, unseen_count(self._game), look]
        if len(games) == 1:
            return self._judge.sample(games[0], moves, count, seed)
        # The reshuffles of one game share its forgotten cards, so only the games are independent samples.
        means = []
        for index, game in enumerate(games[:count]):
            share = len(range(index, count, len(games)))
            means.append(self._judge.sample(game, moves, share, [*seed, index]).mean())
        return np.array(means)

    def _rank(self) -> list[Candidate]:
        if self._game.won:
            return [Candidate([], 1.0)]
        if is_looking_free(self._game):  # every other line is still open after it
            return [Candidate([DRAW])]
        if self._is_as_good_as_won(self._own_line):
            return [self._own_line]
        lines = self.candidates[:MOST_CANDIDATES]
        if not lines:
            return [Candidate([], 0.0)]
        return self._race(lines)

    def _is_as_good_as_won(self, line: Candidate) -> bool:
        """No other line could then be better by much. A heat comes first, as it costs less."""
        looks = (self._sample(line, look) for look in (1, _SECOND_LOOK))
        return bool(line.moves) and all(look.mean >= 1 - _MOST_LOSS_OF_THE_BEST for look in looks)

    def _race(self, lines: list[Candidate]) -> list[Candidate]:
        """The first look: each heat drops the lines that are behind. Of those that then tie, the plainest wins."""
        tried: dict[int, SampledLine] = {}  # by the line's index, over all its heats
        order = list(range(len(lines)))
        running = tied = order[:]
        for heat, places in enumerate(_LINES_IN_EACH_HEAT, 1):
            running = running[:places]
            if len(running) == 1:
                tied = running
                break
            for index in running:
                tried[index] = self._sample(lines[index], heat).pooled_with(tried.get(index))
            running.sort(key=lambda index: (-tried[index].mean, not tried[index].is_proved))
            order = running + [index for index in order if index not in running]
            leader = tried[running[0]]
            leads = {index: leader.lead_over(tried[index]) for index in running}
            tied = [index for index in running if leader.ties_with(tried[index])]
            running = [index for index in running if index in tied or leads[index].low <= 0]
            if all(leads[index].high <= _MOST_LOSS_OF_THE_BEST for index in running):
                break
        winner = min(tied, key=lambda index: plainness(lines[index].moves))
        return [lines[winner], *(lines[index] for index in order if index != winner)]

    # The candidates

    @functools.cached_property
    def _own_line(self) -> Candidate:
        return self._tidied(self._cut(self._judge.best_line(self._game)))

    def _find_candidates(self) -> list[Candidate]:
        by_end: dict[int, Candidate] = {}
        for line in self._suggested_lines():
            end = after(self._game, line.moves).key()
            if end not in by_end or complexity(line.moves) < complexity(by_end[end].moves):
                by_end[end] = line
        lines = [line for line in map(self._tidied, by_end.values()) if line.moves]
        if len(lines) > 2:
            lines[1:] = sorted(lines[1:], key=self._promise, reverse=True)

        effects = [effects_of(self.position, line.moves) for line in lines]
        by_idea: dict[Hashable, Candidate] = {}
        for line, effect in zip(lines, effects, strict=True):
            by_idea.setdefault(effect.idea, line)
        leads_nowhere = not self.position.has_forgotten_cards and all(effect.aim == NOTHING for effect in effects)
        if leads_nowhere and way_on(self._game).verdict == LOST:
            return [line._replace(outcome=0.0) for line in by_idea.values()]
        return list(by_idea.values())

    def _suggested_lines(self) -> Iterator[Candidate]:
        """The agent's own line, its closest rivals, and its line after each useful move."""
        judge = self._judge
        for game in self.position.games[:_GAMES_THAT_SUGGEST]:
            lines = [self._own_line if game is self._game else judge.best_line(game)]
            lines += judge.other_lines(game, _OTHER_LINES)
            for first in choices(game, "useful") or choices(game, "all"):
                lines.append(judge.best_line(game, plain_moves(first)))
            yield from map(self._cut, lines)

    def _cut(self, line: Candidate) -> Candidate:
        """A player can follow a line only as far as a forgotten card."""
        if self.position.has_forgotten_cards:
            return Candidate(self.position.until_a_forgotten_card(line.moves))
        return line

    def _tidied(self, line: Candidate) -> Candidate:
        if self.position.has_forgotten_cards:
            return line
        return line._replace(moves=without_detours(self._game, line.moves))

    def _promise(self, line: Candidate) -> float:
        if line.outcome == 1:
            return 1.0
        chance = self._judge.rough_chance(self._game, line.moves) if line.outcome is None else line.outcome
        cards_moved = sum(move.card is not None for move in line.moves)
        return chance - _COST_OF_A_MOVE * cards_moved


def plainness(line: Sequence[Move]) -> tuple[Any, ...]:
    """A key that sorts the simplest line first. Sending an Ace or a Two home needs no thought, so it counts for one."""
    rest = [move for move in line if not (move.target == "up" and str(move.card)[0] in "A2")]
    return complexity(rest), -len(line)


def _starts_with(line: Sequence[Move], moves: Sequence[Move]) -> bool:
    return list(line[: len(moves)]) == list(moves)


def _is_mistake(loss: Estimate) -> bool:
    return loss.value >= _LEAST_MISTAKE and loss.low > 0


def check_is_game(caller: str, game: Any) -> None:
    if not isinstance(game, Game):
        raise InputError(f"{caller} needs a Game, such as Game('gilbert', 17) or record.end(), not {brief(game)}")


def grade(
    game: Game,
    moves: Move | str | Iterable[Move | str],
    agent: AgentOrName = "planner",
    *,
    reshuffles: int | None = None,
    seed: int = 0,
    on_progress: OnProgress = None,
) -> Grade:
    """Weigh a choice against the first hint. It uses no unseen card, not even the one that the choice turns.

    Args:
        game: the position before the choice. It is not changed.
        moves: one move, or several of which only the last may show a card. Those that show none are worth the best
            way on from there.
        agent, reshuffles, seed, on_progress: as for `advise`. With the same ones, the figures are those of its hints.
    """
    check_is_game("grade", game)
    played = read_moves(moves)
    if not played:
        raise InputError("Give at least one move to grade.")
    check_stops_at_an_unseen_card(game, played)
    return Analyst(agent, game.rules, seed, reshuffles, on_progress).analyse(game).grade(played)
