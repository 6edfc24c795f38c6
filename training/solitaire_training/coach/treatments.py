"""The changes that a study tries, to the heuristic's habits, to the rules and to the table."""

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from solitaire_agents.players import HABITS, shipped_heuristic
from solitaire_env import Rules
from solitaire_env.game import RANK_NAMES

_OVERRIDING = 1000.0  # a weight beside which the others only break ties
_RANKS_PER_UNIT = 6.5  # of the habit `play_down_low`


@dataclass(frozen=True)
class Treatment:
    label: str
    added_weights: Mapping[str, float] = field(default_factory=dict)
    changed_rules: Mapping[str, Any] = field(default_factory=dict)
    extra_gap: bool = False


class Section(NamedTuple):
    name: str
    title: str
    explanation: str
    treatments: list[Treatment]


def sections_for(rules: Rules) -> Iterator[Section]:
    weights = shipped_heuristic(rules)[0]
    habits = [
        Treatment(f"{description} ({weights[habit]:+.1f})", {habit: -float(weights[habit])})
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
    yield Section(
        "rules",
        "Changing one rule",
        "The heuristic keeps its weights, so a player who adapted might gain more.",
        [Treatment(label, changed_rules=changes) for label, changes in _rule_changes(rules)],
    )
    yield Section("gaps", "Empty columns", "What a gap is worth, and how hard to try for one.", _gap_treatments(rules))
    if rules.two_way:
        explanation = "Cards of the ranks named go down whenever they can, and lower ones only as a last resort."
        yield Section("king-pile", "When to play to the King pile", explanation, _king_pile_treatments())
    if rules.passes is not None and rules.passes > 1:
        explanation = "How ready the player is to draw when a card could be played, before and during the last pass."
        yield Section("passes", "Drawing in each pass", explanation, _pass_treatments())


def _rule_changes(rules: Rules) -> Iterator[tuple[str, dict[str, Any]]]:
    passes = (3, 1) if rules.passes is None else (rules.passes + 1, None, rules.passes - 1)
    changes: list[tuple[str, dict[str, Any]]] = [
        *((f"Passes: {count or 'unlimited'}", {"passes": count}) for count in passes if count not in (0, 101)),
        ("A gap takes any card", {"fill": "any"}),
        ("A gap takes a King", {"fill": "K"}),
        ("A gap takes a Seven", {"fill": "7"}),
        ("Draw one card", {"draw": 1}),
        ("Draw three cards", {"draw": 3}),
        ("No King piles", {"two_way": False}),
    ]
    return ((label, change) for label, change in changes if dataclasses.replace(rules, **change) != rules)


def _gap_treatments(rules: Rules) -> list[Treatment]:
    treatments = [
        Treatment("Empty a column whenever possible", {"empty_column": _OVERRIDING}),
        Treatment("Empty a column whenever a card is ready to fill it", {"empty_for_filler": _OVERRIDING}),
        Treatment("Empty a column only as a last resort", {"empty_column": -_OVERRIDING}),
        Treatment("Fill a gap whenever possible", {"fill_gap": _OVERRIDING}),
    ]
    has_room = rules.columns < (9 if rules.decks == 1 else 10)
    return [Treatment("Start with one more column, empty", extra_gap=True)] * has_room + treatments


def _king_pile_treatments() -> list[Treatment]:
    treatments = [Treatment("No card, until nothing else can move", {"play_down": -_OVERRIDING})]
    for below_king in (0, 1, 2, 3, 4, 6):
        weights = {"play_down": _OVERRIDING * (below_king + 0.5) / _RANKS_PER_UNIT, "play_down_low": -_OVERRIDING}
        treatments.append(
            Treatment(f"K down to {RANK_NAMES[-1 - below_king]}" if below_king else "Only Kings", weights)
        )
    return [*treatments, Treatment("Every card, at once", {"play_down": _OVERRIDING})]


def _pass_treatments() -> list[Treatment]:
    shifts = {
        "never draw past a play": -_OVERRIDING,
        "draw less (-2)": -2,
        "draw more (+2)": 2,
        "draw much more (+4)": 4,
    }
    return [
        *(
            Treatment(f"Before the last pass, {how}", {"draw": by, "draw_in_last_pass": -by})
            for how, by in shifts.items()
        ),
        *(Treatment(f"In the last pass, {how}", {"draw_in_last_pass": by}) for how, by in shifts.items()),
    ]
