"""The native Gymnasium vector environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from solitaire_env.engine.batched import Outputs
from solitaire_env.engine.episode import ENDING_NAMES, PLAYING, WON
from solitaire_env.engine.records import Floats, Integers
from solitaire_env.envs.batch import Batch
from solitaire_env.envs.options import RENDER_FPS, RENDER_MODES, check_render_mode, deal_and_layout, make_spaces
from solitaire_env.errors import InputError
from solitaire_env.game.checks import brief, one_of, whole_number
from solitaire_env.game.game import Game, view_of
from solitaire_env.game.rules import Rules
from solitaire_env.rendering.modes import render_view

Flags = NDArray[np.bool_]

_PRESENCE_KEYS = ("_action_mask", "_is_success", "_illegal_action", "_ending", "_deal")
_ENDING_NAMES = np.array(ENDING_NAMES, object)


class SolitaireVectorEnv(VectorEnv[Floats, Any, Any]):
    """Many games stepped by one compiled call. It equals `SyncVectorEnv` over `SolitaireEnv`, step for step.

    Args:
        num_envs: the number of games, up to 4,194,304.
        variant: a name or a `Rules` record.
        autoreset_mode: an `AutoresetMode` or its value: "NextStep", "SameStep" or "Disabled".
        render_mode: as for `SolitaireEnv`; `render` returns one frame for each game.
        options: those of `SolitaireEnv`, `max_episode_steps`, and `num_threads`, which changes no result.

    `reset` takes one seed (game i gets seed + i) or a list of them, and the options `deal` and `layout`
    (one for all games, or a list with one for each) and `reset_mask`.
    """

    def __init__(
        self,
        num_envs: int = 1,
        variant: str | Rules = "gargantua",
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self._batch = Batch(variant, num_envs, **options)
        if not isinstance(autoreset_mode, AutoresetMode):
            one_of("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {
            "render_modes": RENDER_MODES,
            "render_fps": RENDER_FPS,
            "autoreset_mode": self.autoreset_mode,
        }
        self.render_mode = check_render_mode(render_mode)
        self.num_envs, self.rules = self._batch.size, self._batch.rules
        self.observation_map = self._batch.observation_map
        self.single_observation_space, self.single_action_space = make_spaces(self._batch.setups)
        self.observation_space = _batched_box(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        chosen = np.ones(self.num_envs, np.bool_)
        if isinstance(options, dict) and "reset_mask" in options:
            chosen = self._checked_reset_mask(options["reset_mask"])
            options = {key: value for key, value in options.items() if key != "reset_mask"}
        rows = self._batch.every_row[chosen]
        out = self._batch.reset(rows, self._seeds(seed), *deal_and_layout(options))
        if isinstance(seed, int):
            super().reset(seed=seed)
        if self.render_mode == "human":
            self.render()
        return out.observations, _info(out) if chosen.all() else _info_of_rows(out, rows)

    def step(self, actions: Any) -> tuple[Floats, NDArray[np.float64], Flags, Flags, dict[str, Any]]:
        if self.autoreset_mode is AutoresetMode.DISABLED and self._batch.episodes["over"].any():
            raise ResetNeeded(
                f"The episode of env {self._batch.episodes['over'].argmax()} is over and autoreset is disabled. "
                "Call reset(options={'reset_mask': terminated | truncated}) first."
            )
        out = self._batch.step(actions)
        final = self._restart_ended(out) if self.autoreset_mode is AutoresetMode.SAME_STEP else {}
        if self.render_mode == "human":
            self.render()
        return out.observations, out.rewards, out.terminated, out.truncated, _info(out) | final

    def action_masks(self) -> Flags:
        """The masks as booleans, one row for each game."""
        return self._batch.observe().masks.view(np.bool_)

    def game(self, index: int) -> Game:
        """A copy of one env's `Game`."""
        return self._batch.game(index)

    def render(self) -> Any:
        return tuple(render_view(view_of(self.game(row)), self.render_mode) for row in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        self._batch.close()

    def _restart_ended(self, out: Outputs) -> dict[str, Any]:
        ended = out.terminated | out.truncated
        rows = self._batch.every_row[ended]
        if not len(rows):
            return {}
        observations = np.full(self.num_envs, None, object)
        for row in rows:
            observations[row] = out.observations[row].copy()
        info = _info_of_rows(out, rows)
        self._batch.restart(rows, out)
        return {
            "final_obs": observations,
            "_final_obs": ended,
            "final_info": info,
            "_final_info": ended.copy(),
        }

    def _seeds(self, seed: Any) -> Sequence[int | None] | None:
        if seed is None:
            return None
        if not isinstance(seed, Sequence) and not np.ndim(seed):
            first = whole_number("A seed", seed, 0)
            return range(first, first + self.num_envs)
        if len(seed) != self.num_envs:
            raise InputError(f"Give one seed, or one for each of the {self.num_envs} envs, not {brief(seed)}")
        return list(seed)

    def _checked_reset_mask(self, mask: Any) -> Flags:
        chosen = np.asarray(mask)
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise InputError(f"reset_mask must be a bool array of shape ({self.num_envs},), not {brief(mask)}")
        if not self._batch.started and not chosen.all():
            raise ResetNeeded("The first reset has to start every env. Leave out reset_mask.")
        return chosen


def _batched_box(space: Any, count: int) -> Any:
    """`batch_space`, without 10 bytes of bounds for every value of every game."""
    batched = batch_space(space, 1)
    batched._shape = (count, *space.shape)
    for bounds in ("low", "high", "bounded_below", "bounded_above"):
        setattr(batched, bounds, np.broadcast_to(getattr(batched, bounds), batched._shape))
    return batched


def _names_of(endings: NDArray[np.uint8]) -> NDArray[np.object_]:
    """Most games are still being played, and filling is several times as fast as looking each one up."""
    names, ended = np.empty(len(endings), object), (endings != PLAYING).nonzero()
    names.fill(ENDING_NAMES[PLAYING])
    names[ended] = _ENDING_NAMES[endings[ended]]
    return names


def _values(out: Outputs) -> dict[str, Any]:
    return {
        "action_mask": out.masks,
        "is_success": out.endings == WON,
        "illegal_action": out.illegal,
        "ending": _names_of(out.endings),
        "deal": out.deals,
    }


def _info(out: Outputs) -> dict[str, Any]:
    info = _values(out)
    everywhere = np.empty(len(out.deals), np.bool_)
    everywhere.fill(True)
    for key in _PRESENCE_KEYS:
        info[key] = everywhere.copy()
    return info


def _info_of_rows(out: Outputs, rows: Integers) -> dict[str, Any]:
    """Gymnasium's form for info that only some envs gave: zeros or None elsewhere, and a mask for each key."""
    info = {}
    for key, values in _values(out).items():
        info[key] = np.full_like(values, None) if values.dtype == object else np.zeros_like(values)
        info[f"_{key}"] = np.zeros(len(values), np.bool_)
        info[key][rows], info[f"_{key}"][rows] = values[rows], True
    return info
