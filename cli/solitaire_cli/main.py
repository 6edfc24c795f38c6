"""Assemble the subcommands, and turn errors into one line."""

import errno
import io
import sys
from typing import Annotated

import typer

from solitaire_cli.commands.compare import compare
from solitaire_cli.commands.dataset import dataset
from solitaire_cli.commands.deal import deal
from solitaire_cli.commands.experiment import benchmark, experiment
from solitaire_cli.commands.hint import hint
from solitaire_cli.commands.play import follow, play
from solitaire_cli.commands.replay import replay
from solitaire_cli.commands.review import review
from solitaire_cli.commands.serve import serve
from solitaire_cli.commands.solve import solve
from solitaire_cli.commands.study import study
from solitaire_cli.commands.train import train
from solitaire_cli.commands.tune import tune
from solitaire_cli.stopping import stopping_tidily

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
