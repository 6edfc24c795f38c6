"""Play every treatment of a study on the same deals, and report on them in Markdown, plots and JSON."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents import Agent, forbid, prefer
from solitaire_agents.loading import resolve, takes_budget
from solitaire_agents.players import heuristic_agent, shipped_heuristic
from solitaire_env import Game, GameBatch, Rules
from solitaire_env.engine import GIVE_UP, Integers
from solitaire_env.formats import JsonFormat, write_atomically
from solitaire_env.game import RANK_NAMES, describe_deals, moves_in_step, options_of, state_of
from solitaire_training.coach.lines import DRAW, counted
from solitaire_training.coach.treatments import HEURISTIC, Treatment, users_section, usual_sections
from solitaire_training.evaluation.playing import identity_of
from solitaire_training.evaluation.plots import COLOURS, new_figure, save_figure, tidy_axes
from solitaire_training.evaluation.statistics import Estimate, paired_difference, unpaired_difference, wilson
from solitaire_training.evaluation.wording import describe_options, markdown_table
from solitaire_training.parallel.deals import Harness, over_deals

_UNCHANGED = Treatment("unchanged")
_ON_PREDICTORS = (
    "Deals with a high count against deals with a low one, split as evenly as the count allows. These are "
    "different deals, so the rows show association and not cause. Hidden counts need cards that no player sees."
)
REPORT_FILE = "report.md"
_FORMAT = JsonFormat("study", 1)
_SORTED_BY_EFFECT = ("habits", "deals")


class Changes(NamedTuple):
    """How often a rule of thumb led to another move than the unchanged agent's in the same position."""

    games: int
    moves: int


class Findings(NamedTuple):
    """Differences in win rate, by label."""

    name: str
    title: str
    explanation: str
    differences: dict[str, Estimate]
    changes: dict[str, Changes]  # for the rules of thumb among them


class Study(NamedTuple):
    """All that a study found."""

    rules: Rules
    deals: Sequence[int]
    agent: str  # its label
    task: dict[str, str]
    win_rate: Estimate  # of the unchanged agent
    findings: list[Findings]


class _Player(NamedTuple):
    """A treatment, and the agents that carry it out."""

    treatment: Treatment
    agent: Agent
    holding_back: Agent | None  # the same agent, with the delayed moves forbidden too


def run_study(
    rules: Rules,
    deals: Sequence[int],
    name: str,
    never: Sequence[str],
    prefer: Sequence[str],
    harness: Harness,
    delay: Sequence[str] = (),
) -> Study:
    """What each change does to the named agent's win rate. Rules of thumb take the place of the usual changes."""
    agent = resolve(name, rules).agent
    is_users = bool(never or prefer or delay)
    sections = [users_section(never, prefer, delay)] if is_users else list(usual_sections(rules, name))
    treatments = [treatment for section in sections for treatment in section.treatments]
    # Rules of thumb are played a step at a time, to count what they change, which is quick only in large batches.
    stepped = [treatment for treatment in treatments if treatment.has_rules_of_thumb]
    others = [_UNCHANGED, *(treatment for treatment in treatments if not treatment.has_rules_of_thumb)]
    outcomes = _outcomes(agent, name, stepped, deals, harness, batched=not takes_budget(agent))
    outcomes |= _outcomes(agent, name, others, deals, harness, batched=agent.gains_from_batches)
    baseline = outcomes[_UNCHANGED.label][0] == 1
    findings = []
    for section in sections:
        found = Findings(section.name, section.title, section.explanation, {}, {})
        for treatment in section.treatments:
            won, changed = outcomes[treatment.label]
            found.differences[treatment.label] = paired_difference(won == 1, baseline)
            if treatment.has_rules_of_thumb:
                found.changes[treatment.label] = Changes(int(np.count_nonzero(changed)), int(changed.sum()))
        findings.append(found)
    if not is_users:
        predictors = dict(_predictors(rules, deals, baseline))
        findings.append(Findings("deals", "What in a deal predicts a win", _ON_PREDICTORS, predictors, {}))
    return Study(rules, deals, agent.label, agent.play_terms.task, wilson(int(baseline.sum()), len(deals)), findings)


