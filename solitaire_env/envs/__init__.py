"""The Gymnasium environments."""

from solitaire_env.envs.options import ENV_VERSION, Start, check_render_mode, read_start
from solitaire_env.envs.registration import env_id
from solitaire_env.envs.vector import live_games_of

__all__ = ["ENV_VERSION", "Start", "check_render_mode", "env_id", "live_games_of", "read_start"]
