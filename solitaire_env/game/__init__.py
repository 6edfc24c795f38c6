"""Rules, notation, deals, games, and what a player sees of them."""

from solitaire_env.errors import brief, one_of, whole_number
from solitaire_env.game import tally
from solitaire_env.game.batch import batch_from, lock_of, options_of, state_of
from solitaire_env.game.deals import check_deals, describe_deals, parse_deals, seed_word
from solitaire_env.game.game import (
    check_game,
    game_holding,
    moves_in_step,
    moves_of_action,
    packed_moves,
    positions_of,
    view_of,
)
from solitaire_env.game.notation import CARD_NAMES, CARDS, PLACES, pack_move, parse_card, plain_moves
from solitaire_env.game.options import (
    ACTION_KINDS,
    DEFAULT_OPTIONS,
    OBSERVATION_LEVELS,
    Options,
    action_count,
    make_setup,
    observation_shape,
    observation_size,
)
from solitaire_env.game.rows import read_actions, share_rows
from solitaire_env.game.rules import ANY_CARD, BISLEY_REFUSAL, RANK_NAMES, AnyRules, get_rules, is_bisley, variant_name
from solitaire_env.game.view import View, a_rank, why_illegal, with_forgotten

__all__ = [
    "ACTION_KINDS",
    "ANY_CARD",
    "BISLEY_REFUSAL",
    "CARDS",
    "CARD_NAMES",
    "DEFAULT_OPTIONS",
    "OBSERVATION_LEVELS",
    "PLACES",
    "RANK_NAMES",
    "AnyRules",
    "Options",
    "View",
    "a_rank",
    "action_count",
    "batch_from",
    "brief",
    "check_deals",
    "check_game",
    "describe_deals",
    "game_holding",
    "get_rules",
    "is_bisley",
    "lock_of",
    "make_setup",
    "moves_in_step",
    "moves_of_action",
    "observation_shape",
    "observation_size",
    "one_of",
    "options_of",
    "pack_move",
    "packed_moves",
    "parse_card",
    "parse_deals",
    "plain_moves",
    "positions_of",
    "read_actions",
    "seed_word",
    "share_rows",
    "state_of",
    "tally",
    "variant_name",
    "view_of",
    "whole_number",
    "why_illegal",
    "with_forgotten",
]
