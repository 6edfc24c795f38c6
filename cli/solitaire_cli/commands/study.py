"""`solitaire study`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from solitaire_cli.commands.options import AGENT_HELP, Deals, RayAddress, Resume, Variant, WorkerCount, command_line
from solitaire_cli.outputs import harness_for, writing_to

_NEVER_HELP = "Moves to make only as a last resort, such as 'to_down and rank < 9'. It may be repeated."
_PREFER_HELP = "Moves to choose among whenever there is one, such as turns_card. It may be repeated."
_USUAL_PLOTS = ("habits", "rules", "gaps", "king-pile", "passes", "deals")
_OWN_PLOTS = ("maxims",)


def study(
    variant: Variant,
    out: Annotated[Path | None, Option(help="The folder for the report.  [default: runs/study-VARIANT]")] = None,
    agent: Annotated[str, Option(metavar="NAME|PATH", help=AGENT_HELP)] = "heuristic",
    never: Annotated[list[str] | None, Option(metavar="RULE", help=_NEVER_HELP)] = None,
    prefer: Annotated[list[str] | None, Option(metavar="RULE", help=_PREFER_HELP)] = None,
    deals: Deals = "2000",
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the report in the folder.")] = False,
    workers: WorkerCount = None,
    ray_address: RayAddress = None,
    resume: Resume = True,
) -> None:
    """Measure what habits, rules and deals are worth, in paired experiments.

    With --never or --prefer it measures those rules of thumb instead, and writes files only if --out is given.
    """
    from solitaire_env.formats import Folder, safe_name
    from solitaire_env.game import check_deals, get_rules, parse_deals
    from solitaire_training.coach import REPORT_FILE, run_study, write_study_report

    rules = get_rules(variant)
    numbers = check_deals(parse_deals(deals))
    if not (never or prefer):
        out = out or Path("runs", f"study-{safe_name(rules.name)}")
    plots = _OWN_PLOTS if never or prefer else _USUAL_PLOTS
    folder = Folder(out, [REPORT_FILE, "study.json", *(f"{name}.png" for name in plots)]) if out else None
    with (
        writing_to(folder, agents=[agent], overwrite=overwrite) as outputs,
        harness_for(workers, ray_address, resume, outputs) as harness,
    ):
        found = run_study(rules, numbers, agent, never or (), prefer or (), harness)
        print(write_study_report(out, found, command_line()))
    if out:
        print(f"\nWrote {out / REPORT_FILE}, with plots")
