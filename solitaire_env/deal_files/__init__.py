"""Deals and positions as files: text, JSON and Solvitaire's JSON. Internal: the `solitaire` command uses them."""

from solitaire_env.deal_files.reading import GameFile, read_game_file
from solitaire_env.deal_files.writing import in_form

__all__ = ["GameFile", "in_form", "read_game_file"]
