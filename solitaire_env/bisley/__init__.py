"""Bisley, whose columns are not runs, on a small engine of its own. `Bisley-v0` is its env."""

from solitaire_env.bisley.board import coloured_board, text_board
from solitaire_env.bisley.env import STEP_LIMIT, BisleyEnv
from solitaire_env.bisley.files import BisleyRecord, in_form, names_bisley, read_file
from solitaire_env.bisley.game import BisleyGame, pattern_of, play_release
from solitaire_env.bisley.patterns import Pattern, Release
from solitaire_env.bisley.rules import BISLEY

__all__ = [
    "BISLEY",
    "STEP_LIMIT",
    "BisleyEnv",
    "BisleyGame",
    "BisleyRecord",
    "Pattern",
    "Release",
    "coloured_board",
    "in_form",
    "names_bisley",
    "pattern_of",
    "play_release",
    "read_file",
    "text_board",
]
