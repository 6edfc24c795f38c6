"""`solitaire play`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from solitaire_cli.commands.options import FileVariant, VariantOrFile


def play(
    target: VariantOrFile,
    deal: Annotated[int | None, Option(help="The deal number.  [default: a random one]")] = None,
    variant: FileVariant = None,
    save: Annotated[Path | None, Option(help="Where to keep the game.  [default: VARIANT-DEAL.json]")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file of --save if it exists.")] = False,
) -> None:
    """Play in the terminal. Every move is saved; give the saved file to go on."""
    from solitaire_cli.terminal.saved_game import open_game
    from solitaire_cli.terminal.screen import Terminal

    Terminal(open_game(target, variant, deal, save, overwrite)).run()
