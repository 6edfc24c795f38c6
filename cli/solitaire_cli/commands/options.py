"""Arguments that several subcommands share."""

import contextlib
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from solitaire_training.parallel import Harness

VARIANT_HELP = (
    "gargantua, gilbert, klondike, klondike-draw1, double-klondike, pantagruel, harp or steps. "
    "Rules can be changed, as in gargantua:passes=3,fill=any."
)
DEALS_HELP = "The first N test deals, or the deals from A up to but not including B."

Variant = Annotated[str, Argument(metavar="VARIANT", help=VARIANT_HELP)]
VariantOrFile = Annotated[
    str, Argument(metavar="VARIANT|FILE", help=f"A deal file, a game record, or a variant: {VARIANT_HELP}")
]
FileVariant = Annotated[str | None, Option(help="The variant of a file that names none, such as Solvitaire's.")]
Deals = Annotated[str, Option(metavar="N|A:B", help=DEALS_HELP)]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Device = Annotated[str, Option(help="For torch: cpu, cuda, mps, auto, ...")]
WorkerCount = Annotated[int | None, Option("--workers", help="Local processes.  [default: one for each core]")]
RayAddress = Annotated[str | None, Option(metavar="HOST:PORT", help="Run on this Ray cluster, or on 'auto'.")]
Resume = Annotated[
    bool, Option("--resume/--restart", help="Keep or discard the deals that an interrupted run finished.")
]


def command_line() -> str:
    return shlex.join(["solitaire", *sys.argv[1:]])


@contextlib.contextmanager
def harness_for(
    workers: int | None, ray_address: str | None, resume: bool, *outputs: Path | None
) -> Iterator["Harness"]:
    """Check the output paths, and keep finished deals beside the first of them until the block has ended."""
    from solitaire_env.formats import check_writable
    from solitaire_training.parallel import Harness, Journals, Workers, journal_folder

    paths = [path for path in outputs if path is not None]
    for path in paths:
        check_writable(path)
    where = Workers(workers, ray_address)
    with Journals(journal_folder(paths), resume) as journals:
        try:
            yield Harness(where, journals, progress=True)
        except KeyboardInterrupt:
            print("Interrupted. Finished deals are kept: run the same command to go on.", file=sys.stderr)
            raise
