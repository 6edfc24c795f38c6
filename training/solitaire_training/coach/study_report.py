"""The report of a study: Markdown, a plot for each question, and the figures as JSON."""

from pathlib import Path

from solitaire_env.formats import JsonFormat, write_atomically
from solitaire_env.game import describe_deals
from solitaire_training.coach.study import Study
from solitaire_training.evaluation.plots import COLOURS, new_figure, save_figure, tidy_axes
from solitaire_training.evaluation.statistics import Estimate
from solitaire_training.evaluation.wording import describe_options, markdown_table

REPORT_FILE = "report.md"
_FORMAT = JsonFormat("study", 1)
_SORTED_BY_EFFECT = ("habits", "deals")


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
    for name, title, explanation, differences in findings:
        if name in _SORTED_BY_EFFECT:
            differences = dict(sorted(differences.items(), key=lambda item: item[1].value))
        table = markdown_table(["", "points [95%]"], [[label, each.as_points()] for label, each in differences.items()])
        if out:
            _plot(out / f"{name}.png", f"{title}: {agent} on {rules.name}, {describe_deals(deals)}", differences)
        parts += [f"## {title}", explanation, table, f"![{title}]({name}.png)"]
        figures[name] = {label: each._asdict() for label, each in differences.items()}
    summary = {"variant": rules.name, "command": command, "deals": len(deals), "win_rate": baseline._asdict()}
    if out:
        _FORMAT.write(out / "study.json", summary | {"agent": agent, "task": task, "differences": figures})
        write_atomically(out / REPORT_FILE, "\n\n".join(parts) + "\n")
    return "\n\n".join(part for part in parts if not part.startswith("!["))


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
