"""`solitaire play`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from solitaire_cli.one_game import FileVariant, VariantOrFile


def play(
    target: VariantOrFile,
    deal: Annotated[int | None, Option(help="The deal number.  [default: a random one]")] = None,
    variant: FileVariant = None,
    save: Annotated[Path | None, Option(help="Where to keep the game.  [default: VARIANT-DEAL.json]")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file of --save if it exists.")] = False,
) -> None:
    """Play in the terminal. Every move is saved; give the saved file to go on."""
    from solitaire_training._play.sitting import sit_down
    from solitaire_training._play.terminal import Terminal

    Terminal(sit_down(target, variant, deal, save, overwrite)).run()
