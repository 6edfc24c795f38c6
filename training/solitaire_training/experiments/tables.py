"""The tables of an experiment's report, in Markdown."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import mean

from solitaire_training.evaluation.markdown import markdown_table
from solitaire_training.evaluation.seeds import mean_score, mean_win_rate
from solitaire_training.evaluation.tasks import MARK, describe_counting, describe_options
from solitaire_training.experiments.groups import Group, name_with_notes
from solitaire_training.experiments.references import CEILING, FLOOR, REFERENCES, References
from solitaire_training.experiments.results import BASELINE_SEEDS, win_rate_of
from solitaire_training.experiments.scores import Standings
from solitaire_training.experiments.suite import TASKS, NamedTask

_REFERENCE_NAMES = {FLOOR: f"floor: {FLOOR}, which never looks", CEILING: f"ceiling: {CEILING} (looks ahead)"}

Row = dict[str, str]  # cells by heading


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
    rows = [_learner_row(group, references, named, standings.test_deals) for group in groups]
    rows += [_reference_row(name, references, standings.test_deals) for name in REFERENCES]
    yield _table_of(rows)
    for group in groups:
        if group.marks:
            yield f"\\{MARK} {group.label} is not like for like: it {'; it '.join(group.marks)}."
        if group.is_shipped and len(group.runs) < BASELINE_SEEDS:
            yield f"{group.label} has only {len(group.runs)} of a baseline's {BASELINE_SEEDS} seeds."
    if named and not any(group.is_shipped for group in groups):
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


def _learner_row(group: Group, references: References, task: NamedTask | None, deals: int) -> Row:
    first = group.runs[0]
    row = {"learner": name_with_notes([group]), "won [95%]": f"{group.win_rate}{_of_deals(first.test_wins, deals)}"}
    if references.can_score:
        row["score [95%]"] = mean_score([[references.score(rate) for rate in group.rates]]).as_score()
    row["each seed, %"] = " ".join(f"{100 * rate:.1f}" for rate in group.rates)
    if group.gap:
        row["won of its training deals"] = str(mean_win_rate(group.pool_rates))
        row["gap [95%]"] = str(group.gap)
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


def _reference_row(name: str, references: References, deals: int) -> Row:
    """On all the deals that it has played, as the scores rest on those."""
    wins = references.wins[name]
    row = {"learner": _REFERENCE_NAMES.get(name, name), "won [95%]": f"{win_rate_of(wins)}{_of_deals(wins, deals)}"}
    if references.can_score:
        row["score [95%]"] = f"{references.score(win_rate_of(wins).value):.2f}"
    return row


def _of_deals(wins: str, usual_count: int) -> str:
    return "" if len(wins) == usual_count else f" of {len(wins):,} deals"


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
    rows = [
        {
            "A": standings.name_of(pair.one, pair.tasks),
            "B": standings.name_of(pair.other, pair.tasks),
            "tasks of both": str(len(pair.tasks)),
            "score of A less B [95%]": pair.difference.as_score("+") if pair.difference else "",
            "chance that A beats B [95%]": str(pair.chance),
        }
        for pair in standings.pairs()
    ]
    if rows:
        yield "## Learner against learner"
        yield _table_of(rows)


def _table_of(rows: Sequence[Mapping[str, str]]) -> str:
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    return markdown_table(headings, [[row.get(heading, "") for heading in headings] for row in rows])
