"""Make every request to stop an exception that arrives, so that drafts and workers are cleared away."""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator
from typing import NoReturn

_RETRY_SECONDS = 0.02


class _Terminated(SystemExit):
    pass


@contextlib.contextmanager
def stopping_tidily() -> Iterator[None]:
    """By default SIGTERM and SIGHUP end the process on the spot."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]  # nohup ignores one
    report = sys.unraisablehook

    def ask_again(lost: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception raised in a destructor or a C callback, of which LLVM and h5py have many."""
        if isinstance(lost.exc_value, KeyboardInterrupt | _Terminated):
            number = signal.SIGINT if isinstance(lost.exc_value, KeyboardInterrupt) else signal.SIGTERM
            threading.Timer(_RETRY_SECONDS, signal.raise_signal, [number]).start()
        else:
            report(lost)

    sys.unraisablehook = ask_again
    for number in numbers:
        signal.signal(number, _terminate)
    try:
        yield
    finally:
        sys.unraisablehook = report
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _terminate(number: int, _: object) -> NoReturn:
    raise _Terminated(128 + number)
