"""The commands about deals: `solve` and `deal`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from solitaire_cli.commands.options import (
    DEALS_HELP,
    FileVariant,
    RayAddress,
    Resume,
    Variant,
    VariantOrFile,
    WorkerCount,
    command_line,
)
from solitaire_cli.outputs import harness_for, writing_to


def solve(
    target: VariantOrFile,
    deal: Annotated[int | None, Option(help="Solve this one deal, and show the winning moves.")] = None,
    deals: Annotated[str | None, Option(metavar="N|A:B", help=f"{DEALS_HELP}  [default: 100]")] = None,
    variant: FileVariant = None,
    seconds: Annotated[float | None, Option(help="Time for each deal.  [default: 3, without --nodes]")] = None,
    nodes: Annotated[int | None, Option(help="Positions for each deal. Unlike a time limit, it is repeatable.")] = None,
    memory_mb: Annotated[int, Option(help="Memory for each worker's search.")] = 800,
    moves: Annotated[str, Option(help="all, or useful to solve within the env's default mask.")] = "all",
    relaxations: Annotated[bool, Option(help="Use easier games to prove losses and to guide the search.")] = True,
    out: Annotated[Path | None, Option(help="Write every deal's verdict.")] = None,
    pool: Annotated[Path | None, Option(help="Write the winnable deals as a pool to train on.")] = None,
    workers: WorkerCount = None,
    ray_address: RayAddress = None,
    resume: Resume = True,
) -> None:
    """Find out whether a game, or which of many deals, can be won. The solver sees every card."""
    from solitaire_agents import solve as solve_game
    from solitaire_cli.table.opening import path_named
    from solitaire_cli.terminal.screen import solver_answer
    from solitaire_env import InputError
    from solitaire_env.families import new_game, rules_of
    from solitaire_env.formats import read_game_file, read_pool, write_pool
    from solitaire_env.game import parse_deals
    from solitaire_training.evaluation import solve_deals

    path = path_named(target, variant, deal)
    options: dict[str, Any] = {"seconds": seconds, "nodes": nodes, "memory_mb": memory_mb}
    options |= {"moves": moves, "relaxations": relaxations}
    if path is not None or deal is not None:
        if deals or out or pool or ray_address:
            raise InputError(
                "--deals, --out, --pool and --ray-address are for many deals. Leave them out for one game."
            )
        game = read_game_file(path, variant).fully_known("the solver") if path else new_game(target, deal or 0)
        print(solver_answer(solve_game(game, **options), moves, grouped=sys.stdout.isatty()))
        return

    rules = rules_of(target)
    numbers = parse_deals("100" if deals is None else deals)
    if pool:
        read_pool(rules, numbers[:1])
    with writing_to(out, pool) as outputs, harness_for(workers, ray_address, resume, outputs) as harness:
        result = solve_deals(rules, numbers, harness=harness, **options)
        print(result)
        if out:
            result.save(out, {"moves": moves, "command": command_line()})
            print(f"Wrote {out}")
        if pool:
            if not result.deals_with("winnable"):
                raise InputError(f"No deal was won, so {pool} is not written. Solve more deals, or for longer.")
            write_pool(pool, rules, result.deals_with("winnable"))
            print(f"Wrote {pool}")


def deal(
    variant: Variant,
    number: Annotated[int, Argument(metavar="N", help="The deal number.")],
    form: Annotated[str, Option("--format", metavar="text|json|solvitaire", help="The form of the file.")] = "text",
    out: Annotated[Path | None, Option(help="Write to this file.  [default: standard output]")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Write out the cards of a numbered deal."""
    from solitaire_env.families import new_game
    from solitaire_env.formats import in_form, write_atomically

    content = in_form(new_game(variant, number), form)
    if out is None:
        print(content, end="")
        return
    with writing_to(out, overwrite=overwrite):
        write_atomically(out, content)
        print(f"Wrote {out}")
