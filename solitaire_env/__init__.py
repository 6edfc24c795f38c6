"""Gargantua, Gilbert and their relatives as Gymnasium environments. Importing registers the ids."""

from solitaire_env._deals import TEST_DEALS, VALIDATION_DEALS
from solitaire_env._env import SolitaireEnv
from solitaire_env._game import Game
from solitaire_env._notation import Move
from solitaire_env._recording import RecordGames
from solitaire_env._records import GameRecord
from solitaire_env._registration import register_ids as _register_ids
from solitaire_env._rules import VARIANTS, Rules
from solitaire_env._setup import observation_map
from solitaire_env._vector import SolitaireVectorEnv

__all__ = [
    "TEST_DEALS",
    "VALIDATION_DEALS",
    "VARIANTS",
    "Game",
    "GameRecord",
    "Move",
    "RecordGames",
    "Rules",
    "SolitaireEnv",
    "SolitaireVectorEnv",
    "observation_map",
]

_register_ids()
