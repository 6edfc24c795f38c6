"""Play a dealt game in the terminal."""

from collections.abc import Sequence
from pathlib import Path

from solitaire_agents import solve
from solitaire_agents.solver import UNKNOWN, WINNABLE
from solitaire_cli.table.finishing import finishing_moves, only_runs_left
from solitaire_cli.table.opening import path_named
from solitaire_cli.table.played import (
    PlayedTable,
    continuation,
    is_a_persons,
    is_saved_in_place,
    new_record,
    record_in,
    saved_table,
    usual_name,
)
from solitaire_cli.table.save_file import SaveFile, saving
from solitaire_cli.terminal.session import Reply, Session
from solitaire_cli.terminal.typed_moves import bisley_move_meant
from solitaire_env import GameRecord, InputError, Move
from solitaire_env.bisley import coloured_board, text_board
from solitaire_env.families import AnyGame
from solitaire_env.formats import read_game_file
from solitaire_env.game import is_bisley
from solitaire_training.coach import after, describe

_LONGEST_NUMBER = 30
_SOLVER_SECONDS = 5
_MOVES_SHOWN = 4
_BISLEY_HELP = """\
7h           move that card, to a foundation if it can go there
7h 3, 7h 8h  ... to column 3, or onto the Eight of hearts
2 5          from column 2 to column 5
7h f, 2 f    to a foundation; up or down says which
u, u7, r, r7 undo or redo one move, or seven
restart      a new try; back undoes it h, hint   the solver's next moves
finish       let the solver win it     q, quit   leave; every move is saved
hint 7h      whether that move can win save FILE go on under another name
new, new 17  another deal

One top card moves at a time: onto a card of its suit one rank higher or lower, up from the Ace, or down from the King.
Empty columns stay empty, and no card leaves a foundation."""


class Playing(Session[PlayedTable]):
    command = "play"
    reminder = "Enter draws. Move with 7h, 7h 3, 2 5 or w. Also: undo, hint, help, quit."
    more_help = "finish       play out a won game       new, new 17   another deal"

    def __init__(self, table: PlayedTable) -> None:
        super().__init__(table)
        self._commands["finish"] = lambda: self._play(self._finishing_moves())
        self._with_words["new"] = self._new_game

    def _answer(self, typed: str) -> Reply:
        if not typed and self._only_runs_left():
            typed = "finish"
        return super()._answer(typed)

    def _state(self) -> str:
        if self._only_runs_left():
            return "Only runs are left. Press Enter to finish."
        return super()._state()

    def _only_runs_left(self) -> bool:
        return only_runs_left(self.game)

    def _finishing_moves(self) -> list[Move]:
        return finishing_moves(self.game)

    def _earlier_try(self, path: Path) -> PlayedTable | None:
        record = GameRecord.load(path)
        return saved_table(record, path) if record.layout == self._table.record.layout else None

    def _new_game(self, deal: str) -> str:
        is_number = deal.isascii() and deal.isdecimal() and len(deal) < _LONGEST_NUMBER
        if deal and not is_number:
            raise InputError("Type new for a random deal, or new 17 for deal 17.")
        record = new_record(self.game.rules, int(deal) if deal else None)
        if warning := self._catch_up_on_saving():
            return warning
        last_file = self._table.file
        self._table = PlayedTable(record, SaveFile(Path(usual_name(record))))
        self._options = {}
        if last_file.exists:
            return f"A new game. The last one is kept in {last_file.path}."
        return "A new game."


class PlayingBisley(Playing):
    """Nothing is hidden, so its hints are the solver's."""

    reminder = "Move with 7h, 7h 8h, 2 5 or 2 f. Also: undo, hint, help, quit."
    after_a_win = "Open it again with: solitaire play"

    def __init__(self, table: PlayedTable) -> None:
        super().__init__(table)
        del self._commands["stock"], self._repeatable["draw"]

    def _answer(self, typed: str) -> Reply:
        return super()._answer(typed) if typed else self.reminder

    def _help(self) -> str:
        return _BISLEY_HELP

    def _moves_meant(self, typed: str) -> list[Move]:
        return [bisley_move_meant(self.game, typed.lower())]

    def _advise(self, asked: Sequence[Move]) -> Reply:
        line = [*asked, *_winning_line(after(self.game, asked), f"after {asked[0]}" if asked else "from here")]
        return f"This game can be won: {describe(line, _MOVES_SHOWN)}."

    def _only_runs_left(self) -> bool:
        return False

    def _finishing_moves(self) -> list[Move]:
        return _winning_line(self.game, "from here")

    def _board(self, encoding: str | None, stacked: bool) -> str:
        layout = self.game.layout()
        return coloured_board(layout, encoding) if encoding else text_board(layout)


def _winning_line(game: AnyGame, when: str) -> list[Move]:
    solution = solve(game, _SOLVER_SECONDS)
    if solution.verdict == UNKNOWN:
        raise InputError(f"The solver could not decide this game in {_SOLVER_SECONDS} seconds.")
    if solution.verdict != WINNABLE:
        raise InputError(f"No way of playing wins {when}.")
    return solution.moves


def play_game(target: str, variant: str | None, deal: int | None, save: Path | None, overwrite: bool) -> None:
    """Start a variant's deal, or go on from a file."""
    path = path_named(target, variant, deal)
    file = read_game_file(path, variant) if path else None
    record = record_in(file) if file else new_record(target, deal)
    if file and not is_a_persons(record):
        record = continuation(record, file.path.name, len(record.moves))
    in_place = file is not None and is_saved_in_place(file)
    session = PlayingBisley if is_bisley(record.variant) else Playing
    with saving(session.command, Path(usual_name(record)), path, in_place, save, overwrite) as save_file:
        session(PlayedTable(record, save_file, is_saved=save_file.path == path)).run()
