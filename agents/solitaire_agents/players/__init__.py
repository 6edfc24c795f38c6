"""Players that look one move ahead, and their stored weights."""

from solitaire_agents.players.compiled import CompiledAgent, play_many, play_out
from solitaire_agents.players.features import MOVE_WIDTH, TABLE_WIDTH
from solitaire_agents.players.heuristic import HABITS, HEURISTIC
from solitaire_agents.players.inputs import describe_observations
from solitaire_agents.players.mlp import MlpAgent
from solitaire_agents.players.network import FIRST_WIDTH, SECOND_WIDTH
from solitaire_agents.players.shipped import best_stock_option, heuristic_agent, shipped_heuristic
from solitaire_agents.players.weights import (
    DATA,
    MAX_WEIGHTS_BYTES,
    MLP,
    MOVE_SCORER,
    POLICY_FILE,
    Arrays,
    pack_arrays,
    policy_agent,
    read_policy,
    save_heuristic,
    save_policy,
    unpack_arrays,
)

__all__ = [
    "DATA",
    "FIRST_WIDTH",
    "HABITS",
    "HEURISTIC",
    "MAX_WEIGHTS_BYTES",
    "MLP",
    "MOVE_SCORER",
    "MOVE_WIDTH",
    "POLICY_FILE",
    "SECOND_WIDTH",
    "TABLE_WIDTH",
    "Arrays",
    "CompiledAgent",
    "MlpAgent",
    "best_stock_option",
    "describe_observations",
    "heuristic_agent",
    "pack_arrays",
    "play_many",
    "play_out",
    "policy_agent",
    "read_policy",
    "save_heuristic",
    "save_policy",
    "shipped_heuristic",
    "unpack_arrays",
]
