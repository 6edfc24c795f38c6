"""`solitaire replay`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from solitaire_cli.commands.options import Seed
from solitaire_cli.outputs import writing_to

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
