"""`solitaire compare`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from solitaire_cli.commands.options import AGENT_HELP, Deals, RayAddress, Resume, Seed, Variant, WorkerCount
from solitaire_cli.commands.outputs import harness_for, writing_to


def compare(
    variant: Variant,
    agents: Annotated[str, Option(help=f"By commas, any of: {AGENT_HELP}")] = "random,greedy,heuristic",
    baseline: Annotated[str | None, Option(help="The agent to set the others against.  [default: greedy]")] = None,
    deals: Deals = "1000",
    seed: Seed = 0,
    budget: Annotated[int | None, Option(help="The effort for each decision of planner and search.")] = None,
    winnable_only: Annotated[bool, Option("--winnable-only", help="Leave out deals not known to be winnable.")] = False,
    verdicts: Annotated[Path | None, Option(help="Take the ceiling from this file of `solve --out`.")] = None,
    json: Annotated[Path | None, Option(help="Write the summary and a row for each agent and deal.")] = None,
    csv: Annotated[Path | None, Option(help="Write a row for each agent and deal.")] = None,
    plot: Annotated[Path | None, Option(help="Draw the win rates, as .png, .svg or .pdf.")] = None,
    records: Annotated[Path | None, Option(metavar="DIR", help="Write a game record for each agent and deal.")] = None,
    workers: WorkerCount = None,
    ray_address: RayAddress = None,
    resume: Resume = True,
) -> None:
    """Play agents on the same deals, and compare their win rates."""
    from solitaire_env.game import check_deals, get_rules, parse_deals
    from solitaire_training.evaluation import (
        check_plot_path,
        compare_loaded,
        load_all,
        only_winnable,
        save_records,
        verdicts_for,
    )

    rules, numbers = get_rules(variant), check_deals(parse_deals(deals))
    loaded = load_all(
        [name.strip() for name in agents.split(",") if name.strip()], rules, seed, budget, baseline=baseline
    )
    known = verdicts_for(rules, numbers, verdicts)
    if winnable_only:
        numbers = only_winnable(rules, known)
    if plot:
        check_plot_path(plot)
    job = [list(loaded), seed, budget]
    with (
        writing_to(json, csv, plot, records and records / "game.json", reading=verdicts) as outputs,
        harness_for(workers, ray_address, resume, outputs, job) as harness,
    ):
        comparison = compare_loaded(loaded, rules, numbers, seed, harness, known, baseline)
        print(comparison)
        for path, save in ((json, comparison.save_json), (csv, comparison.save_csv), (plot, comparison.save_plot)):
            if path:
                save(path)
                print(f"Wrote {path}")
        if records:
            print(f"Wrote {save_records(loaded, rules, numbers, records, harness):,} game records to {records}")
