"""Play a dealt game in the terminal."""

from pathlib import Path

from solitaire_cli.table.finishing import finishing_moves, only_runs_left
from solitaire_cli.table.opening import file_named
from solitaire_cli.table.played import PlayedTable, is_saved_in_place, new_record, record_to_play, usual_name
from solitaire_cli.table.save_file import SaveFile, save_file_for
from solitaire_cli.terminal.session import Reply, Session
from solitaire_env import InputError

_LONGEST_NUMBER = 30


class Playing(Session[PlayedTable]):
    command = "play"
    reminder = "Enter draws. Move with 7h, 7h 3, 2 5 or w. Also: undo, hint, help, quit."
    more_help = "finish       play out a won game       new, new 17   another deal"

    def __init__(self, table: PlayedTable) -> None:
        super().__init__(table)
        self._commands["finish"] = lambda: self._play(finishing_moves(self.game))
        self._with_words["new"] = self._new_game

    def _answer(self, typed: str) -> Reply:
        if not typed and only_runs_left(self.game):
            typed = "finish"
        return super()._answer(typed)

    def _state(self) -> str:
        if only_runs_left(self.game):
            return "Only runs are left. Press Enter to finish."
        return super()._state()

    def _new_game(self, deal: str) -> str:
        is_number = deal.isascii() and deal.isdecimal() and len(deal) < _LONGEST_NUMBER
        if deal and not is_number:
            raise InputError("Type new for a random deal, or new 17 for deal 17.")
        record = new_record(self.game.rules, int(deal) if deal else None)
        if self._unsaved and (warning := self._changed()):
            return warning.strip()
        last_file = self._table.file
        self._table = PlayedTable(record, SaveFile(Path(usual_name(record))))
        self._options = {}
        if last_file.exists:
            return f"A new game. The last one is kept in {last_file.path}."
        return "A new game."


def open_game(target: str, variant: str | None, deal: int | None, save: Path | None, overwrite: bool) -> Playing:
    """Start a variant's deal, or go on from a file."""
    file = file_named(target, variant, deal)
    record = record_to_play(file) if file else new_record(target, deal)
    resumed = file.path if file and is_saved_in_place(file) else None
    save_file = save_file_for(Playing.command, Path(usual_name(record)), resumed, save, overwrite)
    return Playing(PlayedTable(record, save_file))
