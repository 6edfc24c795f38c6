"""Progress bars and notices. They go to standard error, so that results can be piped."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

# A notebook is treated as a terminal, as rich would need ipywidgets to draw a bar there.
_CONSOLE = Console(stderr=True, force_jupyter=False, force_terminal=Console().is_jupyter or None)


def is_watched() -> bool:
    """Whether this is a terminal or a notebook, and not a log."""
    return _CONSOLE.is_terminal


def progress_bar(shown: bool) -> Progress:
    columns = (BarColumn(bar_width=20), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn())
    label = TextColumn("{task.description}", markup=False)
    return Progress(label, *columns, console=_CONSOLE, disable=not shown, refresh_per_second=2)


def notify(message: str) -> None:
    _CONSOLE.print(message, markup=False, highlight=False, soft_wrap=True)
