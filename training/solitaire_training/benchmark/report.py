"""Write the report of an experiment: tables, figures, and the results as data."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

from solitaire_env.formats import write_atomically
from solitaire_training.benchmark.figures import learning_curves, performance_profiles
from solitaire_training.benchmark.latex import latex_table
from solitaire_training.benchmark.plan import TEST_DEAL_COUNT
from solitaire_training.benchmark.references import CEILING, FLOOR, REFERENCES, UNTRAINED, References
from solitaire_training.benchmark.results import (
    BASELINE_SEEDS,
    EXPERIMENT_RESULTS,
    Failure,
    RunResult,
    shipped_baselines,
    this_release,
    win_rate_of,
    wins_by_deal,
)
from solitaire_training.benchmark.standings import Group, Standings, name_with_notes, validation_of
from solitaire_training.benchmark.tasks import TASKS, NamedTask
from solitaire_training.evaluation.plots import save_figure
from solitaire_training.evaluation.seeds import FEWEST_SEEDS, mean_score, mean_win_rate
from solitaire_training.evaluation.statistics import Estimate, unpaired_difference
from solitaire_training.evaluation.wording import MARK, describe_counting, describe_options, markdown_table

REPORT_FILES = (
    "report.md",
    "results.json",
    "table.tex",
    "references.json",
    "curves.png",
    "curves.pdf",
    "profiles.png",
    "profiles.pdf",
)

_METHOD = f"""\
A learner's win rate is the mean over its seeds. Its 95% interval carries the luck of the seeds and of the test deals,
and scores, gaps and differences are paired by deal. With fewer than {FEWEST_SEEDS} seeds there is no interval, and no
learner is set against another. Seeds that either learn or fail defeat any interval, so read each seed too. The
reference agents have Wilson's interval over the same deals. A score is 0 at the floor, `{FLOOR}`, a learner that never
looks at the observation, and 1 at `{CEILING}`. Steps are counted beneath every env and batch, unless they are
"as reported". CPU time is all that a run spent, less our evaluations."""
_CURVES = "Learning curves: each seed, the mean with its interval across seeds, and the references, on validation deals"
_REFERENCE_NAMES = {FLOOR: f"floor: {FLOOR}, which never looks", CEILING: f"ceiling: {CEILING} (looks ahead)"}
_FIGURE_SUFFIXES = (".png", ".pdf")

Row = dict[str, str]  # cells by heading


def write_report(out: Path, outcomes: Sequence[RunResult | Failure]) -> str:
    """Write report.md with its figures, table.tex and results.json, and return the tables. A run must have finished."""
    results = [each for each in outcomes if isinstance(each, RunResult)]
    failures = [each for each in outcomes if isinstance(each, Failure)]
    deals = len(results[0].test_wins)
    shipped = shipped_baselines({each.task for each in outcomes}, deals)
    standings = Standings.of([*results, *shipped], out / "references.json")

    EXPERIMENT_RESULTS.write(out / "results.json", _as_json(standings, results, failures))
    write_atomically(out / "table.tex", latex_table(standings))
    pictures = _write_figures(out, standings)
    text = report_tables(standings)
    if failures:
        text += "\n\n## Failed runs\n\n" + "\n".join(f"    {failure}" for failure in failures)
    write_atomically(out / "report.md", "\n\n".join(["# Experiment", _METHOD, text, *pictures]) + "\n")
    return text


def _write_figures(out: Path, standings: Standings) -> list[str]:
    """Return the Markdown that shows them."""
    figures = {"curves": (_CURVES, learning_curves(standings))}
    if standings.aggregates():
        figures["profiles"] = ("Performance profiles", performance_profiles(standings))
    for name, (_, figure) in figures.items():
        for suffix in _FIGURE_SUFFIXES:
            save_figure(figure, out / f"{name}{suffix}")
    return [f"![{caption}]({name}.png)" for name, (caption, _) in figures.items()]


def _as_json(standings: Standings, results: Sequence[RunResult], failures: Sequence[Failure]) -> dict[str, Any]:
    return {
        "release": this_release(),
        "runs": [result.as_json() for result in results],
        "learners": [
            group.as_json(standings.references[task])
            for task, learners in standings.groups.items()
            for group in learners.values()
        ],
        "references": [
            _reference_as_json(task, name, references)
            for task, references in standings.references.items()
            for name in REFERENCES
        ],
        "aggregates": [each.as_json() for aggregates in standings.aggregates().values() for each in aggregates],
        "pairs": [pair.as_json() for pair in standings.pairs()],
        "failures": [failure._asdict() for failure in failures],
    }


def _reference_as_json(task: str, name: str, references: References) -> dict[str, Any]:
    wins = references.test[name]
    gap = _plain_gap(name, references)._asdict() if references.pool else None
    return {"task": task, "agent": name, "test_deals": len(wins), "test": win_rate_of(wins)._asdict(), "gap": gap}


def _plain_gap(name: str, references: References) -> Estimate:
    return unpaired_difference(wins_by_deal(references.pool[name]) > 0, wins_by_deal(references.test[name]) > 0)


def report_tables(standings: Standings) -> str:
    parts = [part for task in standings.groups for part in _task_section(standings, task)]
    return "\n\n".join([*parts, *_aggregate_sections(standings), *_pair_section(standings)])


def _task_section(standings: Standings, task: str) -> Iterator[str]:
    groups = list(standings.groups[task].values())
    references = standings.references[task]
    named = TASKS.get(task)
    yield f"## {task}, {standings.test_deals:,} test deals"
    if named:
        yield _describe_task(named)
    rows = [_learner_row(group, references, named) for group in groups]
    yield _table_of([*rows, *(_reference_row(name, references) for name in REFERENCES)])
    terms = standings.terms(task)
    yield f"Every learner is tested with {_choice_in_words(terms.evaluations, terms.evaluation_deals)}."
    for group in groups:
        yield from _notes_on(group, terms)
    if references.pool:
        gaps = ", ".join(f"{name} {_plain_gap(name, references).as_points()}" for name in UNTRAINED)
        yield f"A gap is net of the mean gap of three agents that never met these deals: {gaps}."
    yield " ".join(map(_where_it_ran, groups))
    if named and standings.test_deals > TEST_DEAL_COUNT:
        yield f"The shipped baselines played only {TEST_DEAL_COUNT:,} deals, and are left out."
    elif named and not any(group.is_shipped for group in groups):
        yield "This task has no baselines yet."
    if not references.can_score:
        yield f"This task has no scores, as {CEILING} won no more of these deals than the floor."


def _describe_task(task: NamedTask) -> str:
    if task.cpu_seconds and task.game_seconds:
        limits = f"{task.cpu_seconds / 60:g} CPU-minutes to train, and {1000 * task.game_seconds:g} ms for a game"
        return f"Any options and any planning, within {limits}."
    pool = f" on {len(task.pool)} deals" if task.pool else ""
    counting = describe_counting(task.options)
    return f"{task.steps:,} steps{pool}. Options: {describe_options(task.options)}. Counted as steps: {counting}."


def _choice_in_words(evaluations: int, evaluation_deals: int) -> str:
    if not evaluations:
        return "its last policy"
    return f"its best policy on {evaluation_deals:,} validation deals, at its start or one of {evaluations} even stages"


def _notes_on(group: Group, terms: NamedTask) -> Iterator[str]:
    if group.marks:
        yield f"\\{MARK} {group.label} is not like for like: it {'; it '.join(group.marks)}."
    usual = _choice_in_words(terms.evaluations, terms.evaluation_deals)
    for choice in dict.fromkeys(_choice_in_words(**validation_of(run)) for run in group.runs):
        if choice != usual:
            yield f"A run of {group.label} was tested instead with {choice}."
    if group.is_shipped and len(group.runs) < BASELINE_SEEDS:
        yield f"{group.label} has only {len(group.runs)} of a baseline's {BASELINE_SEEDS} seeds."


def _where_it_ran(group: Group) -> str:
    places = (
        f"solitaire-env {run.release} on {run.machine}" if run.release else "0.3.0 or before" for run in group.runs
    )
    return f"{group.label} ran with {', and '.join(dict.fromkeys(places))}."


def _learner_row(group: Group, references: References, task: NamedTask | None) -> Row:
    first = group.runs[0]
    row = {"learner": name_with_notes([group]), "won [95%]": str(group.win_rate)}
    if references.can_score:
        row["score [95%]"] = mean_score([references.scores(group.wins)]).as_score()
    row["each seed, %"] = " ".join(f"{100 * rate:.1f}" for rate in group.rates)
    if gap := group.gap(references):
        row["won of the pool"] = str(mean_win_rate(group.pool_wins))
        row["net gap, points [95%]"] = gap.as_points()
    row["steps"] = f"{mean(run.steps for run in group.runs):,.0f}"
    if group.steps_reported:
        row["steps"] += " as reported"
    row["CPU s"] = group.cpu_time
    if task and task.is_open:
        row["ms a game"] = f"{1000 * mean(run.game_seconds or 0 for run in group.runs):,.2f}"
    if task is None or task.is_open:
        row["options"] = describe_options(first.options)
        row["counted as steps"] = first.steps_counted
    return row


def _reference_row(name: str, references: References) -> Row:
    row = {"learner": _REFERENCE_NAMES.get(name, name), "won [95%]": str(win_rate_of(references.test[name]))}
    if references.can_score:
        row["score [95%]"] = f"{references.score_of(name):.2f}"
    if references.pool:
        row["won of the pool"] = str(win_rate_of(references.pool[name]))
    return row


def _aggregate_sections(standings: Standings) -> Iterator[str]:
    for tasks, aggregates in standings.aggregates().items():
        if len(tasks) == 1:
            continue
        if len(tasks) == len(standings.groups):
            yield f"## All {len(tasks)} tasks"
        else:
            yield f"## {len(tasks)} of the tasks\n\n{', '.join(tasks)}"
        yield _table_of([{"learner": each.name, "mean score [95%]": each.mean.as_score()} for each in aggregates])


def _pair_section(standings: Standings) -> Iterator[str]:
    pairs = list(standings.pairs())
    rows = [
        {
            "A": standings.name_of(pair.one, pair.tasks),
            "B": standings.name_of(pair.other, pair.tasks),
            "tasks of both": str(len(pair.tasks)),
            "score of A less B [95%]": pair.difference.as_score("+") if pair.difference else "",
            "chance that A beats B [95%]": str(pair.chance),
        }
        for pair in pairs
        if pair.chance
    ]
    if pairs:
        yield "## Learner against learner"
    if rows:
        yield _table_of(rows)
    if len(rows) < len(pairs):
        yield f"A learner is set against another only where both have {FEWEST_SEEDS} seeds or more."


def _table_of(rows: Sequence[Mapping[str, str]]) -> str:
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    return markdown_table(headings, [[row.get(heading, "") for heading in headings] for row in rows])
