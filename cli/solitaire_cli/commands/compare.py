"""The commands that have agents play many deals: `compare`, `study`, `tune` and `dataset`."""

import time
from pathlib import Path
from typing import Annotated

from typer import Option

from solitaire_cli.commands.options import (
    AGENT_HELP,
    DEALS_HELP,
    Deals,
    RayAddress,
    Resume,
    Seed,
    Variant,
    WorkerCount,
    command_line,
)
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
    from solitaire_env.families import rules_of
    from solitaire_env.formats import Folder
    from solitaire_env.game import check_deals, is_bisley, parse_deals
    from solitaire_training.evaluation import (
        check_plot_path,
        compare_loaded,
        load_all,
        only_winnable,
        record_stems,
        save_records,
        verdicts_for,
    )

    rules = rules_of(variant)
    usual_agents = _USUAL_BISLEY_AGENTS if is_bisley(rules) else _USUAL_AGENTS
    numbers = check_deals(parse_deals(deals))
    names = [name.strip() for name in (usual_agents if agents is None else agents).split(",") if name.strip()]
    loaded = load_all(names, rules, seed, budget, baseline=baseline)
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
        comparison = compare_loaded(loaded, rules, numbers, seed, harness, known, baseline)
        print(comparison.brief() if brief else comparison)
        for path, save in ((json, comparison.save_json), (csv, comparison.save_csv), (plot, comparison.save_plot)):
            if path:
                save(path)
                print(f"Wrote {path}")
        if records:
            written = save_records(loaded, rules, numbers, records, harness)
            print(f"Wrote {written:,} game records to {records}")


_NEVER_HELP = "Moves to make only as a last resort, such as 'to_down and rank < 9'. It may be repeated."
_DELAY_HELP = "Moves to make only when the agent would otherwise draw. It may be repeated."
_PREFER_HELP = "Moves to choose among whenever there is one, such as turns_card. It may be repeated."
_USUAL_PLOTS = ("habits", "rules", "gaps", "king-pile", "passes", "deals")
_OWN_PLOTS = ("maxims",)


def study(
    variant: Variant,
    out: Annotated[Path | None, Option(help="The folder for the report.  [default: runs/study-VARIANT]")] = None,
    agent: Annotated[str, Option(metavar="NAME|PATH", help=AGENT_HELP)] = "heuristic",
    never: Annotated[list[str] | None, Option(metavar="RULE", help=_NEVER_HELP)] = None,
    prefer: Annotated[list[str] | None, Option(metavar="RULE", help=_PREFER_HELP)] = None,
    delay: Annotated[list[str] | None, Option(metavar="RULE", help=_DELAY_HELP)] = None,
    deals: Deals = "2000",
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the report in the folder.")] = False,
    workers: WorkerCount = None,
    ray_address: RayAddress = None,
    resume: Resume = True,
) -> None:
    """Measure what habits, rules and deals are worth, in paired experiments.

    With --never, --delay or --prefer it measures those rules of thumb instead, and writes files only with --out.
    """
    from solitaire_env.formats import Folder, safe_name
    from solitaire_env.game import check_deals, get_rules, parse_deals
    from solitaire_training.coach import REPORT_FILE, run_study, write_study_report

    rules = get_rules(variant)
    numbers = check_deals(parse_deals(deals))
    has_own_rules = never or prefer or delay
    if not has_own_rules:
        out = out or Path("runs", f"study-{safe_name(rules.name)}")
    plots = _OWN_PLOTS if has_own_rules else _USUAL_PLOTS
    folder = Folder(out, [REPORT_FILE, "study.json", *(f"{name}.png" for name in plots)]) if out else None
    with (
        writing_to(folder, agents=[agent], overwrite=overwrite) as outputs,
        harness_for(workers, ray_address, resume, outputs) as harness,
    ):
        found = run_study(rules, numbers, agent, never or (), prefer or (), harness, delay or ())
        print(write_study_report(out, found, command_line()))
    if out:
        print(f"\nWrote {out / REPORT_FILE}, with plots")


def tune(
    variant: Variant,
    out: Annotated[Path, Option(help="The JSON file for the weights. `compare --agents` takes it.")],
    generations: Annotated[int, Option(help="Rounds of 48 candidates.")] = 40,
    games: Annotated[int, Option(help="Validation deals that each candidate plays.")] = 500,
    seed: Seed = 0,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Tune the weights of the heuristic's habits on validation deals."""
    from solitaire_agents.players import HABITS, save_heuristic
    from solitaire_env.game import get_rules
    from solitaire_training.tuning import tune_heuristic

    rules = get_rules(variant)
    with writing_to(out, overwrite=overwrite):
        weights = tune_heuristic(rules, generations, games, seed, progress=True)
        origin = {"command": command_line(), "seed": seed, "cpu_seconds": round(time.process_time())}
        save_heuristic(out, rules, weights, origin)
        for habit in sorted(weights, key=weights.__getitem__, reverse=True):
            print(f"{weights[habit]:+5.1f}  {HABITS[habit]}")
        print(f"Wrote {out}")


def dataset(
    variant: Variant,
    agent: Annotated[str, Option(help=AGENT_HELP)] = "heuristic",
    deals: Annotated[str, Option(metavar="N|A:B", help=f"{DEALS_HELP} Training deals start at 20000.")] = "20000:21000",
    observation: Annotated[str, Option(help="compact, full, or open (which shows hidden cards).")] = "compact",
    dataset_id: Annotated[str | None, Option("--id", help="[default: solitaire/VARIANT-AGENT-v0]")] = None,
    out: Annotated[Path | None, Option(help="Minari's root folder.  [default: the one that Minari reads]")] = None,
    seed: Seed = 0,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a data set with this id.")] = False,
) -> None:
    """Write an agent's games, with masks, as a Minari data set."""
    from solitaire_agents import load
    from solitaire_env.game import check_deals, describe_deals, get_rules, parse_deals
    from solitaire_training.evaluation import dataset_folder, default_dataset_id, write_dataset

    player = load(agent, get_rules(variant), seed)
    numbers = check_deals(parse_deals(deals))
    dataset_id = dataset_id or default_dataset_id(player)
    folder = dataset_folder(dataset_id, out)
    with writing_to(folder, agents=[agent], overwrite=overwrite):
        rate = write_dataset(player, numbers, observation, dataset_id, out)
    print(f"Wrote {dataset_id} to {folder.path}: {describe_deals(numbers)}, of which {agent} won {rate}.")
