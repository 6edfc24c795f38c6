"""Optional dependencies."""

import importlib.util

_MODULES = {
    "train": ("torch", "stable_baselines3", "sb3_contrib", "tensorboard", "scipy"),
    "ray": ("ray",),
    "data": ("minari", "h5py"),
}


def require(extra: str) -> None:
    for module in _MODULES[extra]:
        if importlib.util.find_spec(module) is None:
            raise ModuleNotFoundError(
                f"This needs the {extra!r} extra. In the solitaire-env checkout, run: pip install '.[{extra}]'",
                name=module,
            )
