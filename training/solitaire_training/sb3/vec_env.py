"""The batched env as a Stable-Baselines3 `VecEnv`."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvObs, VecEnvStepReturn

from solitaire_env import GameBatch, InputError, Rules, SolitaireEnv, SolitaireVectorEnv, observation_map
from solitaire_env.engine import Floats
from solitaire_env.envs import Start, assign_to_members, live_games_of, member_of, read_start
from solitaire_env.game import options_of, state_of, view_of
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
        if "autoreset_mode" in options:
            raise InputError("Stable-Baselines3 always resets in the same step. Leave out autoreset_mode.")
        self._envs = SolitaireVectorEnv(
            num_envs, variant, autoreset_mode="SameStep", render_mode=render_mode, **options
        )
        super().__init__(self._envs.num_envs, self._envs.single_observation_space, self._envs.single_action_space)
        self.metadata = dict(SolitaireEnv.metadata)  # VecVideoRecorder reads its frame rate here
        self._masks: Any = None

    @property
    def games(self) -> GameBatch:
        """A copy of the envs' games."""
        return self._envs.games

    def reset(self) -> VecEnvObs:
        starts = [read_start(options) for options in self._options]
        by_option = {option: tuple(getattr(start, option) for start in starts) for option in Start._fields}
        observations, info = self._envs.reset(seed=self._seeds, options=by_option)
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = _infos(info, slice(None))
        self._masks = info["action_mask"]
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self._envs.step(self._actions)
        infos = _infos(info, slice(None))
        dones = terminated | truncated
        if dones.any():
            rows = dones.nonzero()[0]
            for row, final_info in zip(rows, _infos(info["final_info"], rows), strict=True):
                self.reset_infos[row] = infos[row]
                infos[row] = final_info | {"terminal_observation": info["final_obs"][row]}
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
            envs.__setstate__({"_batch": state.pop("_batch"), "render_mode": state["render_mode"]})
            envs.single_observation_space = state["observation_space"]
            envs.single_action_space = state["action_space"]
            envs.observation_space = batch_space(envs.single_observation_space, envs.num_envs)
            envs.observation_map = observation_map(envs.rules, options_of(envs._games).observation)
            state["_envs"] = envs
        vars(self).update(state)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """An attribute of `SolitaireEnv`, for each env. `game` is a copy."""
        return [getattr(member_of(self._envs, row), attr_name) for row in self._rows(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Set `np_random` or an attribute of your own."""
        assign_to_members(self._envs, attr_name, dict.fromkeys(self._rows(indices), value))

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> Any:
        if method_name == "action_masks" and not args and not kwargs:  # MaskablePPO asks at every step
            return self.action_masks()[list(self._get_indices(indices))]
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def _rows(self, indices: VecEnvIndices) -> list[int]:
        rows: list[int] = np.arange(self.num_envs)[list(self._get_indices(indices))].tolist()
        return rows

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
