"""The best lines of play in a position, each with its chance and its reason."""

import textwrap
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from solitaire_env import Game, InputError, Move
from solitaire_env.formats import JsonFormat
from solitaire_env.game import brief, plain_moves, seed_word, whole_number
from solitaire_training.coach.forgetting import possible_games, until_a_forgotten_card
from solitaire_training.coach.judges import AgentOrName, Judge, Plan, judge_for
from solitaire_training.coach.lines import DRAW, after, choices, is_looking_free
from solitaire_training.coach.wording import describe, reason_for
from solitaire_training.evaluation.statistics import Estimate, mean_chance

__all__ = ["Advice", "Hint", "advise"]

_FORMAT = JsonFormat("advice", 1)
_WORK = 400_000  # positions valued, in all: about a second
_DEPTH = 4
_MOST_HINTS, _RIVALS = 6, 3
_GAMES_THAT_SUGGEST = 3  # of those that differ in forgotten cards
_TRIAL_RESHUFFLES, _FEWEST_RESHUFFLES, _MOST_USUAL_RESHUFFLES, _MOST_RESHUFFLES = 4, 24, 600, 10**7
_TEXT_WIDTH = 79
_FORGOTTEN_NOTE = (
    "Past the end of a line, the chance is that of a player who knows the forgotten cards, so it flatters you."
)


class Hint(NamedTuple):
    """A line of play.

    Attributes:
        moves: up to the move that shows an unseen card. If none is left, up to the win.
        chance: of winning after them. Its interval has no width where the outcome is proved.
        reason: what the line is after, in plain words.
    """

    moves: list[Move]
    chance: Estimate
    reason: str

    @property
    def outcome(self) -> str:
        """The chance as text, or "wins" or "loses" where that is proved."""
        return str(self.chance) if self.chance.low < self.chance.high else "wins" if self.chance.value else "loses"


@dataclass(frozen=True)
class Advice:
    """What `advise` found. Print it to read it.

    Attributes:
        hints: the best first. There are none if the game is won, or no card can move.
        agent: whose advice it is.
        reshuffles: in which each line was tried. 0 if none was needed.
        notes: sentences on what the chances mean.
    """

    hints: list[Hint]
    agent: str
    reshuffles: int
    notes: list[str]

    def as_json(self) -> dict[str, Any]:
        """What `solitaire hint --json` writes."""
        hints = [
            {"moves": list(map(str, moves)), "chance": chance._asdict(), "reason": reason}
            for moves, chance, reason in self.hints
        ]
        return _FORMAT.stamped(vars(self) | {"hints": hints})

    def __str__(self) -> str:
        rows = []
        for number, hint in enumerate(self.hints, 1):
            rows.append(
                textwrap.fill(f"{number}. {hint.outcome}  {describe(hint.moves)}", _TEXT_WIDTH, subsequent_indent="   ")
            )
            rows.append(textwrap.fill(f"   {hint.reason}", _TEXT_WIDTH, subsequent_indent="   "))
        return "\n".join([*rows, *[""] * bool(rows), textwrap.fill(" ".join(self.notes), _TEXT_WIDTH)])


