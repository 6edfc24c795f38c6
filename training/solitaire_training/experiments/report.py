"""The report of an experiment: learning curves and test win rates, with intervals across seeds."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean

from solitaire_env.formats import write_atomically
from solitaire_training.evaluation.markdown import markdown_table
from solitaire_training.evaluation.playing import evaluate
from solitaire_training.evaluation.statistics import Estimate, interquartile_mean
from solitaire_training.evaluation.tasks import MARK, describe_options
from solitaire_training.experiments.curves import plot_curves
from solitaire_training.experiments.groups import Group, Groups, Pair, group_runs, pair_learners, variant_of
from solitaire_training.experiments.results import EXPERIMENT_RESULTS, Failure, RunResult, shipped_baselines

_METHOD = """\
The interquartile mean (IQM) across seeds has a stratified bootstrap interval, which is too narrow with fewer than about
five seeds (Agarwal et al., 2021). Each seed has Wilson's interval across deals. Our learners are tested with the policy
that did best on validation deals, and others with the one that they return."""
_FOOTNOTE = f"{MARK} Other options or another budget than the named task, or else the first row, has."


def write_report(out: Path, outcomes: Sequence[RunResult | Failure]) -> str:
    """Write report.md, curves.png and results.json, and return the tables. Some run must have finished."""
    results = [each for each in outcomes if isinstance(each, RunResult)]
    failures, deals = [each for each in outcomes if isinstance(each, Failure)], len(results[0].test_wins)
    groups = group_runs([*results, *shipped_baselines({each.task for each in outcomes}, deals)])
    greedy = {task: evaluate("greedy", variant_of(task), deals).win_rate for task in groups}
    pairs = list(pair_learners(groups))

    tables = [_task_table(task, learners, greedy[task], deals) for task, learners in groups.items()]
    tables += _across_tasks(groups) + _pair_table(pairs)
    tables += [_FOOTNOTE] * any(group.differs for learners in groups.values() for group in learners.values())
    tables += ["## Failed runs\n\n" + "\n".join(f"    {failure}" for failure in failures)] * bool(failures)
    summary = {
        "learners": [group.as_json() for learners in groups.values() for group in learners.values()],
        "pairs": [pair.as_json() for pair in pairs],
        "failures": [failure._asdict() for failure in failures],
    }
    EXPERIMENT_RESULTS.write(out / "results.json", {"runs": [result.as_json() for result in results]} | summary)
    plot_curves(out / "curves.png", groups, greedy)
    text = "\n\n".join(tables)
    write_atomically(out / "report.md", f"# Experiment\n\n{_METHOD}\n\n{text}\n\n![Learning curves](curves.png)\n")
    return text


def _task_table(task: str, learners: Mapping[str, Group], greedy: Estimate, deals: int) -> str:
    headings = ["learner", "options", "steps", "counted as steps", "CPU s", "IQM [95%]", "each seed [95%]"]
    rows = [_row(group, deals) for group in learners.values()] + [["greedy", "default", "", "", "", "", str(greedy)]]
    return f"## {task}, {deals:,} test deals\n\n{markdown_table(headings, rows)}"


def _row(group: Group, deals: int) -> list[str]:
    first, seconds = group.runs[0], mean(run.cpu_seconds for run in group.runs)
    seeds = "; ".join(str(run.test) for run in group.runs)
    seeds += f" (of {len(first.test_wins):,} deals)" * (len(first.test_wins) != deals)
    rate = str(interquartile_mean([group.rates])) if group.runs[1:] else ""
    return [
        group.marked_label,
        describe_options(first.options),
        group.budget,
        first.steps_counted,
        f"{seconds:.0f}",
        rate,
        seeds,
    ]


def _across_tasks(groups: Groups) -> list[str]:
    everywhere = [label for label in next(iter(groups.values())) if all(label in each for each in groups.values())]
    rows = [
        [
            label + f" {MARK}" * any(each[label].differs for each in groups.values()),
            str(interquartile_mean([each[label].rates for each in groups.values()])),
        ]
        for label in everywhere
    ]
    return [f"## All {len(groups)} tasks\n\n{markdown_table(['learner', 'IQM [95%]'], rows)}"] * (
        len(groups) > 1 and bool(rows)
    )


def _pair_table(pairs: Sequence[Pair]) -> list[str]:
    headings = ["A", "B", "tasks of both", "IQM of A [95%]", "IQM of B [95%]", "chance that A beats B [95%]"]
    rows = [
        [
            pair.one,
            pair.other,
            str(len(pair.tasks)),
            *map(str, pair.means),
            str(pair.chance) + f" {MARK}" * pair.differs,
        ]
        for pair in pairs
    ]
    return [f"## Learner against learner\n\n{markdown_table(headings, rows)}"] if rows else []
