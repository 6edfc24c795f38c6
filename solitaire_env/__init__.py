"""Gargantua, Gilbert and their relatives as Gymnasium environments. Importing registers the ids."""

from solitaire_env.engine.batched import Afterstates
from solitaire_env.envs.registration import register_ids as _register_ids
from solitaire_env.envs.single import SolitaireEnv
from solitaire_env.envs.vector import SolitaireVectorEnv
from solitaire_env.errors import InputError
from solitaire_env.formats.old_modules import serve_old_modules as _serve_old_modules
from solitaire_env.formats.records import GameRecord
from solitaire_env.game.batch import GameBatch
from solitaire_env.game.deals import TEST_DEALS, VALIDATION_DEALS
from solitaire_env.game.game import Game
from solitaire_env.game.notation import Move
from solitaire_env.game.options import ObservationPart, observation_map
from solitaire_env.game.rules import VARIANTS, Rules
from solitaire_env.wrappers import RecordGames

__all__ = [
    "TEST_DEALS",
    "VALIDATION_DEALS",
    "VARIANTS",
    "Afterstates",
    "Game",
    "GameBatch",
    "GameRecord",
    "InputError",
    "Move",
    "ObservationPart",
    "RecordGames",
    "Rules",
    "SolitaireEnv",
    "SolitaireVectorEnv",
    "observation_map",
]

_register_ids()
_serve_old_modules()
