"""What the single and the batched env share outside the kernels: spaces, reset options and messages."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from solitaire_env.engine.records import Records
from solitaire_env.errors import InputError
from solitaire_env.game.checks import brief, one_of
from solitaire_env.game.setup import action_count, observation_size

ENV_VERSION = 0
RENDER_MODES = ["ansi", "human", "rgb_array"]
RENDER_FPS = 4

_OPTIONS_OF_WRAPPERS = {"minari_autoseed"}


def make_spaces(setups: Records) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    return spaces.Box(-1, 1, (observation_size(setups),), np.float32), spaces.Discrete(action_count(setups))


def check_render_mode(render_mode: str | None) -> str | None:
    return None if render_mode is None else one_of("render_mode", render_mode, RENDER_MODES)


class Start(NamedTuple):
    """The options of a reset that choose its cards. At most one is not None."""

    deal: Any = None
    layout: Any = None
    game: Any = None


def read_start(options: Any) -> Start:
    if options is None:
        return Start()
    if not isinstance(options, Mapping):
        raise InputError(f"options must be a dict such as {{'deal': 17}}, not {brief(options)}")
    given = {one_of("reset option", key, Start._fields): options[key] for key in options.keys() - _OPTIONS_OF_WRAPPERS}
    if sum(value is not None for value in given.values()) > 1:
        raise InputError("Give reset one of 'deal', 'layout' and 'game', not both.")
    return Start(**given)
