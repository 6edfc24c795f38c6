"""The commands with which a person plays: `play`, `follow` and `serve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from solitaire_cli.commands.options import VARIANT_HELP, FileVariant, VariantOrFile

_FOLLOW_HELP = "A variant for a new game, a deal file with ?? for unknown cards, or a followed game to go on with."


def play(
    target: VariantOrFile,
    deal: Annotated[int | None, Option(help="The deal number.  [default: a random one]")] = None,
    variant: FileVariant = None,
    save: Annotated[Path | None, Option(help="Where to keep the game.  [default: VARIANT-DEAL.json]")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file of --save if it exists.")] = False,
) -> None:
    """Play in the terminal. Every move is saved; give the saved file to go on."""
    from solitaire_cli.terminal.playing import play_game

    play_game(target, variant, deal, save, overwrite)


def follow(
    target: Annotated[str, Argument(metavar="VARIANT|FILE", help=_FOLLOW_HELP)],
    variant: FileVariant = None,
    save: Annotated[Path | None, Option(help="Where to keep the game.  [default: VARIANT-followed.json]")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file of --save if it exists.")] = False,
) -> None:
    """Keep up with a game on a real table: type each move and each card that turns up, and ask for hints."""
    from solitaire_cli.terminal.following import follow_game

    follow_game(target, variant, save, overwrite)


_TARGET_HELP = f"A game record, a deal file, or a variant: {VARIANT_HELP}  [default: your last unfinished game]"
_SERVED_DEAL_HELP = "With a variant, the deal number.  [default: your game in progress, or a random deal]"
_FOLDER_HELP = "Where games are kept.  [default: games; for a saved game of your own, its folder]"
_AGENT_HELP = "An agent of your own to watch: a folder from `train`, or module:function. It may be repeated."
_HOST_HELP = "Give this machine's address on your network to play on a phone. The printed address then has a token."
_PORT_HELP = "0 takes any free port."


def serve(
    target: Annotated[str | None, Argument(metavar="[VARIANT|FILE]", help=_TARGET_HELP, show_default=False)] = None,
    deal: Annotated[int | None, Option(help=_SERVED_DEAL_HELP)] = None,
    variant: FileVariant = None,
    folder: Annotated[Path | None, Option(help=_FOLDER_HELP)] = None,
    agents: Annotated[list[str] | None, Option("--agent", metavar="NAME|PATH", help=_AGENT_HELP)] = None,
    host: Annotated[str, Option(help=_HOST_HELP)] = "127.0.0.1",
    port: Annotated[int, Option(help=_PORT_HELP)] = 8152,
    browser: Annotated[bool, Option(help="Open the table in your browser.")] = True,
) -> None:
    """Play in the browser, with a coach beside the table. Review your games, and watch agents play."""
    from solitaire_env.extras import require

    require("web")

    from solitaire_cli.web.server import listen, run_server
    from solitaire_cli.web.site import open_site

    with listen(host, port) as listener:
        site = open_site(target, variant, deal, folder, agents or [])
        run_server(site, listener, host, open_browser=browser)
