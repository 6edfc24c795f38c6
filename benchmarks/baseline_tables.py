"""Write the tables and the picture of docs/benchmark.md from the shipped baselines and references.

python benchmarks/baseline_tables.py
"""

import re
from pathlib import Path

from solitaire_training.benchmark.figures import learning_curves
from solitaire_training.benchmark.plan import TEST_DEAL_COUNT
from solitaire_training.benchmark.references import CEILING, FLOOR
from solitaire_training.benchmark.results import SHIPPED, shipped_baselines, win_rate_of
from solitaire_training.benchmark.standings import Standings
from solitaire_training.benchmark.tasks import STANDARD, tasks_named
from solitaire_training.evaluation.plots import save_figure
from solitaire_training.evaluation.seeds import mean_score
from solitaire_training.evaluation.wording import markdown_table

ROOT = Path(__file__).parents[1]
HEADINGS = ["task", "learner", "learning rate", "won", "score"]


def baseline_row(task, group, references):
    settings = group.runs[0].details["settings"]
    learners_own = settings.get("settings", settings)  # an outside learner has them apart
    return [
        f"`{task}`",
        f"`{group.label.removesuffix(SHIPPED)}`",
        f"{learners_own['learning_rate']:g}",
        str(group.win_rate),
        mean_score([references.scores(group.wins)]).as_score(),
    ]


def baselines_table(standings):
    rows = []
    gaps = []
    for task, learners in standings.groups.items():
        references = standings.references[task]
        for label, group in learners.items():
            rows.append(baseline_row(task, group, references))
            if gap := group.gap(references):
                gaps.append(f"On `{task}`, `{label.removesuffix(SHIPPED)}` has a net gap of {gap.as_points()} points.")
    return "\n\n".join([markdown_table(HEADINGS, rows), *gaps])


def references_table(standings):
    rows = [
        [f"`{task}`", *(str(win_rate_of(references.test[name])) for name in (FLOOR, CEILING))]
        for task, references in standings.references.items()
    ]
    return markdown_table(["task", "floor", "ceiling"], rows)


def main():
    standings = Standings.of(shipped_baselines(tasks_named([STANDARD]), TEST_DEAL_COUNT), ROOT / "runs/references.json")
    tables = {"baselines": baselines_table(standings), "references": references_table(standings)}

    def replaced(match):
        return f"<!-- table: {match[1]} -->\n\n{tables[match[1]]}\n\n<!-- end -->"

    page = ROOT / "docs/benchmark.md"
    text = re.sub(r"<!-- table: (\w+) -->.*?<!-- end -->", replaced, page.read_text(encoding="utf-8"), flags=re.DOTALL)
    page.write_text(text, encoding="utf-8")
    save_figure(learning_curves(standings), ROOT / "docs/images/curves.png")


if __name__ == "__main__":
    main()
