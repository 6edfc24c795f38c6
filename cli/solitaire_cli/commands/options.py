"""Arguments that several subcommands share."""

import shlex
import sys
from typing import Annotated

from typer import Argument, Option

VARIANT_HELP = (
    "gargantua, gilbert, klondike, klondike-draw1, double-klondike, pantagruel, harp, steps, batsford or "
    "moving-left; and bisley for play, solve, deal and compare. "
    "Rules can be changed, as in gargantua:passes=3,fill=any."
)
AGENT_HELP = (
    "random, greedy, blind, heuristic, ppo, planner, search, a folder from `train`, or module:function. "
    "Options may follow, as in planner@budget=100."
)
DEALS_HELP = "The first N test deals, or the deals from A up to but not including B."

Variant = Annotated[str, Argument(metavar="VARIANT", help=VARIANT_HELP)]
VariantOrFile = Annotated[
    str, Argument(metavar="VARIANT|FILE", help=f"A deal file, a game record, or a variant: {VARIANT_HELP}")
]
FileVariant = Annotated[str | None, Option(help="The variant of a file that names none, such as Solvitaire's.")]
Deals = Annotated[str, Option(metavar="N|A:B", help=DEALS_HELP)]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Device = Annotated[str, Option(help="Where torch or JAX computes: cpu, cuda, auto, ...")]
WorkerCount = Annotated[int | None, Option("--workers", help="Local processes.  [default: one for each core]")]
RayAddress = Annotated[str | None, Option(metavar="HOST:PORT", help="Run on this Ray cluster, or on 'auto'.")]
Resume = Annotated[
    bool, Option("--resume/--restart", help="Keep or discard the deals that an interrupted run finished.")
]


def command_line() -> str:
    return shlex.join(["solitaire", *sys.argv[1:]])
