"""What is served: a folder of games, the one that the command names, and the variants and agents on offer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from solitaire_agents import AGENTS, load
from solitaire_cli.table.opening import file_named
from solitaire_cli.table.played import is_saved_in_place, new_record, record_in
from solitaire_cli.web.folder import GameFolder
from solitaire_cli.web.my_games import Entry, GameList, cards_of
from solitaire_env import VARIANTS, GameRecord, InputError
from solitaire_env.formats import PERSON, GameFile

_USUAL_FOLDER = Path("games")


@dataclass(frozen=True)
class Wish:
    """What the command asks for: a game in progress that `fits`, and otherwise this record or the file that has it."""

    fits: Callable[[Entry], bool]
    otherwise: GameRecord | str | None = None


@dataclass(frozen=True)
class Site:
    """A page can only pick among the `agents`: it never names a path or a module to load."""

    folder: GameFolder
    games: GameList
    wish: Wish
    variants: list[str]
    agents: dict[str, str]  # by label, the name to load

    def first_game(self) -> str | None:
        """The one that the printed address opens. With None, the page deals a new one."""
        fitting = (entry.name for entry in self.games.in_progress() if self.wish.fits(entry))
        game = next(fitting, self.wish.otherwise)
        return self.folder.add(game) if isinstance(game, GameRecord) else game


def open_site(
    target: str | None, variant: str | None, deal: int | None, folder_path: Path | None, agents: Sequence[str]
) -> Site:
    if target is None and (deal is not None or variant is not None):
        raise InputError("--deal needs a variant, and --variant a file, as in: solitaire serve gilbert --deal 17")
    file = None if target is None else file_named(target, variant, deal)
    if folder_path is None:
        folder_path = file.path.resolve().parent if file and is_saved_in_place(file) else _USUAL_FOLDER
    folder = GameFolder(folder_path)
    games = GameList(folder)

    variants = list(VARIANTS)
    wish = Wish(lambda _: True)
    if target is not None:
        record = record_in(file) if file else new_record(target, deal)
        wish = _wish_for(record, file, deal, folder, games)
        if record.variant not in variants:
            variants.insert(0, record.variant)
    labels = {_label_of(agent, variants): agent for agent in agents}
    site = Site(folder, games, wish, variants, labels | {name: name for name in AGENTS})
    if target is not None:
        site.first_game()  # a game that the table cannot take is refused now
    return site


def _wish_for(record: GameRecord, file: GameFile | None, deal: int | None, folder: GameFolder, games: GameList) -> Wish:
    if file is None and deal is None:
        return Wish(lambda entry: entry.record.variant == record.variant, record)
    if file and not file.followed:
        path = file.path.resolve()
        if path.parent == folder.path.resolve() and folder.holds(path.name):
            return Wish(lambda entry: games.comes_from(entry, path.name), path.name)
    return Wish(lambda entry: cards_of(entry.record) == cards_of(record), record)


def _label_of(agent: str, variants: Sequence[str]) -> str:
    """It is never a built-in agent's or a person's. An agent that plays none of the variants is refused."""
    errors = []
    for variant in variants:
        try:
            label = load(agent, variant).label
        except InputError as error:
            errors.append(error)
        else:
            is_taken = (label in AGENTS and agent not in AGENTS) or label.endswith(PERSON)
            return f"{label} (yours)" if is_taken else label
    raise errors[0]
