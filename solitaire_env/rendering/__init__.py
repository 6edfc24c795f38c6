"""Text boards and pictures. Internal: use an env's `render` or `str(game)`."""

from typing import Any

import gymnasium
import numpy as np

from solitaire_env._view import View
from solitaire_env.rendering.text import coloured_board, text_board


def render_view(view: View, mode: str | None) -> Any:
    # Pillow and rich are imported on first use, since most envs never render.
    if mode == "ansi":
        return text_board(view)
    if mode == "rgb_array":
        from solitaire_env.rendering.table import draw_table

        return np.array(draw_table(view))
    if mode == "human":
        from rich.console import Console

        Console().print(coloured_board(view), end="\n\n", highlight=False, soft_wrap=True)
    else:
        gymnasium.logger.warn("render() has nothing to do. Make the env with a render_mode, such as 'ansi'.")
    return None
