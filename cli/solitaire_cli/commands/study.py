"""`solitaire study`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from solitaire_cli.commands.options import Deals, RayAddress, Resume, Variant, WorkerCount, command_line
from solitaire_cli.commands.outputs import harness_for, writing_to


def study(
    variant: Variant,
    out: Annotated[Path | None, Option(help="The folder for the report.  [default: runs/study-VARIANT]")] = None,
    deals: Deals = "2000",
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the report in the folder.")] = False,
    workers: WorkerCount = None,
    ray_address: RayAddress = None,
    resume: Resume = True,
) -> None:
    """Measure what habits, rules and deals are worth, in paired experiments."""
    from solitaire_env.formats import safe_name
    from solitaire_env.game import check_deals, get_rules, parse_deals
    from solitaire_training.coach import REPORT_FILE, run_study, write_study_report

    rules, numbers = get_rules(variant), check_deals(parse_deals(deals))
    out = out or Path("runs", f"study-{safe_name(rules.name)}")
    with (
        writing_to(out / REPORT_FILE, overwrite=overwrite) as outputs,
        harness_for(workers, ray_address, resume, outputs) as harness,
    ):
        print(write_study_report(out, rules, numbers, *run_study(rules, numbers, harness), command_line()))
    print(f"\nWrote {out / REPORT_FILE}, with plots")
