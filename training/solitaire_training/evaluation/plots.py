"""Plots. They use no pyplot, so they need no display and leave a user's figures alone."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from solitaire_agents.agent import labelled
from solitaire_env import InputError
from solitaire_env.formats import check_writable, write_atomically
from solitaire_env.game import is_bisley
from solitaire_training.evaluation.statistics import Estimate
from solitaire_training.evaluation.winnability import Winnability

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import Formatter

COLOURS = ("#2a6f97", "#d1722f", "#4c956c", "#8e5ea2", "#b23a48", "#6c757d")
GREY = "#555555"
_FORMATS = (".png", ".svg", ".pdf")
_LONGEST_LABEL = 44


def new_figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure  # slow to import, and most programs draw nothing

    return Figure(figsize=(width, height), layout="constrained")


def percent_formatter() -> "Formatter":
    """Only the decimals that a tick needs, so that panels with other ranges read alike."""
    from matplotlib.ticker import FuncFormatter

    return FuncFormatter(lambda share, _: f"{100 * share:g}%")


def check_plot_path(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"Cannot tell what kind of picture {path} is. End its name in {', '.join(_FORMATS)}.")
    check_writable(path)


def save_figure(figure: "Figure", path: Path) -> None:
    check_plot_path(path)
    from matplotlib import rc_context

    picture = io.BytesIO()
    with rc_context({"pdf.fonttype": 42}):  # TrueType, as publishers refuse the default Type 3
        figure.savefig(picture, format=path.suffix[1:].lower(), dpi=130)
    write_atomically(path, picture.getvalue())


def tidy_axes(axes: "Axes", grid: str) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axis = axes.xaxis if grid == "x" else axes.yaxis
    axis.grid(color="#e4e4e4")
    axes.set_axisbelow(True)


def literal(text: str) -> str:
    """Keep matplotlib from reading a user's text as mathematics."""
    return text.replace("$", r"\$")


def _shortened(name: str) -> str:
    if len(name) <= _LONGEST_LABEL:
        return name
    return "…" + name[1 - _LONGEST_LABEL :]


def plot_win_rates(
    path: Path, title: str, rates: Mapping[str, Estimate], tasks: Sequence[str], ceiling: Winnability | None, note: str
) -> None:
    bar_count = len(rates) + 1 if ceiling else len(rates)
    figure = new_figure(9, 1.7 + 0.55 * bar_count)
    axes = figure.subplots()
    labels = [literal(_shortened(name)) for name in rates]
    figure.supxlabel(literal(f"Grey text is the task played.\n{note}".strip()), fontsize=8, color=GREY)
    for row, task in enumerate(tasks):
        place: Any = {"xycoords": axes.get_yaxis_transform(), "xytext": (-7, -8), "textcoords": "offset points"}
        axes.annotate(task, (0, row), ha="right", va="top", fontsize=7, color=GREY, **place)
    for row, rate in enumerate(rates.values()):
        errors = [[rate.value - rate.low], [rate.high - rate.value]]
        axes.barh(row, rate.value, height=0.62, xerr=errors, color=COLOURS[0], capsize=3)
        axes.text(rate.high + 0.012, row, f"{rate.value:.1%}", va="center")
    if ceiling:
        least = ceiling.at_least
        most = ceiling.at_most
        row = len(rates)
        axes.barh(row, least.value, height=0.62, color="#c4c9ce")
        axes.barh(row, most.value - least.value, left=least.value, height=0.62, color="#eef0f2", hatch="///")
        axes.hlines(row, least.low, most.high, color="black")
        span = f"{least.value:.1%}"
        if most.value - least.value >= 0.0005:
            span += f" to {most.value:.1%}"
        axes.text(0.012, row, f"{span} winnable", va="center")
        labels.append(labelled("solver", sees_hidden_cards=not is_bisley(ceiling.rules)))
    axes.set_yticks(range(len(labels)), labels)
    axes.invert_yaxis()
    axes.set_xticks([0, 0.2, 0.4, 0.6, 0.8, 1])
    axes.set(xlim=(0, 1.09), xlabel="deals won, with 95% intervals", title=title)
    axes.xaxis.set_major_formatter(percent_formatter())
    tidy_axes(axes, "x")
    save_figure(figure, path)
