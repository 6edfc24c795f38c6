"""`solitaire dataset`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from solitaire_cli.commands.options import AGENT_HELP, DEALS_HELP, Seed, Variant
from solitaire_cli.outputs import writing_to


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
    from solitaire_env.game import check_deals, describe_deals, parse_deals
    from solitaire_training.evaluation import dataset_folder, default_dataset_id, write_dataset

    player = load(agent, variant, seed)
    numbers = check_deals(parse_deals(deals))
    dataset_id = dataset_id or default_dataset_id(player)
    folder = dataset_folder(dataset_id, out)
    with writing_to(folder, agents=[agent], overwrite=overwrite):
        rate = write_dataset(player, numbers, observation, dataset_id, out)
    print(f"Wrote {dataset_id} to {folder.path}: {describe_deals(numbers)}, of which {agent} won {rate}.")
