"""`solitaire tune`."""

import time
from pathlib import Path
from typing import Annotated

from typer import Option

from solitaire_cli.commands.options import Seed, Variant, command_line
from solitaire_cli.outputs import writing_to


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
