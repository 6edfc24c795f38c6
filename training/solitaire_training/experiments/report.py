"""Write the report of an experiment: tables, figures, and the results as data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from solitaire_env.formats import write_atomically
from solitaire_training.evaluation.plots import save_figure
from solitaire_training.evaluation.seeds import FEWEST_SEEDS
from solitaire_training.experiments.figures import learning_curves, performance_profiles
from solitaire_training.experiments.groups import group_runs
from solitaire_training.experiments.latex import latex_table
from solitaire_training.experiments.references import CEILING, FLOOR, references_for
from solitaire_training.experiments.results import (
    EXPERIMENT_RESULTS,
    Failure,
    RunResult,
    shipped_baselines,
    win_rate_of,
)
from solitaire_training.experiments.scores import Standings
from solitaire_training.experiments.tables import report_tables

_METHOD = f"""\
A learner's win rate is the mean over its seeds, with Student's 95% interval. There is none for fewer than
{FEWEST_SEEDS} seeds, or where all won alike. Seeds that either learn or fail defeat any interval, so read each seed
too. The reference agents have Wilson's interval over deals. A score is 0 at the floor, `{FLOOR}`, a learner that never
looks at the observation, and 1 at `{CEILING}`. Steps are counted by the task's envs, unless they are "as reported".
On the tasks of `standard` and `accelerator` every learner is tested with its best policy on validation deals.
Elsewhere ours are, and an outside learner is tested with the policy that it returns."""
_FIGURE_SUFFIXES = (".png", ".pdf")


def write_report(out: Path, outcomes: Sequence[RunResult | Failure]) -> str:
    """Write report.md with its figures, table.tex and results.json, and return the tables. A run must have finished."""
    results = [each for each in outcomes if isinstance(each, RunResult)]
    failures = [each for each in outcomes if isinstance(each, Failure)]
    deals = len(results[0].test_wins)
    groups = group_runs([*results, *shipped_baselines({each.task for each in outcomes}, deals)])
    references = {task: references_for(task, deals, out / "references.json") for task in groups}
    standings = Standings(groups, references, deals)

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
    figures = {"curves": ("Learning curves: each seed, and the mean with its interval", learning_curves(standings))}
    if standings.aggregates():
        figures["profiles"] = ("Performance profiles", performance_profiles(standings))
    for name, (_, figure) in figures.items():
        for suffix in _FIGURE_SUFFIXES:
            save_figure(figure, out / f"{name}{suffix}")
    return [f"![{caption}]({name}.png)" for name, (caption, _) in figures.items()]


def _as_json(standings: Standings, results: Sequence[RunResult], failures: Sequence[Failure]) -> dict[str, Any]:
    return {
        "runs": [result.as_json() for result in results],
        "learners": [group.as_json() for learners in standings.groups.values() for group in learners.values()],
        "references": [
            {"task": task, "agent": name, "test_deals": len(wins), "test": win_rate_of(wins)._asdict()}
            for task, references in standings.references.items()
            for name, wins in references.wins.items()
        ],
        "aggregates": [each.as_json() for aggregates in standings.aggregates().values() for each in aggregates],
        "pairs": [pair.as_json() for pair in standings.pairs()],
        "failures": [failure._asdict() for failure in failures],
    }