def _outcomes(
    agent: Agent, name: str, treatments: list[Treatment], deals: Sequence[int], harness: Harness, batched: bool
) -> dict[str, NDArray[np.int64]]:
    """By each treatment's label, a row of its wins and a row of the moves that it changed, with a column a deal."""
    players = [_player(agent, name, treatment) for treatment in treatments]
    identity = identity_of(agent)
    rows = over_deals(
        functools.partial(_play_treatments, agent, players),
        deals,
        f"{counted(len(treatments), 'treatment')} on each deal",
        identity and identity | {"treatments": repr(treatments)},
        harness,
        batched=batched,
    )
    labels = [treatment.label for treatment in treatments]
    return dict(zip(labels, np.array(rows).transpose(1, 2, 0), strict=True))


def _player(agent: Agent, name: str, treatment: Treatment) -> _Player:
    changes = {"columns": agent.rules.columns + 1} if treatment.extra_gap else treatment.changed_rules
    rules = dataclasses.replace(agent.rules, **changes)
    if name == HEURISTIC:  # it keeps its weights under any rules
        weights = shipped_heuristic(agent.rules).copy()
        if treatment.forgotten_habit:
            weights[treatment.forgotten_habit] = 0
        agent = heuristic_agent(rules, weights, 0)
    elif changes:
        agent = resolve(name, rules).agent
    # The rule that is added last comes first.
    agent = functools.reduce(prefer, reversed(treatment.prefer), agent)
    holding_back = None
    if treatment.delay:
        holding_back = functools.reduce(forbid, reversed([*treatment.never, *treatment.delay]), agent)
    return _Player(treatment, functools.reduce(forbid, reversed(treatment.never), agent), holding_back)


def _play_treatments(unchanged: Agent, players: list[_Player], deals: Sequence[int]) -> list[list[list[int]]]:
    """For each deal and each treatment, whether it won and the moves that it changed.

    Given no deals it plays one, which loads the compiled code.
    """
    played = deals or [0]
    outcomes = []
    for player in players:
        treatment, agent, _ = player
        if treatment.extra_gap:
            games = GameBatch.of([_with_extra_gap(Game(unchanged.rules, deal)) for deal in played], **agent.options)
        else:
            games = GameBatch(agent.rules, played, **agent.options)
        if treatment.has_rules_of_thumb:
            changed = _play_beside(unchanged, player, games)
        else:
            changed = np.zeros(len(games), np.int64)
            agent.play(games)
        outcomes.append([games.won, changed])
    rows: list[list[list[int]]] = np.array(outcomes).transpose(2, 0, 1).tolist()
    return rows[: len(deals)]


def _play_beside(unchanged: Agent, player: _Player, games: GameBatch) -> Integers:
    """Play the games to their end, and count in each the moves that the unchanged agent would not have made.

    Delayed moves are held back until that would take a draw, or give the game up. They are then free until a card next
    turns or leaves the waste, so that two plans cannot undo each other for ever.
    """
    changed = np.zeros(len(games), np.int64)
    freed_at = np.full(len(games), -1)
    while not games.ended.all():
        actions = np.array(player.agent.act(games))
        if player.holding_back is not None:
            positions = state_of(games).positions
            cards_left = positions["face_down_total"].astype(np.int64) + positions["talon_size"]
            others = np.asarray(player.holding_back.act(games))
            for row in np.flatnonzero((others != actions) & (cards_left != freed_at)).tolist():
                if others[row] == GIVE_UP or DRAW in moves_in_step(games[row], options_of(games), others[row])[:1]:
                    freed_at[row] = cards_left[row]
                else:
                    actions[row] = others[row]
        changed += (actions != unchanged.act(games)) & ~games.ended
        games.step(actions)
    return changed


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


