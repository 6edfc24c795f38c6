"""Arguments of the subcommands that take a single game."""

from typing import Annotated

from typer import Argument, Option

from solitaire_cli.options import VARIANT_HELP

VariantOrFile = Annotated[
    str, Argument(metavar="VARIANT|FILE", help=f"A deal file, a game record, or a variant: {VARIANT_HELP}")
]
FileVariant = Annotated[str | None, Option(help="The variant of a file that names none, such as Solvitaire's.")]
