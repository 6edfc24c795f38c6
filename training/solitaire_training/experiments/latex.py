"""An experiment's win rates as a LaTeX table."""

import re
from collections.abc import Sequence

from solitaire_training.evaluation.seeds import SeedEstimate
from solitaire_training.evaluation.tasks import MARK
from solitaire_training.experiments.groups import Group
from solitaire_training.experiments.references import REFERENCES
from solitaire_training.experiments.results import win_rate_of
from solitaire_training.experiments.scores import Standings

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
        r"\centering\small",
        rf"\caption{{{_caption(standings)}}}",
        rf"\begin{{tabular}}{{l{'c' * len(labels)}{'r' * len(REFERENCES)}}}",
        r"\toprule",
        _row(["Task", *map(_escaped, [*labels, *REFERENCES])]),
        r"\midrule",
    ]
    for task, learners in standings.groups.items():
        cells = [_learner_cell(learners[label]) if label in learners else "--" for label in labels]
        cells += [f"{100 * win_rate_of(standings.references[task].wins[name]).value:.1f}" for name in REFERENCES]
        lines.append(_row([_escaped(task), *cells]))
    for tasks, aggregates in standings.aggregates().items():
        if len(tasks) == len(standings.groups):
            scores = {each.label: _with_interval(each.mean, scale=1, digits=2) for each in aggregates}
            cells = [scores.get(label, "--") for label in labels]
            cells += [f"${_mean_score_of_reference(standings, name):.2f}$" for name in REFERENCES]
            lines += [r"\midrule", _row(["Mean score", *cells])]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table*}", ""])


def _mean_score_of_reference(standings: Standings, name: str) -> float:
    scores = [each.score(win_rate_of(each.wins[name]).value) for each in standings.references.values()]
    return sum(scores) / len(scores)


def _caption(standings: Standings) -> str:
    groups = [group for learners in standings.groups.values() for group in learners.values()]
    seed_counts = " or ".join(map(str, sorted({len(group.runs) for group in groups})))
    sentences = [
        f"Percent won of {standings.test_deals:,} test deals:",
        rf"the mean over {seed_counts} seeds, with its 95\% interval.",
        "A score is 0 for the blind learner, which never looks, and 1 for the planner.",
    ]
    used = {note for group in groups for note in _notes_of(group)}
    sentences += [f"$^{{{symbol}}}${words}" for note, (symbol, words) in _NOTES.items() if note in used]
    return " ".join(sentences)


def _notes_of(group: Group) -> list[str]:
    applies = {"marked": bool(group.marks), "looks ahead": group.may_look_ahead, "reported": group.steps_reported}
    return [note for note in _NOTES if applies[note]]


def _learner_cell(group: Group) -> str:
    symbols = "".join(_NOTES[note][0] for note in _notes_of(group))
    cell = _with_interval(group.win_rate, scale=100, digits=1)
    return f"{cell}$^{{{symbols}}}$" if symbols else cell


def _with_interval(estimate: SeedEstimate, scale: int, digits: int) -> str:
    value = f"${scale * estimate.value:.{digits}f}$"
    if estimate.low is None or estimate.high is None:
        return value
    return rf"{value} {{\scriptsize $[{scale * estimate.low:.{digits}f}, {scale * estimate.high:.{digits}f}]$}}"


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _escaped(text: str) -> str:
    """Labels and variants hold no backslash, tilde or caret."""
    return re.sub(r"[_&%$#{}]", r"\\\g<0>", text)
