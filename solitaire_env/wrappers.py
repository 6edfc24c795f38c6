"""Wrappers that put the action mask where other libraries look for it, and one that records games."""

import itertools
import os
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from solitaire_env.envs.options import Start, game_from_layout, read_start
from solitaire_env.envs.single import SolitaireEnv
from solitaire_env.errors import InputError, brief, one_of, whole_number
from solitaire_env.formats.outputs import check_writable
from solitaire_env.formats.records import record_of, save_as_new
from solitaire_env.game.game import Game, moves_in_step, positions_of
from solitaire_env.game.notation import Move
from solitaire_env.game.options import Options

# Put the action mask where other libraries look for it.

__all__ = ["MaskInObservation"]

# The observation's key, the mask's key and the mask's type.
_CONVENTIONS: dict[str, tuple[str, str, Any]] = {
    "rllib": ("observations", "action_mask", np.float32),
    "torchrl": ("observation", "action_mask", np.int8),
    "tianshou": ("obs", "mask", np.bool_),
}


class MaskInObservation(gymnasium.Wrapper[dict[str, Any], Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Make each observation a dict of the flat observation and the mask. Given a vector env, it is a vector wrapper.

    | library | observation | mask |
    | --- | --- | --- |
    | "rllib" | `observations` | `action_mask`, float32 |
    | "torchrl" | `observation` | `action_mask`, int8 |
    | "tianshou" | `obs` | `mask`, bool |
    """

    def __new__(cls, env: Any = None, library: Any = None, *args: Any, **kwargs: Any) -> Any:
        """The defaults are for unpickling, and the further arguments for a subclass."""
        if isinstance(env, VectorEnv):
            return _VectorMaskInObservation(env, library, *args, **kwargs)
        return super().__new__(cls)

    def __init__(self, env: Any, library: str) -> None:
        if not isinstance(env, gymnasium.Env):
            raise InputError(f"MaskInObservation wraps what gymnasium.make or make_vec returns, not {brief(env)}")
        gymnasium.utils.RecordConstructorArgs.__init__(self, library=library)
        gymnasium.Wrapper.__init__(self, env)
        self._observation_key, self._mask_key, self._dtype = _CONVENTIONS[one_of("library", library, _CONVENTIONS)]
        mask_space = _mask_space(env.action_space, self._dtype)
        self.observation_space = spaces.Dict({self._observation_key: env.observation_space, self._mask_key: mask_space})

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._joined(observation, info), info

    def step(self, action: Any) -> tuple[dict[str, Any], Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._joined(observation, info), reward, terminated, truncated, info

    def _joined(self, observation: Any, info: dict[str, Any]) -> dict[str, Any]:
        return {self._observation_key: observation, self._mask_key: info["action_mask"].astype(self._dtype)}


class _VectorMaskInObservation(VectorWrapper):
    def __init__(self, env: VectorEnv[Any, Any, Any], library: str) -> None:
        super().__init__(env)
        self._observation_key, self._mask_key, self._dtype = _CONVENTIONS[one_of("library", library, _CONVENTIONS)]
        self.autoreset_mode = env.metadata["autoreset_mode"]  # TorchRL looks for it on the outermost wrapper
        mask_space = _mask_space(env.single_action_space, self._dtype)
        self.single_observation_space = spaces.Dict(self._joined(env.single_observation_space, mask_space))
        self.observation_space = spaces.Dict(self._joined(env.observation_space, batch_space(mask_space, env.num_envs)))
        self._library = library
        self._masks: Any = 0

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=options)
        # After a reset of some envs, the info has no masks for the others.
        self._masks = np.where(info["_action_mask"][:, None], info["action_mask"], self._masks)
        return self._joined(observations, self._masks.astype(self._dtype)), info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        self._masks = info["action_mask"].copy()
        if "final_obs" in info:
            info = info | {"final_obs": self._final(info["final_obs"], info["final_info"]["action_mask"])}
        return self._joined(observations, self._masks.astype(self._dtype)), rewards, terminated, truncated, info

    def _final(self, observations: Any, masks: Any) -> Any:
        if observations.dtype != object:  # info="numeric"
            if self._library == "torchrl":  # it cannot read a dict here, and takes the mask from final_info
                return observations
            return self._joined(observations, masks.astype(self._dtype))
        pairs = zip(observations, masks.astype(self._dtype), strict=True)
        return np.array([None if each is None else self._joined(each, mask) for each, mask in pairs], object)

    def _joined(self, observation: Any, mask: Any) -> dict[str, Any]:
        return {self._observation_key: observation, self._mask_key: mask}


def _mask_space(actions: spaces.Space[Any], dtype: Any) -> spaces.Space[Any]:
    if not isinstance(actions, spaces.Discrete):
        raise InputError(
            f"A mask needs the env's own Discrete actions, not {actions}. Wrap the env before they change."
        )
    return spaces.MultiBinary(int(actions.n)) if dtype is np.int8 else spaces.Box(0, 1, (int(actions.n),), dtype)


# A wrapper that saves an env's episodes as game records.


class RecordGames(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Save episodes as `game-000001.json`, `game-000002.json`, ... for `GameRecord.load` and `solitaire replay`.

    A record is written when its episode ends, or when `reset` or `close` cuts it short. No file is
    overwritten, so several envs and runs may share a folder. Illegal actions are left out.

    Args:
        env: a solitaire env, with any wrappers that leave its actions as they are.
        folder: where the records go. It is made if need be.
        player: the name to store in each record.
        every: record the first episode and then each `every`-th.
    """

    def __init__(
        self, env: gymnasium.Env[Any, Any], folder: str | os.PathLike[str], player: str = "agent", every: int = 1
    ) -> None:
        solitaire = getattr(env, "unwrapped", None)
        if not isinstance(solitaire, SolitaireEnv):
            raise InputError(
                f"RecordGames wraps a single solitaire env, not {brief(env)}. For a vector env, pass it to "
                "gymnasium.make_vec in `wrappers`, with vectorization_mode='sync'."
            )
        player = str(player)
        every = whole_number("every", every, 1)
        gymnasium.utils.RecordConstructorArgs.__init__(self, folder=os.fspath(folder), player=player, every=every)
        gymnasium.Wrapper.__init__(self, env)
        self._solitaire = solitaire
        self._folder = Path(folder)
        self._player = player
        self._every = every
        self._episodes = self._last_number = 0
        self._start: Game | None = None  # None while no episode is being recorded
        self._moves: list[Move] = []
        self._stepped = False
        check_writable(self._folder / "game.json")

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._save()
        result = self.env.reset(seed=seed, options=options)
        if self._episodes % self._every == 0:
            self._begin(read_start(options))
        self._episodes += 1
        return result

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        if self._start is None:
            return self.env.step(action)
        moves = moves_in_step(self._solitaire.game, Options(**self._solitaire.options), action)
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._moves += moves
        self._stepped = True
        if terminated or truncated:
            self._save()
        return observation, reward, terminated, truncated, info

    def close(self) -> None:
        self._save()
        super().close()

    def _begin(self, given: Start) -> None:
        live = self._solitaire.game
        if given.game is not None:
            start = given.game.copy()
        elif live.deal is not None:
            start = Game(live.rules, live.deal)
        else:
            start = live.copy() if given.layout is None else game_from_layout(live.rules, given.layout)
        # With stock="direct" the reset has already drawn through the stock.
        draws = _moves_between(start, live)
        self._start = start
        self._moves = [Move()] * draws
        self._stepped = False

    def _save(self) -> None:
        start = self._start
        self._start = None
        if start is None or not self._stepped:
            return
        if len(self._moves) != _moves_between(start, self._solitaire.game):
            gymnasium.logger.warn("A game is not recorded: some of its moves did not pass through RecordGames.step.")
            return
        paths = (self._folder / f"game-{number:06}.json" for number in itertools.count(self._last_number + 1))
        path = save_as_new(record_of(start, self._moves, self._player).save, paths)
        self._last_number = int(path.stem.removeprefix("game-"))


def _moves_between(earlier: Game, later: Game) -> int:
    return int(positions_of(later)[0]["moves_played"] - positions_of(earlier)[0]["moves_played"])
