"""The commands that go over a game: `hint`, `review` and `replay`."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from solitaire_cli.commands.options import AGENT_HELP, FileVariant, Seed, VariantOrFile
from solitaire_cli.outputs import writing_to

_RESHUFFLES_HELP = "For each line. Four times as many halve the intervals.  [default: 96]"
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


def review(
    sources: Annotated[
        list[Path], Argument(metavar="RECORD|FOLDER...", help="Game records, followed games, or folders of them.")
    ],
    agent: Annotated[str, Option(metavar="NAME|PATH", help=f"The judge: {AGENT_HELP}")] = "planner",
    seed: Seed = 0,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with every move, in place of the text.")] = False,
) -> None:
    """Find the choices that cost most, judged on what the player could know. For many games, name their kinds."""
    from solitaire_cli.table.opening import records_to_review
    from solitaire_training import review as review_game
    from solitaire_training.coach import REVIEW_FORMAT, table_of, weaknesses

    is_one_game = len(sources) == 1 and not sources[0].is_dir()
    reviews = {}
    for name, game in records_to_review(sources).items():
        progress = sys.stderr.isatty()
        reviews[name] = review_game(game.record, agent, seed=seed, progress=progress, forgotten=game.forgotten)
        if not as_json:
            print(reviews[name] if is_one_game else f"{name}: {reviews[name].summary}", flush=True)
    found = weaknesses(reviews)
    if as_json:
        games = {name: each.as_json() for name, each in reviews.items()}
        kinds = [kind._asdict() for kind in found]
        print(json.dumps(REVIEW_FORMAT.stamped({"games": games, "kinds": kinds})))
    elif not is_one_game:
        print(f"\n{table_of(found)}" if found else "\nNo choice clearly cost two points.")


_AGENT_HELP = (
    "Who plays the deal. For a record, whose preferences to show.  "
    "[default: the record's player if that is a built-in agent, or else planner. For a deal, heuristic]"
)
_NODES_HELP = "Positions that the solver may search for each alternative. More leaves fewer undecided."


def replay(
    source: Annotated[
        str, Argument(metavar="RECORD|VARIANT", help="A game record, or a variant for an agent to play.")
    ],
    out: Annotated[Path, Option(help="The file to write: NAME.html or NAME.gif.")],
    agent: Annotated[str | None, Option(metavar="NAME|PATH", help=_AGENT_HELP)] = None,
    deal: Annotated[int | None, Option(help="The deal that the agent plays.  [default: 0]")] = None,
    nodes: Annotated[int, Option(help=_NODES_HELP)] = 100_000,
    seed: Seed = 0,
) -> None:
    """Show a game as a GIF, or as a web page with its chances, its costly moves and the solver's hindsight."""
    from solitaire_cli.web.replay import write_replay

    with writing_to(out, reading=[source if Path(source).is_file() else None], agents=[agent]):
        print(write_replay(source, out, agent=agent, deal=deal, seed=seed, nodes=nodes, progress=True))
        print(f"Wrote {out}")
