"""`solitaire experiment`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from solitaire_cli.commands.options import Device, RayAddress, WorkerCount


def experiment(
    file: Annotated[Path, Argument(metavar="FILE", help="A TOML file of games, learners, settings and seeds.")],
    out: Annotated[Path | None, Option(help="The folder for the runs and the report.  [default: runs/NAME]")] = None,
    device: Device = "cpu",
    workers: WorkerCount = None,
    ray_address: RayAddress = None,
) -> None:
    """Train several learners over several seeds, and report their curves. Run it again to resume."""
    from solitaire_training.experiments import read_experiment, run_experiment, write_report
    from solitaire_training.parallel import Workers

    out = out or Path("runs", file.stem)
    print(write_report(out, run_experiment(read_experiment(file), out, Workers(workers, ray_address), device)))
    print(f"Wrote {out / 'report.md'}, with curves.png and results.json")
