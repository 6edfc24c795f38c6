"""`solitaire hint`."""

import sys
from typing import Annotated

from typer import Option

from solitaire_cli.commands.options import FileVariant, Seed, VariantOrFile


def hint(
    target: VariantOrFile,
    variant: FileVariant = None,
    deal: Annotated[int | None, Option(help="With a variant, the deal whose first move to rank.")] = None,
    reshuffles: Annotated[int, Option(help="Four times as many halve the intervals.")] = 1000,
    seed: Seed = 0,
) -> None:
    """Rank a position's moves by their chance of winning. No unseen card is used."""
    from solitaire_cli.terminal.one_game import game_to_advise
    from solitaire_training.coach import advise

    game = game_to_advise(target, variant, deal)
    advice = advise(game, reshuffles, seed, progress=sys.stderr.isatty())
    print(f"{game}\n\n{advice}")
