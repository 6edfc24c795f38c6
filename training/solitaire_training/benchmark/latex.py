"""An experiment's win rates as a LaTeX table."""

import math
import re
from collections.abc import Sequence

from solitaire_training.benchmark.references import CEILING, REFERENCES
from solitaire_training.benchmark.results import this_release, win_rate_of
from solitaire_training.benchmark.standings import Aggregate, Group, Standings
from solitaire_training.evaluation.seeds import FEWEST_SEEDS, SeedEstimate
from solitaire_training.evaluation.wording import MARK

_LINE_BREAK = r"\\"
_NOTES = {
    "marked": (MARK, "Not like for like."),
    "looks ahead": (r"\dagger", "Its policy may look ahead."),
    "reported": (r"\ddagger", "Its steps are as reported, not counted."),
}


def latex_table(standings: Standings) -> str:
    """A row for each task, and a column for each learner and reference. It needs the package booktabs."""
    labels = standings.labels
    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table*}",
        r"\centering\footnotesize",
        r"\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{_caption(standings)}}}",
        rf"\begin{{tabular}}{{l{'c' * len(labels)}{'r' * len(REFERENCES)}}}",
        r"\toprule",
        _row(["Task", *map(_heading, [*labels, *REFERENCES])]),
        r"\midrule",
    ]
    for task, learners in standings.groups.items():
        cells = [_learner_cell(learners[label], standings) if label in learners else "--" for label in labels]
        cells += [f"{100 * win_rate_of(standings.references[task].test[name]).value:.1f}" for name in REFERENCES]
        lines.append(_row([_escaped(task), *cells]))
    for tasks, aggregates in standings.aggregates().items():
        if len(tasks) == len(standings.groups):
            scores = {each.label: _score_cell(each) for each in aggregates}
            cells = [scores.get(label, "--") for label in labels]
            cells += [f"${_mean_score_of_reference(standings, name):.2f}$" for name in REFERENCES]
            lines += [r"\midrule", _row(["Mean score", *cells])]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table*}", ""])


def _mean_score_of_reference(standings: Standings, name: str) -> float:
    scores = [each.score_of(name) for each in standings.references.values()]
    return sum(scores) / len(scores)


def _heading(label: str) -> str:
    if label == CEILING:
        return f"{label}$^{{{_NOTES['looks ahead'][0]}}}$"
    return rf"\shortstack{{{_escaped(label).replace(' (', _LINE_BREAK + '(')}}}"


def _all_groups(standings: Standings) -> list[Group]:
    return [group for learners in standings.groups.values() for group in learners.values()]


def _most_seeds(standings: Standings) -> int:
    return max(len(group.runs) for group in _all_groups(standings))


def _caption(standings: Standings) -> str:
    groups = _all_groups(standings)
    seeds = _most_seeds(standings)
    over_seeds = "one seed" if seeds == 1 else f"the mean over {seeds} seeds"
    if seeds >= FEWEST_SEEDS:
        over_seeds += r", with a 95\% interval over seeds and deals"
    sentences = [f"Percent won of {standings.test_deals:,} test deals in solitaire-env {this_release()}: {over_seeds}."]
    if any(len(group.runs) < seeds for group in groups):
        sentences.append("A subscript is a smaller number of seeds.")
    margin = _widest_margin_of_references(standings)
    sentences.append(rf"A reference agent's 95\% Wilson interval lies within {margin:.1f} points of its rate.")
    sentences.append("A score is 0 for the blind learner, which never looks, and 1 for the planner.")
    used = {"looks ahead", *(note for group in groups for note in _notes_of(group))}
    sentences += [f"$^{{{symbol}}}${words}" for note, (symbol, words) in _NOTES.items() if note in used]
    return " ".join(sentences)


def _widest_margin_of_references(standings: Standings) -> float:
    """In points, rounded up to a tenth. A page is too narrow for an interval in each of their cells."""
    rates = [win_rate_of(each.test[name]) for each in standings.references.values() for name in REFERENCES]
    widest = max(max(rate.high - rate.value, rate.value - rate.low) for rate in rates)
    return math.ceil(1000 * widest) / 10


def _notes_of(group: Group) -> list[str]:
    applies = {"marked": bool(group.marks), "looks ahead": group.may_look_ahead, "reported": group.steps_reported}
    return [note for note in _NOTES if applies[note]]


def _learner_cell(group: Group, standings: Standings) -> str:
    notes = ""
    if symbols := "".join(_NOTES[note][0] for note in _notes_of(group)):
        notes += f"^{{{symbols}}}"
    if len(group.runs) < _most_seeds(standings):
        notes += f"_{{{len(group.runs)}}}"
    return _with_interval(group.win_rate, scale=100, digits=1, notes=notes)


def _score_cell(aggregate: Aggregate) -> str:
    return _with_interval(aggregate.mean, scale=1, digits=2, notes="" if aggregate.like_for_like else f"^{{{MARK}}}")


def _with_interval(estimate: SeedEstimate, scale: int, digits: int, notes: str = "") -> str:
    value = f"${scale * estimate.value:.{digits}f}{notes}$"
    if estimate.low is None or estimate.high is None:
        return value
    return rf"{value} {{\scriptsize $[{scale * estimate.low:.{digits}f}, {scale * estimate.high:.{digits}f}]$}}"


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _escaped(text: str) -> str:
    """Labels and variants hold no backslash, tilde or caret."""
    return re.sub(r"[_&%$#{}]", r"\\\g<0>", text)
