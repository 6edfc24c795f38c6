"""The Gymnasium environments."""

from solitaire_env.envs.bisley import BisleyEnv
from solitaire_env.envs.options import ENV_VERSION, Start, read_start
from solitaire_env.envs.registration import env_id
from solitaire_env.envs.vector import assign_to_members, live_games_of, member_of

__all__ = [
    "ENV_VERSION",
    "BisleyEnv",
    "Start",
    "assign_to_members",
    "env_id",
    "live_games_of",
    "member_of",
    "read_start",
]
