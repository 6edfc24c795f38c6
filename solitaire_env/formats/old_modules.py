"""What the pickles of earlier releases name and hold."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from solitaire_env.engine.batched import EPISODE
from solitaire_env.engine.records import POSITION, with_fields_of
from solitaire_env.game.batch import GameBatch, batch_holding
from solitaire_env.game.game import game_holding, positions_of
from solitaire_env.game.options import OBSERVATION_LEVELS, Options

# The module paths that pickled envs and Stable-Baselines3 zips of earlier releases name.

_MOVED = {
    "solitaire_env._batch": "solitaire_env.formats.old_modules",
    "solitaire_env._env": "solitaire_env",
    "solitaire_env._game": "solitaire_env",
    "solitaire_env._notation": "solitaire_env",
    "solitaire_env._recording": "solitaire_env",
    "solitaire_env._records": "solitaire_env",
    "solitaire_env._recycler": "solitaire_env.envs.vector",
    "solitaire_env._rules": "solitaire_env",
    "solitaire_env._setup": "solitaire_env",
    "solitaire_env._vector": "solitaire_env",
    "solitaire_env.bisley.env": "solitaire_env.envs.bisley",
    "solitaire_env.envs.recording": "solitaire_env",
    "solitaire_env.envs.recycler": "solitaire_env.envs.vector",
    "solitaire_env.game.setup": "solitaire_env",
    "solitaire_training._statistics": "solitaire_training",
    "solitaire_training.sb3._move_scorer": "solitaire_training.sb3.old_zips",
    "solitaire_training.sb3._vec_env": "solitaire_training.sb3",
}


class _OldModuleFinder:
    """A finder and loader for `sys.meta_path`. Each old path is the new module under another name."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(_MOVED[module.__name__])


def serve_old_modules() -> None:
    sys.meta_path.append(_OldModuleFinder())
    # The specs that 0.3.0 stored, in pickles and in Minari's data sets, name "solitaire_env.bisley:BisleyEnv".
    bisley_env = importlib.import_module("solitaire_env.envs.bisley").BisleyEnv
    vars(importlib.import_module("solitaire_env.bisley")).update(BisleyEnv=bisley_env)


# Bring the state of an env that release 0.1.0 pickled up to date.

_LEVEL_NAMES = {level: name for name, level in OBSERVATION_LEVELS.items()}


class Batch:
    """Holds the attributes of the class that 0.1.0's vector envs were built on."""


def upgraded_env(state: dict[str, Any]) -> dict[str, Any]:
    if "_options" in state:
        return state
    options = _options_in(state)
    game = state["_game"]
    if game is not None:
        game = game_holding(game.rules, positions_of(game), game.deal, options.numbering)
    return _with_spec(state) | {
        "_options": options,
        "_game": game,
        "_deal_stream": with_fields_of(EPISODE, state["_deal_stream"]),
    }


def upgraded_vector_env(state: dict[str, Any]) -> dict[str, Any]:
    if "_batch" not in state:
        return state
    old = vars(state["_batch"])
    kept = {name: old[name] for name in ("_pool", "_action_count", "_observations", "_masks", "_warned")}
    others = {name: value for name, value in _with_spec(state).items() if name != "_batch"}
    limits = {"max_episode_steps": old["_step_limit"], "num_threads": old["_helpers"] + 1}
    options = _options_in(old | {"_setups": old["setups"]}).changed(limits)
    positions = with_fields_of(POSITION, old["positions"])
    games = batch_holding(old["rules"], options, positions, with_fields_of(EPISODE, old["episodes"]))
    return others | kept | {"_games": GameBatch.of(games) if old["started"] else games, "_started": old["started"]}


def _with_spec(state: dict[str, Any]) -> dict[str, Any]:
    return {"_spec" if name == "spec" else name: value for name, value in state.items()}


def _options_in(state: dict[str, Any]) -> Options:
    setup = state["_setups"][0]
    return Options(
        moves="useful" if setup["useful"] else "all",
        observation=_LEVEL_NAMES[setup["observation"]["level"]],
        reward="progress" if setup["rewards_progress"] else "win",
        stock="direct" if setup["direct"] else "draw",
        on_illegal="raise" if state["_raises_on_illegal"] else "ignore",
    )