def features_of(game: Game) -> dict[str, int]:
    """Counts by their labels. Those marked "hidden" count cards that the player cannot see at the start."""
    layout = game.layout()
    columns = layout["tableau"]
    stock = layout["stock"]
    fill = game.rules.fill

    def cards_on_top_of(ranks: str) -> int:
        return sum(len(cards) - 1 - index for cards in columns for index, card in enumerate(cards) if card[0] in ranks)

    features = {
        "Plays available at the start": sum(move.card is not None for move in game.useful_moves()),
        "Aces face up": sum(cards[-1][0] == "A" for cards in columns),
        "Cards under face-up Kings": sum(len(cards) - 1 for cards in columns if cards[-1][0] == "K"),
        "Aces in the stock (hidden)": sum(card[0] == "A" for card in stock),
        "Kings in the stock (hidden)": sum(card[0] == "K" for card in stock),
        "Cards on top of Aces and Twos (hidden)": cards_on_top_of("A2"),
        "Cards on top of Sixes to Eights (hidden)": cards_on_top_of("678"),
        "Cards on top of Queens and Kings (hidden)": cards_on_top_of("QK"),
        "Cards above a lower one of their suit (hidden)": sum(map(_cards_above_a_lower_one, columns)),
    }
    if fill not in ("K", "any"):
        features["Gap fillers in the stock (hidden)"] = sum(card[0] == fill for card in stock)
    return features


def _cards_above_a_lower_one(column: list[str]) -> int:
    count = 0
    for index, card in enumerate(column):
        same_suit_below = [other for other in column[:index] if other[1] == card[1]]
        count += any(_rank(other) < _rank(card) for other in same_suit_below)
    return count


def _rank(card: str) -> int:
    return RANK_NAMES.index(card[0])


def write_study_report(out: Path | None, study: Study, command: str) -> str:
    """Return the report's text. Without a folder, nothing is written."""
    rules, deals, agent, task, baseline, findings = study
    parts = [
        f"# A study of {rules.name}",
        f"`{agent}` wins {baseline} of {describe_deals(deals)}. Task: {describe_options(task)}.\n"
        "Each row gives a change in that rate, in points, with a 95% interval. About one row in twenty will miss zero\n"
        "by chance alone.",
        f"    {command}",
    ]
    figures = {}
    counts = {}
    for name, title, explanation, differences, changes in findings:
        if name in _SORTED_BY_EFFECT:
            differences = dict(sorted(differences.items(), key=lambda item: item[1].value))
        if out:
            _plot(out / f"{name}.png", f"{title}: {agent} on {rules.name}, {describe_deals(deals)}", differences)
        parts += [f"## {title}", explanation, _table(differences, changes), f"![{title}]({name}.png)"]
        figures[name] = {label: each._asdict() for label, each in differences.items()}
        if changes:
            counts[name] = {label: each._asdict() for label, each in changes.items()}
    summary = {"variant": rules.name, "command": command, "deals": len(deals), "win_rate": baseline._asdict()}
    if out:
        summary |= {"agent": agent, "task": task, "differences": figures, "changed": counts}
        _FORMAT.write(out / "study.json", summary)
        write_atomically(out / REPORT_FILE, "\n\n".join(parts) + "\n")
    return "\n\n".join(part for part in parts if not part.startswith("!["))


def _table(differences: dict[str, Estimate], changes: dict[str, Changes]) -> str:
    headings = ["", "points [95%]"]
    rows = {label: [label, each.as_points()] for label, each in differences.items()}
    if changes:
        headings += ["games changed", "moves changed"]
        for label, row in rows.items():
            row += [f"{count:,}" for count in changes[label]] if label in changes else ["", ""]
    return markdown_table(headings, list(rows.values()))


def _plot(path: Path, title: str, differences: dict[str, Estimate]) -> None:
    figure = new_figure(10, 1.3 + 0.27 * len(differences))
    axes = figure.subplots()
    for row, (value, low, high) in enumerate(differences.values()):
        colour = _colour_of(low, high)
        axes.hlines(row, 100 * low, 100 * high, color=colour)
        axes.plot(100 * value, row, "o", color=colour, markersize=4)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(range(len(differences)), list(differences), fontsize=8.5)
    axes.set(ylim=(len(differences) - 0.4, -0.6), xlabel="change in win rate, points, with 95% intervals")
    figure.suptitle(title)
    tidy_axes(axes, "x")
    save_figure(figure, path)


def _colour_of(low: float, high: float) -> str:
    """One colour for a clear gain, one for a clear loss, and one for an interval that holds zero."""
    if low > 0:
        return COLOURS[0]
    return COLOURS[1] if high < 0 else COLOURS[-1]
