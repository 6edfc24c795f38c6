"""The one place that a command's inputs and outputs pass, and the journals that it keeps beside them."""

import contextlib
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from solitaire_env.formats import Output
    from solitaire_training.parallel import Harness


@contextlib.contextmanager
def writing_to(
    *outputs: "Output | None",
    reading: Iterable[Path | str | None] = (),
    agents: Iterable[str | None] = (),
    overwrite: bool = True,
) -> Iterator[list[Path]]:
    """Refuse an output that is an input, is in use or cannot be written, and hold the outputs while the block runs.

    It gives a path for each output, for `harness_for`. If one is standard output, the block prints to standard error.

    Args:
        outputs: files, and `Folder`s. None stands for an option that was not given, here and among the inputs.
        reading: the files and folders that the command reads.
        agents: the agents or learners that it loads, as the user named them.
        overwrite: the value of the command's --overwrite. A command without that option leaves it out.
    """
    from solitaire_env import InputError
    from solitaire_env.formats import (
        Folder,
        check_no_overlap,
        check_outputs,
        exclusively,
        is_standard_output,
        is_stream,
        path_of,
        replaced_by,
    )

    given = [output for output in outputs if output is not None]
    inputs = [Path(path) for path in reading if path]
    inputs += [path for name in agents if name for path in _files_of_agent(name)]
    check_outputs(given, inputs)
    with contextlib.ExitStack() as held:
        for output in given:
            path = path_of(output)
            if is_standard_output(path):
                held.enter_context(contextlib.redirect_stdout(sys.stderr))
            if is_stream(path):
                continue
            held.enter_context(exclusively(output))
            check_no_overlap(output)
            if not overwrite and (existing := replaced_by(output)):
                raise InputError(f"{existing[0]} exists. Choose another path, or pass --overwrite.")
        yield [each.path / each.patterns[0] if isinstance(each, Folder) else each for each in given]


def _files_of_agent(name: str) -> list[Path]:
    from solitaire_agents.data import DATA
    from solitaire_agents.loading import AGENTS, RANDOM_AMONG_ALL, split_options
    from solitaire_agents.networks import POLICY_FILE
    from solitaire_agents.references import Reference, is_reference
    from solitaire_env.formats import replaced_by
    from solitaire_training.learners import output_of_run

    bare_name, _ = split_options(name)
    if bare_name in (*AGENTS, RANDOM_AMONG_ALL):
        return [DATA]
    if is_reference(bare_name):
        Reference.find(bare_name)  # which imports its module, and all that the module needs
        files = [vars(module).get("__file__") for module in list(sys.modules.values()) if hasattr(module, "__dict__")]
        return [Path(file) for file in files if isinstance(file, str)]
    path = Path(bare_name)
    folder = path.parent if path.name == POLICY_FILE else path
    return [file for file in replaced_by(output_of_run(folder)) if file.is_file()] if folder.is_dir() else [path]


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
        except (KeyboardInterrupt, OSError):
            if journals.hold_deals:
                again = "the same command" if resume else "it without --restart"
                print(f"Finished deals are kept: run {again} to go on.", file=sys.stderr)
            raise
