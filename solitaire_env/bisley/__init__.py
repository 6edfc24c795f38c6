"""Bisley, whose columns are not runs, on a small engine of its own. `Bisley-v0` is its env."""

from solitaire_env.bisley.batch import BisleyBatch
from solitaire_env.bisley.board import coloured_board, text_board
from solitaire_env.bisley.game import BisleyGame, pattern_of, play_release
from solitaire_env.bisley.rules import BISLEY, Pattern, Release

__all__ = [
    "BISLEY",
    "BisleyBatch",
    "BisleyGame",
    "Pattern",
    "Release",
    "coloured_board",
    "pattern_of",
    "play_release",
    "text_board",
]
