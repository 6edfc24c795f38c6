"""Progress bars and notices. They go to standard error, so that results can be piped."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

_CONSOLE = Console(stderr=True)


def progress_bar(shown: bool) -> Progress:
    columns = (BarColumn(bar_width=20), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn())
    label = TextColumn("{task.description}", markup=False)
    return Progress(label, *columns, console=_CONSOLE, disable=not shown, refresh_per_second=2)


def notify(message: str) -> None:
    _CONSOLE.print(message, markup=False, highlight=False, soft_wrap=True)
