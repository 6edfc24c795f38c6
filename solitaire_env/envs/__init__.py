"""The Gymnasium environments."""

from solitaire_env.envs.batch import Batch
from solitaire_env.envs.options import ENV_VERSION, check_render_mode, deal_and_layout, make_spaces
from solitaire_env.envs.registration import env_id

__all__ = ["ENV_VERSION", "Batch", "check_render_mode", "deal_and_layout", "env_id", "make_spaces"]
