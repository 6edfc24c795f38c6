"""`solitaire compare`."""

from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from solitaire_cli.commands.options import AGENT_HELP, Deals, RayAddress, Resume, Seed, Variant, WorkerCount
from solitaire_cli.outputs import harness_for, writing_to

_USUAL_AGENTS = "random,greedy,heuristic"
_USUAL_BISLEY_AGENTS = "random,greedy,solver"
_AGENTS_HELP = (
    f"By commas, any of: {AGENT_HELP} Bisley has {_USUAL_BISLEY_AGENTS} and module:function.  "
    f"[default: {_USUAL_AGENTS}]"
)


def compare(
    variant: Variant,
    agents: Annotated[str | None, Option(help=_AGENTS_HELP)] = None,
    baseline: Annotated[str | None, Option(help="The agent to set the others against.  [default: greedy]")] = None,
    deals: Deals = "1000",
    seed: Seed = 0,
    budget: Annotated[int | None, Option(help="The effort for each decision of planner and search.")] = None,
    winnable_only: Annotated[bool, Option("--winnable-only", help="Leave out deals not known to be winnable.")] = False,
    verdicts: Annotated[Path | None, Option(help="Take the ceiling from this file of `solve --out`.")] = None,
    brief: Annotated[bool, Option("--brief", help="Print only the table of win rates.")] = False,
    json: Annotated[Path | None, Option(help="Write the summary and a row for each agent and deal.")] = None,
    csv: Annotated[Path | None, Option(help="Write a row for each agent and deal.")] = None,
    plot: Annotated[Path | None, Option(help="Draw the win rates, as .png, .svg or .pdf.")] = None,
    records: Annotated[Path | None, Option(metavar="DIR", help="Write a game record for each agent and deal.")] = None,
    workers: WorkerCount = None,
    ray_address: RayAddress = None,
    resume: Resume = True,
) -> None:
    """Play agents on the same deals, and compare their win rates."""
    from solitaire_env.formats import Folder
    from solitaire_env.game import check_deals, parse_deals
    from solitaire_training.evaluation import check_plot_path, only_winnable, record_stems, verdicts_for

    rules, evaluator, usual_agents = _family_of(variant)
    numbers = check_deals(parse_deals(deals))
    names = [name.strip() for name in (usual_agents if agents is None else agents).split(",") if name.strip()]
    loaded = evaluator.load_all(names, rules, seed, budget, baseline=baseline)
    known = verdicts_for(rules, numbers, verdicts)
    if winnable_only:
        numbers = only_winnable(rules, known)
    if plot:
        check_plot_path(plot)
    record_files = [f"{stem}-[0-9]*.json" for stem in record_stems(loaded, rules).values()]
    folder = Folder(records, record_files) if records else None
    job = [list(loaded), seed, budget]
    with (
        writing_to(json, csv, plot, folder, reading=[verdicts], agents=[*names, baseline]) as outputs,
        harness_for(workers, ray_address, resume, outputs, job) as harness,
    ):
        comparison = evaluator.compare_loaded(loaded, rules, numbers, seed, harness, known, baseline)
        print(comparison.brief() if brief else comparison)
        for path, save in ((json, comparison.save_json), (csv, comparison.save_csv), (plot, comparison.save_plot)):
            if path:
                save(path)
                print(f"Wrote {path}")
        if records:
            written = evaluator.save_records(loaded, rules, numbers, records, harness)
            print(f"Wrote {written:,} game records to {records}")


def _family_of(variant: str) -> tuple[Any, Any, str]:
    """The variant's rules, the module that plays agents under them, and the agents to compare if none are given."""
    from solitaire_env.bisley import BISLEY
    from solitaire_env.game import get_rules, is_bisley

    if is_bisley(variant):
        return BISLEY, import_module("solitaire_training.evaluation.bisley"), _USUAL_BISLEY_AGENTS
    return get_rules(variant), import_module("solitaire_training.evaluation"), _USUAL_AGENTS
