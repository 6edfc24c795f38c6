"""The module paths that pickled envs and Stable-Baselines3 zips of earlier releases name."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_MOVED = {
    "solitaire_env._batch": "solitaire_env.envs.old_pickles",
    "solitaire_env._env": "solitaire_env",
    "solitaire_env._game": "solitaire_env",
    "solitaire_env._notation": "solitaire_env",
    "solitaire_env._recording": "solitaire_env",
    "solitaire_env._records": "solitaire_env",
    "solitaire_env._recycler": "solitaire_env.envs.recycler",
    "solitaire_env._rules": "solitaire_env",
    "solitaire_env._setup": "solitaire_env",
    "solitaire_env._vector": "solitaire_env",
    "solitaire_env.bisley.env": "solitaire_env.envs.bisley",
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
