"""`solitaire experiment`, and `solitaire benchmark`, which is an experiment on the named tasks."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from solitaire_cli.commands.options import Device, RayAddress, WorkerCount
from solitaire_cli.outputs import writing_to

if TYPE_CHECKING:
    from solitaire_training.benchmark import Experiment


def experiment(
    file: Annotated[Path, Argument(metavar="FILE", help="A TOML file of games, learners, settings and seeds.")],
    out: Annotated[Path | None, Option(help="The folder for the runs and the report.  [default: runs/NAME]")] = None,
    device: Device = "cpu",
    workers: WorkerCount = None,
    ray_address: RayAddress = None,
) -> None:
    """Train several learners over several seeds, and report their curves. Run it again to resume."""
    from solitaire_training.benchmark import read_experiment

    _run_and_report(read_experiment(file), file, out or Path("runs", file.stem), workers, ray_address, device)


def benchmark(
    learner: Annotated[str, Argument(metavar="LEARNER", help="module:function, or one of ours such as ppo-mlp.")],
    tasks: Annotated[
        str,
        Option(help="By commas: a task such as gilbert/open, a kind such as default-10m, or for a paper, standard."),
    ] = "gargantua/default-10m",
    seeds: Annotated[int, Option(min=1, max=1000, help="Runs on each task.")] = 5,
    steps: Annotated[int | None, Option(help="For a trial, in place of each task's budget.")] = None,
    more: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A setting for the learner. Repeatable.")
    ] = None,
    out: Annotated[Path | None, Option(help="The folder for the runs and the report.  [default: runs/LEARNER]")] = None,
    device: Device = "cpu",
    workers: WorkerCount = None,
    ray_address: RayAddress = None,
) -> None:
    """Run a learner on the named tasks, and report it beside the shipped baselines. Run it again to resume."""
    from solitaire_training.benchmark import experiment_from
    from solitaire_training.learners import parse_setting

    label = re.sub(r"[^A-Za-z0-9_.-]+", "-", learner)[-40:].strip("-_.") or "learner"
    table: dict[str, object] = {"learner": learner}
    if steps is not None:
        table["steps"] = steps
    table.update(map(parse_setting, more or []))
    content = {
        "tasks": [task.strip() for task in tasks.split(",")],
        "seeds": [*range(seeds)],
        "learners": {label: table},
    }
    _run_and_report(experiment_from(content), None, out or Path("runs", label), workers, ray_address, device)


def _run_and_report(
    plan: "Experiment", file: Path | None, out: Path, workers: int | None, ray_address: str | None, device: str
) -> None:
    from solitaire_env import InputError
    from solitaire_env.formats import Folder
    from solitaire_training.benchmark import REPORT_FILES, Failure, refuse_other_report, run_experiment, write_report
    from solitaire_training.parallel import Workers

    folder = Folder(out, REPORT_FILES)
    code = {planned.code.name for planned in plan.runs if planned.code}
    agents = [*code, *plan.named_by("start_from"), *plan.named_by("imitate")]
    with writing_to(folder, reading=[file, *plan.named_by("pool")], agents=agents):
        refuse_other_report(out, REPORT_FILES)
        try:
            outcomes = run_experiment(plan, out, Workers(workers, ray_address), device)
        except KeyboardInterrupt:
            print("Interrupted. Run the same command to go on.", file=sys.stderr)
            raise
        failures = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
        if len(failures) < len(outcomes):
            print(write_report(out, outcomes))
            print(f"\nWrote {out / 'report.md'}, with its figures, table.tex and results.json")
    if failures:
        raise InputError(f"{len(failures)} of {len(outcomes)} runs failed. {failures[0]} Mend that, and run again.")
