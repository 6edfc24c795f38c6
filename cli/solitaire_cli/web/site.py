"""What the command line decides: the folder, the first game, and the variants and agents on offer."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from solitaire_agents import AGENTS, load
from solitaire_cli.table.opening import file_named
from solitaire_cli.table.played import is_saved_in_place, new_record, record_to_play
from solitaire_cli.web.folder import GameFolder
from solitaire_cli.web.game_list import GameList
from solitaire_env import VARIANTS, InputError

_USUAL_FOLDER = Path("games")


@dataclass(frozen=True)
class Site:
    """A page can only pick among the `agents`: it never names a path or a module to load."""

    folder: GameFolder
    games: GameList
    first_game: str | None
    variants: list[str]
    agents: dict[str, str]  # by label, the name to load


def open_site(
    target: str | None, variant: str | None, deal: int | None, folder_path: Path | None, agents: Sequence[str]
) -> Site:
    if target is None and (deal is not None or variant is not None):
        raise InputError("--deal needs a variant, and --variant a file, as in: solitaire serve gilbert --deal 17")
    file = None if target is None else file_named(target, variant, deal)
    own_file = file.path.resolve() if file and is_saved_in_place(file) else None
    if folder_path is None:
        folder_path = own_file.parent if own_file else _USUAL_FOLDER
    folder = GameFolder(folder_path)

    record = None
    if target is not None:
        record = record_to_play(file) if file else new_record(target, deal)
    variants = list(VARIANTS)
    if record and record.variant not in variants:
        variants.insert(0, record.variant)
    labels = {_label_of(agent, variants): agent for agent in agents}

    if own_file and own_file.parent == folder.path.resolve() and folder.holds(own_file.name):
        first_game: str | None = own_file.name
    else:
        first_game = folder.add(record) if record else None
    return Site(folder, GameList(folder), first_game, variants, labels | {name: name for name in AGENTS})


def _label_of(agent: str, variants: Sequence[str]) -> str:
    """An agent that plays none of the variants is refused."""
    errors = []
    for variant in variants:
        try:
            return load(agent, variant).label
        except InputError as error:
            errors.append(error)
    raise errors[0]
