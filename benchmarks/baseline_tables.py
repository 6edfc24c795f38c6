"""Write the tables and the picture of docs/benchmark.md from the shipped baselines and references.

python benchmarks/baseline_tables.py
"""

import re
from pathlib import Path

from solitaire_training.evaluation.markdown import markdown_table
from solitaire_training.evaluation.plots import save_figure
from solitaire_training.evaluation.seeds import mean_score
from solitaire_training.experiments.experiment import TEST_DEAL_COUNT
from solitaire_training.experiments.figures import learning_curves
from solitaire_training.experiments.groups import group_runs
from solitaire_training.experiments.references import REFERENCES, shipped_references
from solitaire_training.experiments.results import SHIPPED, shipped_baselines, win_rate_of
from solitaire_training.experiments.scores import Standings
from solitaire_training.experiments.suite import QUICK, STANDARD, TASKS, tasks_named

DOCS = Path(__file__).parents[1] / "docs"
HEADINGS = ["task", "learner", "learning rate", "won", "score", "each seed, %", "CPU s"]


def baseline_groups(tasks):
    groups = group_runs(shipped_baselines(tasks, TEST_DEAL_COUNT))
    return {task: groups[task] for task in tasks if task in groups}


def baseline_row(task, group):
    settings = group.runs[0].details["settings"]
    learners_own = settings.get("settings", settings)  # an outside learner has them apart
    references = shipped_references(task)
    return [
        f"`{task}`",
        f"`{group.label.removesuffix(SHIPPED)}`",
        f"{learners_own['learning_rate']:g}",
        str(group.win_rate),
        mean_score([[references.score(rate) for rate in group.rates]]).as_score(),
        " ".join(f"{100 * rate:.1f}" for rate in group.rates),
        group.cpu_time,
    ]


def baselines_of(suite):
    tasks = tasks_named([suite])
    groups = baseline_groups(tasks)
    parts = []
    if groups:
        rows = [baseline_row(task, group) for task, learners in groups.items() for group in learners.values()]
        parts.append(markdown_table(HEADINGS, rows))
    for task, learners in groups.items():
        parts += [
            f"On `{task}`, `{label.removesuffix(SHIPPED)}` wins {100 * group.gap.value:.1f} points more of its "
            f"training deals than of the test deals{gap_interval(group.gap)}."
            for label, group in learners.items()
            if group.gap
        ]
    missing = [f"`{task}`" for task in tasks if task not in groups]
    if missing:
        parts.append(f"No baseline has been run on {', '.join(missing)}.")
    return "\n\n".join(parts)


def gap_interval(gap):
    return "" if gap.low is None else f", with an interval of [{100 * gap.low:.1f}, {100 * gap.high:.1f}]"


def references_table():
    rows = []
    for task in [*tasks_named([STANDARD]), *tasks_named([QUICK])]:
        wins = shipped_references(task).wins
        rows.append([f"`{task}`", *(str(win_rate_of(wins[name])) for name in REFERENCES)])
    return markdown_table(["task", *(f"`{name}`" for name in REFERENCES)], rows)


def with_current_tables(page):
    """Each table stands between two comments that name it."""
    tables = {task.suite: baselines_of(task.suite) for task in TASKS.values()} | {"references": references_table()}

    def replaced(match):
        return f"<!-- table: {match[1]} -->\n\n{tables[match[1]]}\n\n<!-- end -->"

    return re.sub(r"<!-- table: (\w+) -->.*?<!-- end -->", replaced, page, flags=re.DOTALL)


def main():
    page = DOCS / "benchmark.md"
    page.write_text(with_current_tables(page.read_text(encoding="utf-8")), encoding="utf-8")
    groups = baseline_groups(tasks_named([STANDARD])) or baseline_groups(tasks_named([QUICK]))
    standings = Standings(groups, {task: shipped_references(task) for task in groups}, TEST_DEAL_COUNT)
    save_figure(learning_curves(standings), DOCS / "images/curves.png")


if __name__ == "__main__":
    main()
