"""What the single and the batched env share outside the kernels: spaces, reset options and messages."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from solitaire_env.engine.records import Records
from solitaire_env.errors import InputError
from solitaire_env.game.checks import brief, one_of
from solitaire_env.game.setup import action_count, observation_size

ENV_VERSION = 0
RENDER_MODES = ["ansi", "human", "rgb_array"]
RENDER_FPS = 4

# High enough that the env checkers, which send a few unmasked actions, draw no warning.
ILLEGAL_ACTIONS_BEFORE_WARNING = 100

_OPTIONS_OF_WRAPPERS = {"minari_autoseed"}


def make_spaces(setups: Records) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    return spaces.Box(-1, 1, (observation_size(setups),), np.float32), spaces.Discrete(action_count(setups))


def check_render_mode(render_mode: str | None) -> str | None:
    return None if render_mode is None else one_of("render_mode", render_mode, RENDER_MODES)


def raises_on_illegal(on_illegal: str) -> bool:
    return one_of("on_illegal", on_illegal, ("ignore", "raise")) == "raise"


def deal_and_layout(options: Any) -> tuple[Any, Any]:
    """The `deal` and the `layout` among the options of a reset. At most one is not None."""
    if options is None:
        return None, None
    if not isinstance(options, Mapping):
        raise InputError(f"options must be a dict such as {{'deal': 17}}, not {brief(options)}")
    for key in options.keys() - _OPTIONS_OF_WRAPPERS:
        one_of("reset option", key, ("deal", "layout"))
    deal, layout = options.get("deal"), options.get("layout")
    if deal is not None and layout is not None:
        raise InputError("Give reset a 'deal' or a 'layout', not both.")
    return deal, layout


def illegal_action_error(action: int, where: str = "") -> InputError:
    return InputError(f"Action {action} is no legal move{where}. Choose among those in info['action_mask'].")


def warn_of_ignored_mask() -> None:
    warnings.warn(
        f"{ILLEGAL_ACTIONS_BEFORE_WARNING} actions in one episode were illegal and moved no card, so the policy "
        "seems to ignore the action mask and will lose. Choose among info['action_mask']. With sb3-contrib, "
        "pass action_masks= to predict, and use MaskableEvalCallback and its own evaluate_policy.",
        stacklevel=3,
    )
