"""The best lines of play in a position, each with its chance and its reason."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from solitaire_env import Game, InputError, Move
from solitaire_env.formats import JsonFormat
from solitaire_env.game import brief, seed_word, whole_number
from solitaire_training.coach.candidates import line_starting_with, suggested_lines
from solitaire_training.coach.information_sets import FORGOTTEN_NOTE, InformationSet
from solitaire_training.coach.judges import LOST, AgentOrName, Candidate, Judge, OnProgress, judge_for, way_on
from solitaire_training.coach.lines import (
    after,
    complexity,
    counted,
    is_free_look,
    line_in_words,
    opening,
    read_moves,
    wrapped,
)
from solitaire_training.coach.reasons import NOTHING, aim_of, contrast, effects_of
from solitaire_training.coach.weighing import SampledLine, weigh
from solitaire_training.evaluation.statistics import Estimate

__all__ = ["Advice", "Hint", "advise"]

_FORMAT = JsonFormat("advice", 1)
_WORK = 400_000  # positions valued, in all: about a second
_DEPTH = 4
_MOST_HINTS = 6
_TRIAL_RESHUFFLES = 4
_FEWEST_USUAL_RESHUFFLES = 24
_MOST_USUAL_RESHUFFLES = 600
_MOST_RESHUFFLES = 10**7
_CERTAIN_TIE = 0.0025  # lines this close always tie
_POSSIBLE_TIE = 0.01  # and these do if the interval of their difference holds zero


class Hint(NamedTuple):
    """A line of play.

    Attributes:
        moves: up to the move that shows an unseen card. If none is left, up to the win.
        chance: of winning after them. Its interval has no width where the outcome is proved.
        reason: what the line is after, and how it compares with the next hint or the best, in plain words.
    """

    moves: list[Move]
    chance: Estimate
    reason: str

    @property
    def outcome(self) -> str:
        """The chance as text, or "wins" or "loses" where that is proved."""
        if self.chance.low < self.chance.high:
            return str(self.chance)
        return "wins" if self.chance.value else "loses"


@dataclass(frozen=True)
class Advice:
    """What `advise` found. Print it to read it.

    Attributes:
        hints: the best first, and of those that tie the simplest. There are none if the game is won, or no card can
            move.
        agent: whose advice it is.
        reshuffles: in which each line was tried. 0 if none was needed.
        notes: sentences on what the chances mean.
        lines: each hint's moves in words, such as "draw until KC shows, KC:w-t2".
    """

    hints: list[Hint]
    agent: str
    reshuffles: int
    notes: list[str]
    lines: list[str] = field(default_factory=list)

    def hint_for(self, move: Move | str) -> Hint:
        """The best of the hints that start with this move."""
        wanted = Move.parse(str(move))
        for hint in self.hints:
            if hint.moves[0] == wanted:
                return hint
        raise InputError(f"No hint starts with {wanted}. Ask for one: advise(game, include=['{wanted}'])")

    def cost_of(self, move: Move | str) -> float:
        """The chance that this move gives up, against the best hint."""
        chance = self.hint_for(move).chance.value
        return self.hints[0].chance.value - chance

    def as_json(self) -> dict[str, Any]:
        """What `solitaire hint --json` writes."""
        hints = [
            {"moves": list(map(str, hint.moves)), "chance": hint.chance._asdict(), "reason": hint.reason}
            for hint in self.hints
        ]
        return _FORMAT.stamped(vars(self) | {"hints": hints})

    def __str__(self) -> str:
        rows = []
        for number, (hint, line) in enumerate(zip(self.hints, self.lines, strict=False), 1):
            rows.append(wrapped(f"{number}. {hint.outcome}  {line}", "   "))
            rows.append(wrapped(f"   {hint.reason}", "   "))
        if rows:
            rows.append("")
        rows.append(wrapped(" ".join(self.notes)))
        return "\n".join(rows)


def advise(
    game: Game,
    agent: AgentOrName = "planner",
    *,
    reshuffles: int | None = None,
    seed: int = 0,
    forgotten: Collection[int] = (),
    include: Iterable[Move | str] = (),
    most: int = _MOST_HINTS,
    on_progress: OnProgress = None,
) -> Advice:
    """The best lines of play. They depend only on what has been seen, and all meet the same reshuffles.

    Args:
        game: any position. It is not changed.
        agent: a name or a path for `solitaire_agents.load`, or an `Agent`.
        reshuffles: of the unseen cards, for each line. The default is as many as take the planner about a second.
        seed: for the reshuffles.
        forgotten: the places of drawn cards that the player no longer knows. They count from 0 at the bottom of
            the waste, and on through the stock in the order of drawing.
        include: legal moves, such as "7S:t2-t5". The best line that starts with each is among the hints, however
            poor it is.
        most: the hints to keep, from 1 to 6, besides those. A reason speaks only of hints that are kept.
        on_progress: called often, with the share of the work that is done. Raise an exception in it to stop.
    """
    if not isinstance(game, Game):
        raise InputError(f"advise needs a Game, such as Game('gilbert', 17) or record.end(), not {brief(game)}")
    if reshuffles is not None:
        whole_number("reshuffles", reshuffles, 1, _MOST_RESHUFFLES)
    whole_number("most", most, 1, _MOST_HINTS)
    included = list(dict.fromkeys(read_moves(include)))
    for move in included:
        after(game, [move])  # an illegal one is refused, with the reason
    seed = seed_word(seed)
    judge = judge_for(agent, game, _DEPTH, on_progress)
    position = InformationSet.of(game, forgotten, seed)

    suggested = suggested_lines(judge, position)
    candidates = suggested[:_MOST_HINTS]
    asked_for = [line_starting_with(judge, position, move) for move in included]
    asked_for = [line for line in asked_for if line not in candidates]
    lines = candidates + asked_for
    if not lines:
        note = "The game is won." if game.won else "No card can move: the game is lost."
        return Advice([], judge.agent.label, 0, [note])
    if _is_dead_end(position, lines):
        lines = [line._replace(outcome=0.0) for line in lines]

    count = 0
    if any(line.outcome is None for line in lines):
        # Included moves take extra time, so that they change no other line's chance.
        count = reshuffles or _affordable_reshuffles(judge, position, candidates)
    sampled = []
    for done, line in enumerate(lines):
        judge.share_done = done / len(lines)
        sampled.append(weigh(judge, position, line, count or 1, [seed, 0]))

    ranked = _kept(_ranked(position, sampled, included), most, included)
    hints = [
        Hint(line.moves, line.chance, _reason(position, ranked, rank, included)) for rank, line in enumerate(ranked)
    ]
    notes = _notes(judge, position, count, len(suggested) + len(asked_for) - len(hints))
    return Advice(hints, judge.agent.label, count, notes, [line_in_words(position.game, hint.moves) for hint in hints])


def _is_dead_end(position: InformationSet, lines: Sequence[Candidate]) -> bool:
    if position.has_forgotten_cards or any(effects_of(position, line.moves).aim != NOTHING for line in lines):
        return False
    return way_on(position.game).verdict == LOST


def _affordable_reshuffles(judge: Judge, position: InformationSet, lines: Sequence[Candidate]) -> int:
    """Work is counted, not timed, so that the advice is the same on every machine."""
    trials = [judge.sample(position.game, line.moves, _TRIAL_RESHUFFLES, [0]) for line in lines if line.outcome is None]
    work = max(sum(trial.work for trial in trials), 1)
    affordable = _WORK * _TRIAL_RESHUFFLES // work
    return min(max(affordable, _FEWEST_USUAL_RESHUFFLES), _MOST_USUAL_RESHUFFLES)


def _ranked(position: InformationSet, lines: Sequence[SampledLine], included: Sequence[Move]) -> list[SampledLine]:
    """The best first. Lines that tie share their leader's chance, and the simplest of them comes first."""
    waiting = sorted(lines, key=lambda line: (-line.mean, not line.is_proved))
    # Every other line can still be played after a free look, so it is worth as much as the best of them.
    waiting = [
        waiting[0]._replace(moves=line.moves) if is_free_look(position.game, line.moves) else line for line in waiting
    ]
    ranked: list[SampledLine] = []
    while waiting:
        leader = waiting[0]
        tied = [line.moves for line in waiting if _ties(leader, line)]
        waiting = [line for line in waiting if not _ties(leader, line)]
        owed = set(included) - {line.moves[0] for line in ranked}
        distinct = _one_for_each_idea(position, tied, owed)
        ranked += [leader._replace(moves=moves) for moves in sorted(distinct, key=complexity)]
    return ranked


