"""What each render mode gives. Pillow and rich are imported on first use, since most envs never render."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from solitaire_env.game.view import View
from solitaire_env.rendering.text import coloured_board, text_board

if TYPE_CHECKING:
    from PIL.Image import Image


def render_view(view: View, mode: str | None) -> Any:
    return render(
        mode,
        text=lambda: text_board(view),
        markup=lambda encoding: coloured_board(view, encoding),
        picture=lambda: picture_of(view),
    )


def render(
    mode: str | None, text: Callable[[], str], markup: Callable[[str], str], picture: Callable[[], "Image"]
) -> Any:
    """`markup` gives the board in rich's markup, for an encoding."""
    if mode == "ansi":
        return text()
    if mode == "rgb_array":
        return np.array(picture())
    if mode == "human":
        from rich.console import Console

        console = Console()
        console.print(markup(console.encoding), end="\n\n", highlight=False, soft_wrap=True)
    else:
        gymnasium.logger.warn("render() has nothing to do. Make the env with a render_mode, such as 'ansi'.")
    return None


def picture_of(view: View) -> "Image":
    from solitaire_env.rendering.table import draw_table

    return draw_table(view)
