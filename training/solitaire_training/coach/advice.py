"""The best lines of play in a position, each with its chance and its reason."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from solitaire_env import Game, InputError, Move
from solitaire_env.formats import JsonFormat
from solitaire_env.game import whole_number
from solitaire_training.coach.analysis import MOST_CANDIDATES, Analysis, Analyst, SampledLine, check_is_game, plainness
from solitaire_training.coach.information_sets import FORGOTTEN_NOTE, InformationSet
from solitaire_training.coach.judges import AgentOrName, Judge, OnProgress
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
from solitaire_training.evaluation.statistics import Estimate

__all__ = ["Advice", "Hint", "advise"]

_FORMAT = JsonFormat("advice", 1)
_ONE_POINT = 0.01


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
        hints: the best first. There are none if the game is won, or no card can move.
        agent: whose advice it is.
        reshuffles: in which each line was tried. 0 if none was needed.
        notes: sentences on what the chances mean.
        lines: each hint's moves in words, such as "draw until KC shows, KC:w-t2".
        costs: for each hint's first move, in notation, the chance that it gives up with the best play after it.
    """

    hints: list[Hint]
    agent: str
    reshuffles: int
    notes: list[str]
    lines: list[str] = field(default_factory=list)
    costs: dict[str, float] = field(default_factory=dict)

    def hint_for(self, move: Move | str) -> Hint:
        """The best of the hints that start with this move."""
        wanted = Move.parse(str(move))
        for hint in self.hints:
            if hint.moves[0] == wanted:
                return hint
        raise InputError(f"No hint starts with {wanted}. Ask for one: advise(game, include=['{wanted}'])")

    def cost_of(self, move: Move | str) -> float:
        """The chance that this move gives up, against the best hint, as `grade` has it."""
        return self.costs[str(self.hint_for(move).moves[0])]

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
    most: int = MOST_CANDIDATES,
    on_progress: OnProgress = None,
) -> Advice:
    """The best lines of play. They depend only on what has been seen, and all meet the same reshuffles.

    Args:
        game: any position. It is not changed.
        agent: a name or a path for `solitaire_agents.load`, or an `Agent`.
        reshuffles: of the unseen cards, for each line. The default is 96, which takes the planner about a second.
        seed: for the reshuffles.
        forgotten: the places of drawn cards that the player no longer knows. They count from 0 at the bottom of
            the waste, and on through the stock in the order of drawing.
        include: legal moves, such as "7S:t2-t5". The best line that starts with each is among the hints, however
            poor it is.
        most: the hints to keep, from 1 to 6, besides those. A reason speaks only of hints that are kept.
        on_progress: called often, with the share of the work that is done. Raise an exception in it to stop.
    """
    check_is_game("advise", game)
    whole_number("most", most, 1, MOST_CANDIDATES)
    included = list(dict.fromkeys(read_moves(include)))
    for move in included:
        after(game, [move])  # an illegal one is refused, with the reason
    analyst = Analyst(agent, game.rules, seed, reshuffles, on_progress)
    judge = analyst.judge
    analysis = analyst.analyse(game, forgotten)
    position = analysis.position
    if not analysis.best.moves:
        note = "The game is won." if game.won else "No card can move: the game is lost."
        return Advice([], judge.agent.label, 0, [note])

    listed = _distinct_lines(analysis, most, judge)
    left_out = len(analysis.candidates) - len(listed)
    for move in included:
        line = analysis.weigh([move])
        if not any(each.moves[0] == move and each.mean >= line.mean for each in listed):
            listed.append(line)
    listed[1:] = sorted(listed[1:], key=_merit)

    hints = [
        Hint(list(line.moves), line.chance, _reason(position, listed, rank, included))
        for rank, line in enumerate(listed)
    ]
    count = 0 if all(line.is_proved for line in listed) else analyst.reshuffles
    return Advice(
        hints=hints,
        agent=judge.agent.label,
        reshuffles=count,
        notes=_notes(judge, position, count, left_out),
        lines=[line_in_words(position.game, hint.moves) for hint in hints],
        costs={str(line.moves[0]): analysis.best.mean - analysis.weigh(line.moves[:1]).mean for line in listed},
    )


def _distinct_lines(analysis: Analysis, most: int, judge: Judge) -> list[SampledLine]:
    """The first hint, and then the best of the candidates that are other ideas."""
    candidates = analysis.candidates[:MOST_CANDIDATES] if most > 1 else []
    rivals = [analysis.weigh(line.moves)._replace(moves=line.moves) for line in candidates]
    listed = [analysis.best]
    for done, line in enumerate(sorted(rivals, key=_merit), 1):
        judge.share_done = done / (len(rivals) + 1)
        if len(listed) == most or _repeats_an_idea(analysis.position, listed, line):
            continue
        # The first hint with an opening goes on in the best way, so that its figure is also that of its first card.
        if all(opening(each.moves) != opening(line.moves) for each in listed):
            line = max(line, analysis.weigh(opening(line.moves)), key=lambda each: each.mean)
        if not _repeats_an_idea(analysis.position, listed, line):
            listed.append(line)
    return listed


def _merit(line: SampledLine) -> tuple[Any, ...]:
    return -line.mean, not line.is_proved, plainness(line.moves)


def _repeats_an_idea(position: InformationSet, listed: Sequence[SampledLine], line: SampledLine) -> bool:
    """Lines that tie and show the same card are one idea."""

    def idea_of(moves: list[Move]) -> Hashable:
        effects = effects_of(position, moves)
        return opening(moves) if effects.aim == NOTHING else effects.target

    tied = [each for each in listed if each.ties_with(line) and line.ties_with(each)]
    return any(idea_of(each.moves) == idea_of(line.moves) for each in tied)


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
    return "under a point" if share < _ONE_POINT else counted(round(100 * share), "point")


def _notes(judge: Judge, position: InformationSet, reshuffles: int, left_out: int) -> list[str]:
    if not reshuffles:
        return ["No outcome here depends on an unseen card."]
    notes = [judge.method(reshuffles)]
    if position.has_forgotten_cards:
        notes.append(FORGOTTEN_NOTE)
    if left_out > 0:
        notes.append(f"Left out: {left_out} more, which seem no better than the best of these.")
    return notes + judge.caveats
