"""`solitaire play` and `solitaire follow`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from solitaire_cli.commands.options import FileVariant, VariantOrFile

_FOLLOW_HELP = "A variant for a new game, a deal file with ?? for unknown cards, or a followed game to go on with."


def play(
    target: VariantOrFile,
    deal: Annotated[int | None, Option(help="The deal number.  [default: a random one]")] = None,
    variant: FileVariant = None,
    save: Annotated[Path | None, Option(help="Where to keep the game.  [default: VARIANT-DEAL.json]")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file of --save if it exists.")] = False,
) -> None:
    """Play in the terminal. Every move is saved; give the saved file to go on."""
    from solitaire_cli.terminal.playing import play_game

    play_game(target, variant, deal, save, overwrite)


def follow(
    target: Annotated[str, Argument(metavar="VARIANT|FILE", help=_FOLLOW_HELP)],
    variant: FileVariant = None,
    save: Annotated[Path | None, Option(help="Where to keep the game.  [default: VARIANT-followed.json]")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file of --save if it exists.")] = False,
) -> None:
    """Keep up with a game on a real table: type each move and each card that turns up, and ask for hints."""
    from solitaire_cli.terminal.following import follow_game

    follow_game(target, variant, save, overwrite)
