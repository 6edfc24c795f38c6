"""`solitaire train`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from solitaire_cli.commands.options import Device, Variant, command_line
from solitaire_cli.outputs import writing_to


def train(
    variant: Variant,
    out: Annotated[Path, Option(help="The run's folder. `compare --agents` takes it.")],
    steps: Annotated[int | None, Option(help="Env steps in all.  [default: 3000000, and more for ppo-cards]")] = None,
    minutes: Annotated[float | None, Option(help="For value and jax-ppo: time to train, in place of steps.")] = None,
    learner: Annotated[
        str | None, Option(help="ppo-scorer (the default), ppo-mlp, ppo-cards, dqn-mlp, value or jax-ppo.")
    ] = None,
    seed: Annotated[int | None, Option(help="The same seed gives the same run.  [default: 0]")] = None,
    pool: Annotated[str | None, Option(metavar="FILE", help="Train on the deals from `solve --pool`.")] = None,
    start_from: Annotated[
        str | None, Option(metavar="DIR", help="Fine-tune these weights, or ppo's or planner's.")
    ] = None,
    imitate: Annotated[str | None, Option(metavar="AGENT", help="First learn to copy this agent's games.")] = None,
    more: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Any setting in docs/training.md, such as reward=win. Repeatable."),
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the folder's last checkpoint.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the run in the folder.")] = False,
    device: Device = "cpu",
    threads: Annotated[int, Option(help="Cores to use. The value learner and a graph network gain most.")] = 1,
    checkpoint_seconds: Annotated[float, Option(help="Time between checkpoints.")] = 30,
) -> None:
    """Train an agent, and keep the policy that does best on validation deals."""
    from solitaire_training.learners import (
        describe_policy,
        output_of_run,
        parse_setting,
        settings_from,
        stored_settings,
    )
    from solitaire_training.learners import train as train_into

    named = {"variant": variant, "steps": steps, "minutes": minutes, "learner": learner, "seed": seed}
    named |= {"pool": pool, "start_from": start_from, "imitate": imitate}
    given = {name: value for name, value in named.items() if value is not None}
    given.update(map(parse_setting, more or []))
    stored = stored_settings(out) if resume else {}
    if stored and given.get("learner", stored["learner"]) != stored["learner"]:
        stored = {}  # the run refuses it, and names the learner
    if given.keys() & {"steps", "minutes"}:
        stored |= {"steps": None, "minutes": None}
    settings = settings_from(stored | given)
    teacher = settings.as_json().get("imitate")
    source = None if stored.get("start_from") else settings.start_from  # a run that has begun does not read it again
    with writing_to(output_of_run(out), reading=[settings.pool], agents=[source, teacher]):
        try:
            train_into(
                settings,
                out,
                resume=resume,
                overwrite=overwrite,
                device=device,
                threads=threads,
                progress=True,
                checkpoint_seconds=checkpoint_seconds,
                command=command_line(),
            )
        except (KeyboardInterrupt, SystemExit):
            if stored_settings(out):
                remedy = "Give --resume in place of --overwrite" if overwrite else "Add --resume"
                print(f"{remedy} to go on.", file=sys.stderr)
            raise
    print(f"Saved {out}: {describe_policy(out, settings)}")
