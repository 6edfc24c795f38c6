"""The same games in JAX, for accelerators. docs/jax.md is the manual."""

from solitaire_env.extras import require as _require

_require("jax")

from solitaire_env.jax.env import Env, State, make  # noqa: E402
from solitaire_env.jax.gymnax import GymnaxEnv  # noqa: E402

__all__ = ["Env", "GymnaxEnv", "State", "make"]
