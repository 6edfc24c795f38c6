"""Rules, notation, deals, games, and what a player sees of them."""

from solitaire_env.game.checks import brief, one_of, whole_number
from solitaire_env.game.deals import check_deals, describe_deals, parse_deals, seed_word
from solitaire_env.game.explain import a_rank, why_illegal
from solitaire_env.game.game import game_holding, packed_moves, positions_of, view_of
from solitaire_env.game.notation import CARD_NAMES, CARDS, PLACES, parse_card, plain_moves, unpack_move
from solitaire_env.game.rules import ANY_CARD, RANK_NAMES, get_rules
from solitaire_env.game.setup import action_count, check_position_fits, make_setup, observation_size
from solitaire_env.game.view import View

__all__ = [
    "ANY_CARD",
    "CARDS",
    "CARD_NAMES",
    "PLACES",
    "RANK_NAMES",
    "View",
    "a_rank",
    "action_count",
    "brief",
    "check_deals",
    "check_position_fits",
    "describe_deals",
    "game_holding",
    "get_rules",
    "make_setup",
    "observation_size",
    "one_of",
    "packed_moves",
    "parse_card",
    "parse_deals",
    "plain_moves",
    "positions_of",
    "seed_word",
    "unpack_move",
    "view_of",
    "whole_number",
    "why_illegal",
]
