"""What a long run shows on standard error, and how it holds back Ctrl-C and SIGTERM until it can stop cleanly."""

import contextlib
import os
import signal
import threading
from collections.abc import Iterator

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


_NOTICE = b"\nStopping at the next safe point. Ctrl-C again stops at once.\n"


class _Abandoned(BaseException):
    pass


class HeldSignals(list[int]):
    """The numbers of the signals that have arrived."""

    abandons_work = False

    @contextlib.contextmanager
    def abandoning(self) -> Iterator[None]:
        """A signal ends the block at once, and stays held. It is for work that changes nothing."""
        with contextlib.suppress(_Abandoned):
            try:
                self.abandons_work = True
                yield
            finally:
                self.abandons_work = False


@contextlib.contextmanager
def signals_deferred() -> Iterator[HeldSignals]:
    """Collect Ctrl-C and SIGTERM in a list, and deliver the first when the block ends. A second Ctrl-C is not held."""
    received = HeldSignals()

    def hold(number: int, _: object) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.append(number)
        if number == signal.SIGINT:
            os.write(2, _NOTICE)  # `print` may be in the middle of a line, and cannot be entered again
        if received.abandons_work:
            received.abandons_work = False
            raise _Abandoned

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    # A worker ignores Ctrl-C, and leaves it to its parent.
    handlers = {number: signal.signal(number, hold) for number in numbers if signal.getsignal(number) != signal.SIG_IGN}
    try:
        yield received
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])
        raise KeyboardInterrupt  # the caller's handler returned, but the run has stopped all the same
