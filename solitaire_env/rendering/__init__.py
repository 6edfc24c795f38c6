"""Text boards and pictures."""

from solitaire_env.rendering.modes import coloured_board, picture_of, render_view, text_board
from solitaire_env.rendering.shapes import SHAPES

__all__ = ["SHAPES", "coloured_board", "picture_of", "render_view", "text_board"]
