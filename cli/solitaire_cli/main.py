"""Assemble the subcommands, and turn errors into one line."""

import errno
import sys

import typer

from solitaire_cli.compare import compare
from solitaire_cli.dataset import dataset
from solitaire_cli.deal import deal
from solitaire_cli.experiment import experiment
from solitaire_cli.hint import hint
from solitaire_cli.play import play
from solitaire_cli.replay import replay
from solitaire_cli.solve import solve
from solitaire_cli.study import study
from solitaire_cli.train import train
from solitaire_cli.tune import tune

app = typer.Typer(
    help="Gargantua, Gilbert and their relatives: train agents, compare them, solve deals and study the games.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (train, compare, experiment, solve, play, hint, replay, study, tune, deal, dataset):
    app.command()(command)


def run() -> None:
    try:
        app()
    except (ValueError, ModuleNotFoundError) as error:
        _fail(str(error))
    except OSError as error:
        remedy = " Free some space and run again; finished work is kept." if error.errno == errno.ENOSPC else ""
        _fail(f"{error.filename}: {error.strerror}.{remedy}" if error.filename else f"{error}{remedy}")
    except MemoryError:
        _fail("Out of memory. Ask for fewer deals, envs or workers.")


def _fail(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)
