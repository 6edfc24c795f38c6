"""The file that keeps a game in progress. No other game's file is ever replaced."""

import contextlib
import itertools
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from solitaire_cli.outputs import writing_to
from solitaire_env import InputError
from solitaire_env.formats import check_writable, is_stream, real_path, save_as_new


class SaveFile:
    """`path` is where the game is saved, or will be unless another game has taken that name."""

    def __init__(self, path: Path, replaces: bool = False) -> None:
        _check_keeps_a_game(path)
        self.path = path
        self._on_disk = path.read_bytes() if replaces and path.is_file() else None

    @property
    def exists(self) -> bool:
        return self._on_disk is not None

    @property
    def is_current(self) -> bool:
        """Whether the file still holds this game's last save."""
        return self.path.is_file() and self.path.read_bytes() == self._on_disk

    def save(self, write: Callable[[Path], None]) -> None:
        """Replace only this game's own save. If anything else is in the file, take a new name beside it."""
        if self.is_current:
            write(self.path)
        else:
            self.path = save_as_new(write, names_like(self.path))
        self._on_disk = self.path.read_bytes()

    def save_as(self, write: Callable[[Path], None], path: Path) -> None:
        is_own_file = self.exists and path.resolve() == self.path.resolve()
        if path.exists() and not is_own_file:
            raise InputError(f"{path} exists, and is left as it is. Choose another name.")
        _check_keeps_a_game(path)
        write(path)
        self.path = path
        self._on_disk = path.read_bytes()


@contextlib.contextmanager
def saving(
    command: str, usual: Path, source: Path | None, in_place: bool, asked: Path | None, overwrite: bool
) -> Iterator[SaveFile]:
    """`source` is the file that the game came from, and `in_place` says that it may be saved over."""
    if source and in_place and real_path(asked or source) == real_path(source):
        with writing_to(source):
            yield SaveFile(source, replaces=True)
        return
    with writing_to(asked, reading=[source]):
        if asked and asked.is_file() and not overwrite:
            raise InputError(
                f"{asked} exists. Go on with it (solitaire {command} {asked}), choose another path, or --overwrite."
            )
        yield SaveFile(asked or usual, replaces=asked is not None)


def _check_keeps_a_game(path: Path) -> None:
    if is_stream(path):
        raise InputError(f"A game is saved anew after each move, which {path} does not allow. Give a file's name.")
    check_writable(path)


def free_path_like(path: Path) -> Path:
    """Not even a link has its name."""
    return next(each for each in names_like(path) if not os.path.lexists(each))


def names_like(path: Path) -> Iterator[Path]:
    yield path
    for number in itertools.count(2):
        yield path.with_name(f"{path.stem}-{number}{path.suffix}")
