"""Play every treatment of a study on the same deals."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.players import heuristic_agent, shipped_heuristic
from solitaire_env import Game, GameBatch, Rules
from solitaire_training.coach.deal_features import features_of
from solitaire_training.coach.treatments import Treatment, sections_for
from solitaire_training.evaluation.statistics import Estimate, paired_difference, unpaired_difference, wilson
from solitaire_training.parallel.deals import Harness, over_deals


class Findings(NamedTuple):
    """Differences in win rate, by label."""

    name: str
    title: str
    explanation: str
    differences: dict[str, Estimate]


def run_study(rules: Rules, deals: Sequence[int], harness: Harness) -> tuple[Estimate, list[Findings]]:
    """The unchanged heuristic's win rate, and what each change does to it."""
    sections = list(sections_for(rules))
    treatments = [Treatment("unchanged"), *(treatment for section in sections for treatment in section.treatments)]
    work, identity = (
        functools.partial(_play_treatments, rules, treatments),
        {"study": rules.name, "treatments": repr(treatments)},
    )
    rows = over_deals(work, deals, f"{len(treatments)} treatments on each deal", identity, harness)
    baseline, *others = np.array([[outcome == "1" for outcome in row] for row in rows]).T
    differences = (paired_difference(won, baseline) for won in others)
    findings = [
        Findings(name, title, explanation, {treatment.label: next(differences) for treatment in listed})
        for name, title, explanation, listed in sections
    ]
    explanation = (
        "Deals with a high count against deals with a low one, split as evenly as the count allows. These are "
        "different deals, so the rows show association and not cause. Hidden counts need cards that no player sees."
    )
    predictors = Findings(
        "deals", "What in a deal predicts a win", explanation, dict(_predictors(rules, deals, baseline))
    )
    return wilson(int(baseline.sum()), len(deals)), [*findings, predictors]


def _play_treatments(rules: Rules, treatments: list[Treatment], deals: Sequence[int]) -> list[str]:
    """For each deal, a 1 or a 0 for each treatment."""
    weights, outcomes = shipped_heuristic(rules), []
    for treatment in treatments:
        players = weights.copy()
        for habit, added in treatment.added_weights.items():
            players[habit] += added
        changed = dataclasses.replace(rules, **treatment.changed_rules)
        games = GameBatch(changed, deals or [0])
        games = GameBatch.of(map(_with_extra_gap, games)) if treatment.extra_gap else games
        heuristic_agent(games.rules, players, 0).play(games)
        outcomes.append(games.won)
    return ["".join(map(str, row)) for row in np.array(outcomes, int).T[: len(deals)]]


def _with_extra_gap(game: Game) -> Game:
    layout: dict[str, Any] = game.layout()
    layout |= {"tableau": [*layout["tableau"], []], "face_down": [*range(game.rules.columns), 0]}
    return Game.from_layout(dataclasses.replace(game.rules, columns=game.rules.columns + 1), layout)


def _predictors(rules: Rules, deals: Sequence[int], won: NDArray[np.bool_]) -> Iterator[tuple[str, Estimate]]:
    features = [features_of(Game(rules, deal)) for deal in deals]
    for name in features[0]:
        counts = np.array([each[name] for each in features])
        if counts.min() < counts.max():
            least = min(np.unique(counts)[1:].tolist(), key=lambda count: abs((counts >= count).mean() - 0.5))
            yield f"{name}: {least} or more", unpaired_difference(won[counts >= least], won[counts < least])