def _kept(ranked: Sequence[SampledLine], most: int, included: Sequence[Move]) -> list[SampledLine]:
    """The first lines, and the best that starts with each included move."""
    kept = list(ranked[:most])
    for line in ranked[most:]:
        if line.moves[0] in included and all(each.moves[0] != line.moves[0] for each in kept):
            kept.append(line)
    return kept


def _ties(leader: SampledLine, line: SampledLine) -> bool:
    if leader.is_proved != line.is_proved:
        return False
    lead = leader.lead_over(line)
    return lead.value <= _CERTAIN_TIE or (lead.value <= _POSSIBLE_TIE and lead.low <= 0)


def _one_for_each_idea(position: InformationSet, tied: Sequence[list[Move]], owed: set[Move]) -> list[list[Move]]:
    """Lines that tie and show the same card are one idea. A line that starts with an `owed` move stays all the same."""

    def plainness(line: list[Move]) -> tuple[Any, ...]:
        """Sending an Ace or a Two home needs no thought, so it counts for a line and not against it."""
        rest = [move for move in line if not (move.target == "up" and str(move.card)[0] in "A2")]
        return not is_free_look(position.game, line), complexity(rest), -len(line)

    ideas = set()
    kept: list[list[Move]] = []
    for line in sorted(tied, key=plainness):
        effects = effects_of(position, line)
        idea = opening(line) if effects.aim == NOTHING else effects.target
        is_owed = line[0] in owed and all(each[0] != line[0] for each in kept)
        if idea not in ideas or is_owed:
            ideas.add(idea)
            kept.append(line)
    return kept


