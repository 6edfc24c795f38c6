"""Assemble the subcommands, and turn errors into one line."""

import contextlib
import errno
import io
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Annotated, NoReturn

import typer

from solitaire_cli.commands.coach import hint, replay, review
from solitaire_cli.commands.compare import compare, dataset, study, tune
from solitaire_cli.commands.experiment import benchmark, experiment
from solitaire_cli.commands.play import follow, play, serve
from solitaire_cli.commands.solve import deal, solve
from solitaire_cli.commands.train import train

app = typer.Typer(
    help="Gargantua, Gilbert and their relatives: train agents, compare them, solve deals and study the games.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    train,
    compare,
    benchmark,
    experiment,
    solve,
    serve,
    play,
    follow,
    hint,
    review,
    replay,
    study,
    tune,
    deal,
    dataset,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"solitaire-env {version('solitaire-env')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """The options that come before a subcommand."""


def run() -> None:
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):  # a name or a typed line may hold what the terminal cannot
            stream.reconfigure(errors="backslashreplace")
    try:
        with stopping_tidily():
            app()
    except ValueError as error:
        from solitaire_env import InputError

        if not isinstance(error, InputError):  # a bug, whose traceback is needed
            raise
        _fail(str(error))
    except OSError as error:
        remedy = " Free some space and run again." if error.errno == errno.ENOSPC else ""
        _fail(f"{error.filename}: {error.strerror}.{remedy}" if error.filename else f"{error}{remedy}")
    except MemoryError:
        _fail("Out of memory. Ask for fewer deals, envs or workers.")


def _fail(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)


# Make every request to stop an exception that arrives, so that drafts and workers are cleared away.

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
