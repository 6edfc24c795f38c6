"""The batched env as a Stable-Baselines3 `VecEnv`."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvObs, VecEnvStepReturn

from solitaire_env import GameBatch, Rules, SolitaireVectorEnv
from solitaire_env.engine import Floats
from solitaire_env.envs import Start, check_render_mode, live_games_of, read_start
from solitaire_env.game import state_of, view_of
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
        self._envs = SolitaireVectorEnv(num_envs, variant, autoreset_mode="SameStep", **options)
        self.render_mode = check_render_mode(render_mode)
        super().__init__(self._envs.num_envs, self._envs.single_observation_space, self._envs.single_action_space)
        self._masks: Any = None

    @property
    def games(self) -> GameBatch:
        """A copy of the envs' games."""
        return self._envs.games

    def reset(self) -> VecEnvObs:
        starts = dict(zip(Start._fields, zip(*map(read_start, self._options), strict=True), strict=True))
        observations, info = self._envs.reset(seed=self._seeds, options=starts)
        self._reset_seeds()
        self._reset_options()
        self.reset_infos, self._masks = _infos(info, slice(None)), info["action_mask"]
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self._envs.step(self._actions)
        infos, dones = _infos(info, slice(None)), terminated | truncated
        rows = dones.nonzero()[0]
        for row, last in zip(rows, _infos(info["final_info"], rows) if len(rows) else (), strict=True):
            self.reset_infos[row], infos[row] = infos[row], last | {"terminal_observation": info["final_obs"][row]}
        for each, cut_off in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            each["TimeLimit.truncated"] = cut_off
        self._masks = info["action_mask"]
        return observations, rewards.astype(np.float32), dones, infos

    def action_masks(self) -> NDArray[np.bool_]:
        """The masks, one row for each game."""
        return self._envs.action_masks() if self._masks is None else np.array(self._masks, np.bool_)

    def get_images(self) -> list[Any]:
        return [render_view(view_of(game), "rgb_array") for game in self.games]

    def close(self) -> None:
        self._envs.close()

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_batch" in state:  # pickled by 0.1.0
            envs = SolitaireVectorEnv(state["num_envs"], state["_batch"].rules, autoreset_mode="SameStep")
            envs.__setstate__({"_batch": state.pop("_batch")})
            state["_envs"] = envs
        vars(self).update(state)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """`game` gives a copy of each env's `Game`. Other attributes are shared."""
        if attr_name == "game":
            return [self._envs.game(row) for row in self._get_indices(indices)]
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError("The games of a batch have no attributes of their own. Pass options to the constructor.")

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> Any:
        rows = list(self._get_indices(indices))
        if method_name == "action_masks":
            return self.action_masks()[rows]
        if method_name == "render":
            return [render_view(view_of(self._envs.game(row)), self.render_mode) for row in rows]
        raise AttributeError(f"The games of a batch have the methods action_masks and render, not {method_name!r}")

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


def restore_games(env: SolitaireVecEnv, games: GameBatch, episodes: Mapping[str, Any]) -> Floats:
    """Put games and the fields of their episodes in place, and return their observations."""
    envs = env._envs
    observations, _ = envs.reset(options={"games": games})
    for field, values in episodes.items():
        state_of(live_games_of(envs)).episodes[field] = values
    env._masks = None
    return observations


def _infos(info: dict[str, Any], rows: Any) -> list[dict[str, Any]]:
    columns = (info[key][rows].tolist() for key in ("is_success", "illegal_action", "ending", "deal"))
    return [
        {"action_mask": mask, "is_success": won, "illegal_action": illegal, "ending": ending, "deal": deal}
        for mask, won, illegal, ending, deal in zip(info["action_mask"][rows].copy(), *columns, strict=True)
    ]