def _reason(position: InformationSet, ranked: Sequence[SampledLine], rank: int, included: Sequence[Move]) -> str:
    """A hint is set against the next. The last, and one that was asked for, are set against the best."""
    line = ranked[rank]
    if line.is_proved and line.mean == 0:
        return "No way of playing wins after this."
    aim = aim_of(position, line.moves)
    if len(ranked) == 1 or is_free_look(position.game, line.moves):
        return aim
    is_last = rank == len(ranked) - 1
    if is_last and rank == 1 and not is_free_look(position.game, ranked[0].moves):
        return aim  # the best hint's reason has compared the two
    if rank > 0 and (is_last or line.moves[0] in included):
        return f"{aim} {_against_the_best(position, line, ranked[0])}"
    return f"{aim} {_against_the_next(position, line, ranked[rank + 1])}"


def _against_the_next(position: InformationSet, line: SampledLine, following: SampledLine) -> str:
    if following.is_proved and following.mean == 0:
        return "The next line loses."
    if line.mean == following.mean:
        is_simpler = complexity(line.moves) < complexity(following.moves)
        return "It ties with the next line, and is simpler." if is_simpler else "It ties with the next line."
    lead = line.lead_over(following)
    verb = "beats" if lead.low > 0 else "seems to beat"
    why = contrast(position, line.moves, following.moves, "Unlike that line, it")
    return f"It {verb} the next line by {_points(lead.value)}. {why}"


def _against_the_best(position: InformationSet, line: SampledLine, best: SampledLine) -> str:
    if line.mean == best.mean:
        if is_free_look(position.game, best.moves):
            return "It will be just as good once the stock has been seen."
        is_simpler = complexity(best.moves) < complexity(line.moves)
        return "It ties with the best line, which is simpler." if is_simpler else "It ties with the best line."
    lead = best.lead_over(line)
    gap = f"It {'is' if lead.low > 0 else 'seems'} {_points(lead.value)} behind the best line."
    if is_free_look(position.game, best.moves):
        return gap
    return f"{gap} {contrast(position, best.moves, line.moves, 'Unlike this one, that line')}"


def _points(share: float) -> str:
    return "under a point" if share < _POSSIBLE_TIE else counted(round(100 * share), "point")


def _notes(judge: Judge, position: InformationSet, reshuffles: int, left_out: int) -> list[str]:
    if not reshuffles:
        return ["No outcome here depends on an unseen card."]
    notes = [judge.method(reshuffles)]
    if position.has_forgotten_cards:
        notes.append(FORGOTTEN_NOTE)
    if left_out:
        notes.append(f"Left out: {left_out} more, which seem no better than the best of these.")
    return notes + judge.caveats
