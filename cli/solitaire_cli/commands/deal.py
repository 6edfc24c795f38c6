"""`solitaire deal`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from solitaire_cli.commands.options import Variant
from solitaire_cli.outputs import writing_to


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
