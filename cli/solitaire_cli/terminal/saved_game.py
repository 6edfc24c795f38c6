"""A game in progress, with its undo history and the file that keeps it."""

import itertools
import secrets
from collections.abc import Iterator, Sequence
from pathlib import Path

from solitaire_cli.terminal.one_game import file_named
from solitaire_env import VALIDATION_DEALS, Game, GameRecord, InputError, Move
from solitaire_env.formats import check_writable, is_stream, record_of, safe_name, save_as_new
from solitaire_env.game import CARDS, view_of

PLAYER = "human"
_RANDOM_DEALS = range(VALIDATION_DEALS.stop, 1_000_000)  # short enough to read out


class SavedGame:
    """`path` is where the game is saved, or will be unless another game has taken that name."""

    def __init__(self, start: Game, moves: Sequence[str], path: Path, player: str = PLAYER) -> None:
        self.path, self._player = path, player
        self._games = [start]
        self._turns: list[Sequence[Move]] = []
        self._on_disk: bytes | None = None
        for move in moves:
            self.play([Move.parse(move)])

    @property
    def game(self) -> Game:
        return self._games[-1]

    @property
    def moves(self) -> list[Move]:
        return list(itertools.chain(*self._turns))

    @property
    def has_file(self) -> bool:
        return self._on_disk is not None

    def play(self, moves: Sequence[Move]) -> None:
        """Make moves that one undo takes back together."""
        game = self.game.copy()
        for move in moves:
            game.play(move)
        self._games.append(game)
        self._turns.append(moves)

    def undo(self) -> Sequence[Move]:
        if not self._turns:
            raise InputError("There is no move to take back.")
        self._games.pop()
        return self._turns.pop()

    def take_over(self, path: Path) -> None:
        """From now on, save over the file that is there."""
        self.path, self._on_disk = path, path.read_bytes()

    def save(self) -> None:
        """Replace only this game's own save. If anything else is in the file, take a new name beside it."""
        record = self._record()
        if self.path.is_file() and self.path.read_bytes() == self._on_disk:
            record.save(self.path)
            self.take_over(self.path)
        else:
            self.take_over(save_as_new(record, _names_like(self.path)))

    def save_as(self, path: Path) -> None:
        if path.exists() and not (self.has_file and path.resolve() == self.path.resolve()):
            raise InputError(f"{path} exists, and is left as it is. Choose another name.")
        _check_keeps_a_game(path)
        self._record().save(path)
        self.take_over(path)

    def _record(self) -> GameRecord:
        return record_of(self._games[0], self.moves, self._player)


def _check_keeps_a_game(path: Path) -> None:
    if is_stream(path):
        raise InputError(f"A game is saved anew after each move, which {path} does not allow. Give a file's name.")
    check_writable(path)


def _names_like(path: Path) -> Iterator[Path]:
    yield path
    for number in itertools.count(2):
        yield path.with_name(f"{path.stem}-{number}{path.suffix}")


def open_game(target: str, variant: str | None, deal: int | None, save: Path | None, overwrite: bool) -> SavedGame:
    """Start a variant's deal, or go on from a file. Only a person's own record is saved in place."""
    file = file_named(target, variant, deal)
    record = file and file.record
    if file is None:
        start = Game(target, secrets.choice(_RANDOM_DEALS) if deal is None else deal)
    else:
        start = record.start() if record else file.fully_known("playing")
    path = save or Path(f"{safe_name(start.rules.name)}-{'game' if start.deal is None else start.deal}.json")
    own = record is None or record.player.endswith(PLAYER)
    player = PLAYER if record is None else record.player if own else f"{record.player}, then {PLAYER}"
    resumed = file is not None and record is not None and own and (save or file.path).resolve() == file.path.resolve()
    if file is not None and resumed:
        path = file.path
    elif save is not None and save.is_file() and not overwrite:
        raise InputError(f"{save} exists. Go on with it (solitaire play {save}), choose another path, or --overwrite.")
    _check_keeps_a_game(path)
    saved = SavedGame(start, record.moves if record else (), path, player)
    if (resumed or save is not None) and path.is_file():
        saved.take_over(path)
    return saved


def only_runs_left(game: Game) -> bool:
    view = view_of(game)
    return not (game.won or game.face_down_cards or view.stock or view.waste)


def finishing_moves(game: Game) -> list[Move]:
    """With only runs left, the lowest card is always uncovered, and its foundation is ready for it."""
    if not only_runs_left(game):
        raise InputError("The game can be finished for you once the stock, waste and face-down cards are gone.")
    cards = [(card, f"t{index}") for index, run in enumerate(view_of(game).face_up, 1) for card in run]
    return [Move(card, column, "up") for card, column in sorted(cards, key=lambda each: CARDS[each[0]])]
