"""Play every treatment of a study on the same deals."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents import Agent, forbid, load, prefer
from solitaire_agents.players import heuristic_agent, shipped_heuristic
from solitaire_env import Game, GameBatch, Rules
from solitaire_training.coach.deal_features import features_of
from solitaire_training.coach.treatments import HEURISTIC, Treatment, users_section, usual_sections
from solitaire_training.evaluation.playing import identity_of
from solitaire_training.evaluation.statistics import Estimate, paired_difference, unpaired_difference, wilson
from solitaire_training.parallel.deals import Harness, over_deals

_ON_PREDICTORS = (
    "Deals with a high count against deals with a low one, split as evenly as the count allows. These are "
    "different deals, so the rows show association and not cause. Hidden counts need cards that no player sees."
)


class Findings(NamedTuple):
    """Differences in win rate, by label."""

    name: str
    title: str
    explanation: str
    differences: dict[str, Estimate]


class Study(NamedTuple):
    """All that a study found."""

    rules: Rules
    deals: Sequence[int]
    agent: str  # its label
    task: dict[str, str]
    win_rate: Estimate  # of the unchanged agent
    findings: list[Findings]


def run_study(
    rules: Rules, deals: Sequence[int], name: str, never: Sequence[str], prefer: Sequence[str], harness: Harness
) -> Study:
    """What each change does to the named agent's win rate. Rules of thumb take the place of the usual changes."""
    agent = load(name, rules)
    sections = [users_section(never, prefer)] if never or prefer else list(usual_sections(rules, name))
    treatments = [Treatment("unchanged"), *(treatment for section in sections for treatment in section.treatments)]
    players = [_treated(agent, name, treatment) for treatment in treatments]
    identity = identity_of(agent)
    rows = over_deals(
        functools.partial(_play_treatments, list(zip(treatments, players, strict=True))),
        deals,
        f"{len(treatments)} treatments on each deal",
        identity and identity | {"treatments": repr(treatments)},
        harness,
        batched=agent.gains_from_batches,
    )
    wins_by_treatment = iter(np.array([[outcome == "1" for outcome in row] for row in rows]).T)
    baseline = next(wins_by_treatment)
    findings = []
    for section in sections:
        differences = {each.label: paired_difference(next(wins_by_treatment), baseline) for each in section.treatments}
        findings.append(Findings(section.name, section.title, section.explanation, differences))
    if not (never or prefer):
        predictors = dict(_predictors(rules, deals, baseline))
        findings.append(Findings("deals", "What in a deal predicts a win", _ON_PREDICTORS, predictors))
    return Study(rules, deals, agent.label, agent.play_terms.task, wilson(int(baseline.sum()), len(deals)), findings)


def _treated(agent: Agent, name: str, treatment: Treatment) -> Agent:
    changes = {"columns": agent.rules.columns + 1} if treatment.extra_gap else treatment.changed_rules
    rules = dataclasses.replace(agent.rules, **changes)
    if name == HEURISTIC:  # it keeps its weights under any rules
        weights = shipped_heuristic(agent.rules).copy()
        if treatment.forgotten_habit:
            weights[treatment.forgotten_habit] = 0
        agent = heuristic_agent(rules, weights, 0)
    elif changes:
        agent = load(name, rules)
    # The rule that is added last comes first.
    for rule in reversed(treatment.prefer):
        agent = prefer(agent, rule)
    for rule in reversed(treatment.never):
        agent = forbid(agent, rule)
    return agent


def _play_treatments(treated: list[tuple[Treatment, Agent]], deals: Sequence[int]) -> list[str]:
    """For each deal, a 1 or a 0 for each treatment. Given no deals it plays one, which loads the compiled code."""
    _, unchanged = treated[0]
    played = deals or [0]
    outcomes = []
    for treatment, agent in treated:
        if treatment.extra_gap:
            games = GameBatch.of([_with_extra_gap(Game(unchanged.rules, deal)) for deal in played], **agent.options)
        else:
            games = GameBatch(agent.rules, played, **agent.options)
        agent.play(games)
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
            least = _most_even_split(counts)
            yield f"{name}: {least} or more", unpaired_difference(won[counts >= least], won[counts < least])


def _most_even_split(counts: NDArray[np.int64]) -> int:
    """The threshold that about half of the counts reach."""
    thresholds: list[int] = np.unique(counts)[1:].tolist()
    return min(thresholds, key=lambda threshold: abs((counts >= threshold).mean() - 0.5))
