"""`solitaire review`."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from solitaire_cli.commands.options import AGENT_HELP, Seed


def review(
    sources: Annotated[
        list[Path], Argument(metavar="RECORD|FOLDER...", help="Game records, followed games, or folders of them.")
    ],
    agent: Annotated[str, Option(metavar="NAME|PATH", help=f"The judge: {AGENT_HELP}")] = "planner",
    seed: Seed = 0,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with every move, in place of the text.")] = False,
) -> None:
    """Find the choices that cost most, judged on what the player could know. For many games, name their kinds."""
    from solitaire_cli.table.opening import records_to_review
    from solitaire_training import review as review_game
    from solitaire_training.coach import REVIEW_FORMAT, table_of, weaknesses

    is_one_game = len(sources) == 1 and not sources[0].is_dir()
    reviews = {}
    for name, game in records_to_review(sources).items():
        progress = sys.stderr.isatty()
        reviews[name] = review_game(game.record, agent, seed=seed, progress=progress, forgotten=game.forgotten)
        if not as_json:
            print(reviews[name] if is_one_game else f"{name}: {reviews[name].summary}", flush=True)
    found = weaknesses(reviews)
    if as_json:
        games = {name: each.as_json() for name, each in reviews.items()}
        kinds = [kind._asdict() for kind in found]
        print(json.dumps(REVIEW_FORMAT.stamped({"games": games, "kinds": kinds})))
    elif not is_one_game:
        print(f"\n{table_of(found)}" if found else "\nNo choice clearly cost two points.")
