"""Optional dependencies."""

import importlib.util

from solitaire_env.errors import InputError

__all__ = ["MissingExtraError", "require"]

_MODULES = {
    "train": ("torch", "stable_baselines3", "sb3_contrib", "pytorch_optimizer"),
    "web": ("starlette", "uvicorn"),
    "jax": ("jax", "flax", "optax"),
    "ray": ("ray",),
    "data": ("minari", "h5py"),
}


class MissingExtraError(ModuleNotFoundError, InputError):
    pass


def require(extra: str) -> None:
    for module in _MODULES[extra]:
        if importlib.util.find_spec(module) is None:
            raise MissingExtraError(
                f"This needs the {extra!r} extra. In the solitaire-env checkout, run: pip install '.[{extra}]'",
                name=module,
            )
