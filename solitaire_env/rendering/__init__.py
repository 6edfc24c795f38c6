"""Text boards and pictures."""

from solitaire_env.rendering.modes import picture_of, render_view
from solitaire_env.rendering.shapes import SHAPES
from solitaire_env.rendering.text import coloured_board, text_board

__all__ = ["SHAPES", "coloured_board", "picture_of", "render_view", "text_board"]
