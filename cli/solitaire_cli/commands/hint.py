"""`solitaire hint`."""

import json
from typing import Annotated

from typer import Option

from solitaire_cli.commands.options import AGENT_HELP, FileVariant, Seed, VariantOrFile

_RESHUFFLES_HELP = "For each line. Four times as many halve the intervals.  [default: about a second's worth]"
_INCLUDE_HELP = "Also weigh the best line that starts with this move, such as 7S:t2-t5. It may be repeated."


def hint(
    target: VariantOrFile,
    variant: FileVariant = None,
    deal: Annotated[int | None, Option(help="With a variant, the deal whose first move to rank.")] = None,
    agent: Annotated[str, Option(metavar="NAME|PATH", help=AGENT_HELP)] = "planner",
    reshuffles: Annotated[int | None, Option(help=_RESHUFFLES_HELP)] = None,
    seed: Seed = 0,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of the table and the text.")] = False,
    include: Annotated[list[str] | None, Option(metavar="MOVE", help=_INCLUDE_HELP)] = None,
) -> None:
    """The best lines of play in a position, with their chances of winning. No unseen card is used."""
    from solitaire_cli.table.opening import game_to_advise
    from solitaire_env.game import view_of, with_forgotten
    from solitaire_env.rendering import text_board
    from solitaire_training import advise

    game, forgotten = game_to_advise(target, variant, deal)
    advice = advise(game, agent, reshuffles=reshuffles, seed=seed, forgotten=forgotten, include=include or ())
    if as_json:
        print(json.dumps(advice.as_json(), indent=2))
    else:
        board = text_board(with_forgotten(view_of(game), forgotten))
        print(f"{board}\n\n{advice}")