def advise(
    game: Game,
    agent: AgentOrName = "planner",
    *,
    reshuffles: int | None = None,
    seed: int = 0,
    forgotten: Collection[int] = (),
) -> Advice:
    """The best lines of play. They depend only on what has been seen, and all meet the same reshuffles.

    Args:
        game: any position. It is not changed.
        agent: a name or a path for `solitaire_agents.load`, or an `Agent`.
        reshuffles: of the unseen cards, for each line. The default is as many as take the planner about a second.
        seed: for the reshuffles.
        forgotten: the places of drawn cards that the player no longer knows. They count from 0 at the bottom of
            the waste, and on through the stock in the order of drawing.
    """
    if not isinstance(game, Game):
        raise InputError(f"advise needs a Game, such as Game('gilbert', 17) or record.end(), not {brief(game)}")
    if reshuffles is not None:
        whole_number("reshuffles", reshuffles, 1, _MOST_RESHUFFLES)
    judge, seed = judge_for(agent, game, _DEPTH), seed_word(seed)
    games = possible_games(game, forgotten, seed)
    plans = _candidates(judge, games)
    if not plans:
        return Advice(
            [], judge.agent.label, 0, ["The game is won." if game.won else "No card can move: the game is lost."]
        )
    kept, open_plans = plans[:_MOST_HINTS], [plan for plan in plans[:_MOST_HINTS] if plan.outcome is None]
    count = 0 if not open_plans else reshuffles or _affordable(judge, games[0], open_plans)
    hints = [
        Hint(plan.moves, _chance(judge, games, plan, count, seed), reason_for(games[0], plan.moves)) for plan in kept
    ]
    notes = [judge.method(count) if count else "No outcome here depends on an unseen card."]
    notes += [_FORGOTTEN_NOTE] * (len(games) > 1 and count > 0)
    notes += [f"Left out: {len(plans) - len(kept)} more, no better at first sight."] * (len(plans) > len(kept))
    return Advice(_best_first(game, hints), judge.agent.label, count, notes + judge.caveats * (count > 0))


def _candidates(judge: Judge, games: Sequence[Game]) -> list[Plan]:
    """The agent's own line, and then lines that start with other moves. Each comes to another position."""
    plans: dict[Hashable, Plan] = {}
    for game in games[:_GAMES_THAT_SUGGEST]:
        firsts = map(plain_moves, choices(game, "useful") or choices(game, "all"))
        others = judge.rivals(game, _RIVALS) + [judge.plan(game, first) for first in firsts]
        for plan in [judge.plan(game), *sorted(others, key=lambda plan: len(plan.moves))]:
            if len(games) > 1:
                moves = until_a_forgotten_card(games, plan.moves)
                plan = Plan(moves, after(games[0], moves).key())
            if plan.moves:
                plans.setdefault(plan.goal, plan)
    listed = list(plans.values())
    if len(listed) > _MOST_HINTS:
        listed[1:] = sorted(listed[1:], key=lambda plan: -_at_first_sight(judge, games[0], plan))
    return listed


def _at_first_sight(judge: Judge, game: Game, plan: Plan) -> float:
    return judge.glance(game, plan.moves) if plan.outcome is None else plan.outcome


def _affordable(judge: Judge, game: Game, plans: Sequence[Plan]) -> int:
    """Work is counted, not timed, so that the advice is the same on every machine."""
    work = sum(judge.sample(game, plan.moves, _TRIAL_RESHUFFLES, [0]).work for plan in plans)
    return min(max(_WORK * _TRIAL_RESHUFFLES // max(work, 1), _FEWEST_RESHUFFLES), _MOST_USUAL_RESHUFFLES)


def _chance(judge: Judge, games: Sequence[Game], plan: Plan, count: int, seed: int) -> Estimate:
    if plan.outcome is not None:
        return Estimate(plan.outcome, plan.outcome, plan.outcome)
    shares = [len(range(index, count, len(games))) for index in range(len(games))]
    samples = [
        judge.sample(game, plan.moves, share, [seed, index]).chances
        for index, (game, share) in enumerate(zip(games, shares, strict=True))
        if share
    ]
    # Reshuffles in one game share its forgotten cards, so only the games are independent.
    return mean_chance(samples[0] if len(games) == 1 else np.array([each.mean() for each in samples]))


def _best_first(game: Game, hints: list[Hint]) -> list[Hint]:
    ranked = sorted(hints, key=lambda hint: -hint.chance.value)
    looking = next((hint for hint in ranked if hint.moves == [DRAW] and is_looking_free(game)), None)
    if looking is None:
        return ranked
    # Every other line can still be played after a free look, so it is worth at least as much as they are.
    return [looking._replace(chance=ranked[0].chance), *(hint for hint in ranked if hint is not looking)]
