"""The files that a subcommand writes, and the journals that it keeps beside them."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from solitaire_training.parallel import Harness


@contextlib.contextmanager
def writing_to(*outputs: Path | None, overwrite: bool = True, reading: Path | None = None) -> Iterator[list[Path]]:
    """Check the paths before the work. If one is standard output, what the block prints goes to standard error."""
    from solitaire_env.formats import check_apart, check_writable, is_standard_output

    paths = [path for path in outputs if path is not None]
    for path in paths:
        check_writable(path, overwrite)
    check_apart(paths if reading is None else [*paths, reading])
    with contextlib.redirect_stdout(sys.stderr if any(map(is_standard_output, paths)) else sys.stdout):
        yield paths


@contextlib.contextmanager
def harness_for(
    workers: int | None, ray_address: str | None, resume: bool, outputs: Sequence[Path], job: Any = None
) -> Iterator["Harness"]:
    """Keep finished deals beside the first output until the block has ended.

    `job` is plain data that tells this command from another with the same outputs and some of the same work.
    """
    from solitaire_training.parallel import Harness, Journals, Workers, journal_folder

    where = Workers(workers, ray_address)
    with Journals(journal_folder(outputs), resume, owner=[job, *(path.name for path in outputs)]) as journals:
        try:
            yield Harness(where, journals, progress=True)
        except KeyboardInterrupt:
            print("Interrupted. Finished deals are kept: run the same command to go on.", file=sys.stderr)
            raise
