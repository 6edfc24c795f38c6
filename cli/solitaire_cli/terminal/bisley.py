"""Play Bisley in the terminal. Nothing is hidden, so its hints are the solver's."""

import re
import shlex
from pathlib import Path

from solitaire_agents.bisley import solve
from solitaire_agents.solver import UNKNOWN, WINNABLE
from solitaire_cli.table.history import History
from solitaire_cli.table.played import random_deal
from solitaire_cli.table.save_file import SaveFile, save_file_for
from solitaire_cli.terminal.screen import Screen
from solitaire_cli.terminal.typed_moves import times_meant
from solitaire_env import InputError, Move
from solitaire_env.bisley import BisleyGame, BisleyRecord, coloured_board, read_file, text_board
from solitaire_env.formats import PERSON
from solitaire_env.game import CARD_NAMES, brief, parse_card
from solitaire_training.coach import counted, describe

_HINT_SECONDS = 5
_MOVES_SHOWN = 4
_REMINDER = "Move with 7h, 7h 8h, 2 5 or 2 f. Also: undo, hint, help, quit."
_HELP = """\
7h           move that card, to a foundation if it can go there
7h 3, 7h 8h  ... to column 3, or onto the Eight of hearts
2 5          from column 2 to column 5
7h f, 2 f    to a foundation; up or down says which
u, u7, r, r7 undo or redo one move, or seven
restart      undo every move           h, hint   the solver's next moves
finish       let the solver win it     q, quit   leave; every move is saved

One top card moves at a time: onto a card of its suit one rank higher or lower, up from the Ace, or down from the King.
Empty columns stay empty, and no card leaves a foundation."""


class BisleySession:
    def __init__(self, record: BisleyRecord, file: SaveFile) -> None:
        self._file = file
        self._screen = Screen()
        self._history = History([record._replace(moves=record.moves[:made]) for made in range(len(record.moves) + 1)])

    def run(self) -> None:
        reply = _REMINDER
        try:
            while self._show(reply) and (typed := self._screen.read()) != "quit":
                try:
                    reply = self._answer(typed.lower())
                except InputError as error:
                    reply = str(error)
                except OSError as error:
                    reply = f"Not saved to {self._file.path}: {error.strerror}."
        except (KeyboardInterrupt, EOFError):
            print()
        if self._file.exists:
            print(f"Saved. Open it again with: solitaire play {shlex.quote(str(self._file.path))}")
        else:
            print("Nothing is saved.")

    def _show(self, reply: str) -> bool:
        """Return whether the game goes on."""
        record = self._history.now
        game = record.end()
        layout = game.layout()
        deal = "" if game.deal is None else f", deal {game.deal}"
        title = f"bisley{deal}: {game.foundation_cards} of 52 home, move {len(record.moves)}"
        if game.won:
            reply += f"\nYou won, in {counted(len(record.moves), 'move')}!"
        elif not game.useful_moves():
            reply += "\nNo move leads anywhere. Undo, or quit."
        self._screen.show(
            title,
            lambda encoding, _: coloured_board(layout, encoding) if encoding else text_board(layout),
            [reply],
        )
        return not game.won

    def _answer(self, typed: str) -> str:
        game = self._history.now.end()
        if typed in ("", "?", "help"):
            return _HELP if typed else _REMINDER
        if typed in ("h", "hint"):
            line = _winning_line(game)
            return f"This game can be won: {describe(line, _MOVES_SHOWN)}."
        if typed == "finish":
            return self._play(_winning_line(game))
        if typed == "restart":
            self._history.undo(len(self._history))
        elif times := times_meant("undo", typed):
            self._history.undo(times)
        elif times := times_meant("redo", typed):
            self._history.redo(times)
        else:
            return self._play([move_meant(game, typed)])
        self._file.save(self._history.now.save)
        return f"Now at move {len(self._history.now.moves)}."

    def _play(self, moves: list[Move]) -> str:
        record = self._history.now
        self._history.add(record._replace(moves=[*record.moves, *moves]))
        self._file.save(self._history.now.save)
        return f"Played {describe(moves, _MOVES_SHOWN)}."


def _winning_line(game: BisleyGame) -> list[Move]:
    solution = solve(game, _HINT_SECONDS)
    if solution.verdict == UNKNOWN:
        raise InputError(f"The solver could not decide this game in {_HINT_SECONDS} seconds.")
    if solution.verdict != WINNABLE:
        raise InputError("No way of playing wins from here. Undo, or quit.")
    return solution.moves


def move_meant(game: BisleyGame, typed: str) -> Move:
    """A card or its column or both, and then perhaps where it goes: a column, a card, or a foundation."""
    words = [_name(word) for word in re.split(r"[\s,:>-]+", typed.strip()) if word not in ("to", "on")]
    tops = {f"t{index}": column[-1] for index, column in enumerate(game.layout()["tableau"], 1) if column}
    columns = {card: place for place, card in tops.items()}
    if not 1 <= len(words) <= 3:
        raise _not_a_move(typed)
    source = columns.get(words[0], words[0])
    if source not in tops:
        raise InputError(f"{source} is not a column's top card, or a column that has one.")
    if len(words) == 3:
        meant = [Move.parse(f"{words[0]}:{words[1]}-{words[2]}")]
    elif len(words) == 2 and words[1] != "home":
        if words[1] in CARD_NAMES and words[1] not in columns:
            raise InputError(f"{words[1]} is not on top of a column, so nothing can be put on it.")
        meant = [Move(tops[source], source, columns.get(words[1], words[1]))]
    else:
        moves = [move for move in game.legal_moves() if move.source == source]
        homeward = [move for move in moves if move.target in ("up", "down")]
        meant = homeward[:1] if homeward or len(words) == 2 else moves
    if not meant:
        raise InputError(f"{tops[source]} cannot go {'to a foundation' if len(words) == 2 else 'anywhere'} now.")
    if len(meant) > 1:
        raise InputError(f"Say where it goes: {' or '.join(map(str, meant))}.")
    game.action(meant[0])  # an illegal move is refused, with the reason
    return meant[0]


def _name(word: str) -> str:
    if re.fullmatch(r"t?(1[0-3]|[1-9])", word):
        return "t" + word.removeprefix("t")
    if word in ("f", "home", "up", "down"):
        return "home" if word == "f" else word
    try:
        return CARD_NAMES[parse_card(word)]
    except InputError:
        raise _not_a_move(word) from None


def _not_a_move(typed: str) -> InputError:
    return InputError(f"{brief(typed, 30)} is no move or command. Try 7h, 7h 3 or 2 5, or type help.")


def open_game(file: Path | None, deal: int | None, save: Path | None, overwrite: bool) -> BisleySession:
    """Start a deal, or go on from a file. Only a person's own record is saved over."""
    record = read_file(file) if file else BisleyRecord(BisleyGame(random_deal() if deal is None else deal))
    is_a_persons = str(record.player).endswith(PERSON)
    resumed = file if is_a_persons else None
    usual = Path(f"bisley-{'game' if record.start.deal is None else record.start.deal}.json")
    if not is_a_persons:
        record = record._replace(player=f"{record.player}, then {PERSON}" if record.player else PERSON)
    return BisleySession(record, save_file_for("play", usual, resumed, save, overwrite))
