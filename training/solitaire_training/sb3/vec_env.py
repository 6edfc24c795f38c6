"""The batched env as a Stable-Baselines3 `VecEnv`."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvObs, VecEnvStepReturn

from solitaire_env import Rules
from solitaire_env.engine import ENDING_NAMES, WON, Outputs
from solitaire_env.envs import Batch, check_render_mode, deal_and_layout, make_spaces
from solitaire_env.game import view_of
from solitaire_env.rendering import render_view


class SolitaireVecEnv(VecEnv):
    """Many games stepped by one compiled call. It equals `DummyVecEnv` over `SolitaireEnv`, step for step.

    Wrap it in `VecMonitor` to have episode returns logged.

    Args:
        variant: a name or a `Rules` record.
        num_envs: the number of games.
        render_mode: as for `SolitaireEnv`.
        options: those of `SolitaireVectorEnv`.
    """

    def __init__(self, variant: str | Rules, num_envs: int, *, render_mode: str | None = None, **options: Any) -> None:
        self._batch = Batch(variant, num_envs, **options)
        self.render_mode = check_render_mode(render_mode)
        super().__init__(self._batch.size, *make_spaces(self._batch.setups))
        self._masks: Any = None

    def reset(self) -> VecEnvObs:
        deals, layouts = zip(*map(deal_and_layout, self._options), strict=True)
        out = self._batch.reset(self._batch.every_row, self._seeds, deals, layouts)
        self._reset_seeds()
        self._reset_options()
        self.reset_infos, self._masks = _infos(out, slice(None)), out.masks
        return out.observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        out = self._step_batch(self._actions)
        infos, dones = _infos(out, slice(None)), out.terminated | out.truncated
        for info, cut_off in zip(infos, (out.truncated & ~out.terminated).tolist(), strict=True):
            info["TimeLimit.truncated"] = cut_off
        rows = self._batch.every_row[dones]
        if len(rows):
            for row in rows:
                infos[row]["terminal_observation"] = out.observations[row].copy()
            self._batch.restart(rows, out)
            for row, info in zip(rows, _infos(out, rows), strict=True):
                self.reset_infos[row] = info
        self._masks = out.masks
        return out.observations, out.rewards.astype(np.float32), dones, infos

    def _step_batch(self, actions: Any) -> Outputs:
        return self._batch.step(actions)

    def action_masks(self) -> NDArray[np.bool_]:
        """The masks, one row for each game."""
        masks = self._batch.observe().masks if self._masks is None else self._masks
        return masks.astype(np.bool_)

    def get_images(self) -> list[Any]:
        return [render_view(view_of(self._batch.game(row)), "rgb_array") for row in range(self.num_envs)]

    def close(self) -> None:
        self._batch.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """`game` gives a copy of each env's `Game`. Other attributes are shared."""
        if attr_name == "game":
            return [self._batch.game(row) for row in self._get_indices(indices)]
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError("The games of a batch have no attributes of their own. Pass options to the constructor.")

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> Any:
        rows = list(self._get_indices(indices))
        if method_name == "action_masks":
            return self.action_masks()[rows]
        if method_name == "render":
            return [render_view(view_of(self._batch.game(row)), self.render_mode) for row in rows]
        raise AttributeError(f"The games of a batch have the methods action_masks and render, not {method_name!r}")

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


def _infos(out: Outputs, rows: Any) -> list[dict[str, Any]]:
    columns = (out.masks[rows].copy(), out.endings[rows].tolist(), out.illegal[rows].tolist(), out.deals[rows].tolist())
    return [
        {
            "action_mask": mask,
            "is_success": ending == WON,
            "illegal_action": illegal,
            "ending": ENDING_NAMES[ending],
            "deal": deal,
        }
        for mask, ending, illegal, deal in zip(*columns, strict=True)
    ]
