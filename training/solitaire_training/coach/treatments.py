"""The changes that a study tries, to an agent's play, to the rules and to the table."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from solitaire_agents.players import HABITS, shipped_heuristic
from solitaire_env import Rules
from solitaire_env.game import RANK_NAMES

HEURISTIC = "heuristic"
_PLAY_ANY_RULES = (HEURISTIC, "random", "greedy", "planner", "search")
_MOST_COLUMNS = {1: 9, 2: 10}  # by the number of decks
_MOST_PASSES = 100


@dataclass(frozen=True)
class Treatment:
    """One change to try.

    Where its rules of thumb clash, `never` comes first, then `delay`, then `prefer`, and an earlier one before a
    later one.
    """

    label: str
    never: Sequence[str] = ()
    prefer: Sequence[str] = ()
    delay: Sequence[str] = ()
    forgotten_habit: str | None = None
    changed_rules: Mapping[str, Any] = field(default_factory=dict)
    extra_gap: bool = False

    @property
    def has_rules_of_thumb(self) -> bool:
        return bool(self.never or self.prefer or self.delay)


_GAP_TREATMENTS = [
    Treatment("Empty a column whenever possible", prefer=["empties_column and not to_gap"]),
    Treatment(
        "Empty a column whenever a card is ready to fill it",
        prefer=["empties_column and not to_gap and filler_waiting"],
    ),
    Treatment("Empty a column only as a last resort", never=["empties_column"]),
    Treatment("Fill a gap whenever possible", prefer=["to_gap and not empties_column and not from_foundation"]),
]


class Section(NamedTuple):
    """The treatments that answer one question."""

    name: str
    title: str
    explanation: str
    treatments: list[Treatment]


def users_section(never: Sequence[str], prefer: Sequence[str], delay: Sequence[str]) -> Section:
    never = list(dict.fromkeys(never))
    prefer = list(dict.fromkeys(prefer))
    delay = list(dict.fromkeys(delay))
    treatments = [Treatment(f"Never: {rule}", never=[rule]) for rule in never]
    treatments += [Treatment(f"Delay: {rule}", delay=[rule]) for rule in delay]
    treatments += [Treatment(f"Prefer: {rule}", prefer=[rule]) for rule in prefer]
    if len(treatments) > 1:
        treatments.append(Treatment("All of these together", never, prefer, delay))
    explanation = (
        "A forbidden move is made only as a last resort, after any draw. A delayed one waits for the moves of other "
        "cards, but not for a draw. A preferred one is made whenever there is one."
    )
    return Section("maxims", "Rules of thumb", explanation, treatments)


def usual_sections(rules: Rules, agent: str) -> Iterator[Section]:
    plays_any_rules = agent.partition("@")[0] in _PLAY_ANY_RULES
    if agent == HEURISTIC:
        weights = shipped_heuristic(rules)[0]
        habits = [
            Treatment(f"{description} ({weights[habit]:+.1f})", forgotten_habit=habit)
            for habit, description in HABITS.items()
            if weights[habit]
        ]
        yield Section(
            "habits",
            "Forgetting one habit",
            "Each row sets one weight, shown in brackets, to zero. A positive weight says do it and a negative one "
            "avoid it. Habits overlap, so a small loss may only mean that another habit covers for this one.",
            habits,
        )
    if plays_any_rules:
        yield Section(
            "rules",
            "Changing one rule",
            "The agent is not trained again, so a player who adapted might gain more.",
            [Treatment(label, changed_rules=changes) for label, changes in _rule_changes(rules)],
        )
    gaps = list(_GAP_TREATMENTS)
    if plays_any_rules and rules.columns < _MOST_COLUMNS[rules.decks]:
        gaps.insert(0, Treatment("Start with one more column, empty", extra_gap=True))
    yield Section("gaps", "Empty columns", "What a gap is worth, and how hard to try for one.", gaps)
    if rules.two_way:
        explanation = "Cards of the ranks named go down whenever they can, and lower ones only as a last resort."
        yield Section("king-pile", "When to play to the King pile", explanation, _king_pile_treatments())
    if rules.passes is not None and rules.passes > 1:
        explanation = "How ready the player is to draw when a card could be played, before and during the last pass."
        yield Section("passes", "Drawing in each pass", explanation, _pass_treatments())


def _rule_changes(rules: Rules) -> Iterator[tuple[str, dict[str, Any]]]:
    passes = (3, 1) if rules.passes is None else (rules.passes + 1, None, rules.passes - 1)
    allowed_passes = [count for count in passes if count is None or 1 <= count <= _MOST_PASSES]
    changes: list[tuple[str, dict[str, Any]]] = [
        *((f"Passes: {count or 'unlimited'}", {"passes": count}) for count in allowed_passes),
        ("A gap takes any card", {"fill": "any"}),
        ("A gap takes a King", {"fill": "K"}),
        ("A gap takes a Seven", {"fill": "7"}),
        ("Draw one card", {"draw": 1}),
        ("Draw three cards", {"draw": 3}),
        ("No King piles", {"two_way": False}),
    ]
    return ((label, change) for label, change in changes if dataclasses.replace(rules, **change) != rules)


def _king_pile_treatments() -> list[Treatment]:
    treatments = [Treatment("No card, until nothing else can move", never=["to_down"])]
    for lowest in (13, 12, 11, 10, 9, 7):
        label = "Only Kings" if lowest == len(RANK_NAMES) else f"K down to {RANK_NAMES[lowest - 1]}"
        treatments.append(Treatment(label, [f"to_down and rank < {lowest}"], ["to_down and not from_foundation"]))
    return [*treatments, Treatment("Every card, at once", prefer=["to_down and not from_foundation"])]


def _pass_treatments() -> list[Treatment]:
    habits = {
        "never draw past a waste card that fits": "draw and waste_fits",
        "build a waste card only to make room for a waiting one": "from_waste and to_card and not takes_waiting",
    }
    treatments = []
    for when, condition in (("Before the last pass", "not last_pass"), ("In the last pass", "last_pass")):
        for habit, never in habits.items():
            treatments.append(Treatment(f"{when}, {habit}", never=[f"{never} and {condition}"]))
    return treatments
