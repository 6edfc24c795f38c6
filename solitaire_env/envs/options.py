"""What the single and the batched env share outside the kernels: spaces, reset options and messages."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from solitaire_env.engine.records import Records
from solitaire_env.errors import InputError
from solitaire_env.families import StoredGame, laid_out
from solitaire_env.formats.reading import parse_game_file
from solitaire_env.game.checks import brief, one_of
from solitaire_env.game.rules import AnyRules
from solitaire_env.game.setup import action_count, observation_shape

ENV_VERSION = 0
RENDER_MODES = ["ansi", "human", "rgb_array"]
RENDER_FPS = 4

_OPTIONS_OF_WRAPPERS = {"minari_autoseed"}


def make_spaces(setups: Records) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    return spaces.Box(-1, 1, observation_shape(setups), np.float32), spaces.Discrete(action_count(setups))


def check_render_mode(render_mode: str | None) -> str | None:
    return None if render_mode is None else one_of("render_mode", render_mode, RENDER_MODES)


def check_generator(generator: Any) -> np.random.Generator:
    if not isinstance(generator, np.random.Generator):
        raise InputError(f"np_random must be a Generator, such as np.random.default_rng(0), not {brief(generator)}")
    return generator


def game_from_layout(rules: AnyRules, layout: Any) -> StoredGame:
    """A layout as a dict, or as the text of a deal file, which is the form that Minari's HDF5 files can hold."""
    if not isinstance(layout, str):
        return laid_out(rules, layout)
    game = parse_game_file(layout.encode(errors="replace"), Path("layout"), rules)
    if game.unknown_line is not None:
        raise InputError(f"Line {game.unknown_line} of the layout hides a card, and an env needs them all. Name it.")
    return game.game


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
