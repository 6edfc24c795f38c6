"""`solitaire hint`."""

import json
from typing import Annotated

from typer import Option

from solitaire_cli.commands.options import AGENT_HELP, FileVariant, Seed, VariantOrFile

_RESHUFFLES_HELP = "For each line. Four times as many halve the intervals.  [default: about a second's worth]"


def hint(
    target: VariantOrFile,
    variant: FileVariant = None,
    deal: Annotated[int | None, Option(help="With a variant, the deal whose first move to rank.")] = None,
    agent: Annotated[str, Option(metavar="NAME|PATH", help=AGENT_HELP)] = "planner",
    reshuffles: Annotated[int | None, Option(help=_RESHUFFLES_HELP)] = None,
    seed: Seed = 0,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of the table and the text.")] = False,
) -> None:
    """The best lines of play in a position, with their chances of winning. No unseen card is used."""
    from solitaire_cli.table.opening import game_to_advise
    from solitaire_env.game import view_of, with_forgotten
    from solitaire_env.rendering import text_board
    from solitaire_training import advise

    game, forgotten = game_to_advise(target, variant, deal)
    advice = advise(game, agent, reshuffles=reshuffles, seed=seed, forgotten=forgotten)
    board = text_board(with_forgotten(view_of(game), forgotten))
    print(json.dumps(advice.as_json(), indent=2) if as_json else f"{board}\n\n{advice}")
