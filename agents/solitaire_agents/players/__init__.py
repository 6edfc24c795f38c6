"""Players that look one move ahead, and their stored weights."""

from solitaire_agents.players.baselines import BASELINE
from solitaire_agents.players.built_in import BuiltInAgent, considered_moves, picks_from_stock
from solitaire_agents.players.card_network import (
    CODE_WIDTH,
    CONTEXT_WIDTH,
    GROUP_COUNT,
    MOVE_KINDS,
    POOL_GAIN,
    CardAgent,
    card_weight_shapes,
    wire_moves,
)
from solitaire_agents.players.compiled import CompiledAgent
from solitaire_agents.players.features import MOVE_WIDTH, TABLE_WIDTH
from solitaire_agents.players.heuristic import HABITS, HEURISTIC
from solitaire_agents.players.inputs import describe_observations
from solitaire_agents.players.mlp import MlpAgent
from solitaire_agents.players.network import FIRST_WIDTH, SECOND_WIDTH
from solitaire_agents.players.shipped import best_stock_option, heuristic_agent, shipped_heuristic
from solitaire_agents.players.value_features import ROW_COUNT, slots_used
from solitaire_agents.players.value_network import (
    HIDDEN_WIDTH,
    SUM_WIDTH,
    ValueNetwork,
    accumulate,
    chance_of,
    logit_of,
    new_accumulator,
    new_activations,
    new_value_network,
    value_arrays,
    value_network_from,
)
from solitaire_agents.players.weights import (
    CARD_NETWORK,
    DATA,
    MAX_WEIGHTS_BYTES,
    MLP,
    MOVE_SCORER,
    POLICY_FILE,
    VALUE,
    Arrays,
    pack_arrays,
    read_policy,
    save_heuristic,
    save_policy,
    unpack_arrays,
)

__all__ = [
    "BASELINE",
    "CARD_NETWORK",
    "CODE_WIDTH",
    "CONTEXT_WIDTH",
    "DATA",
    "FIRST_WIDTH",
    "GROUP_COUNT",
    "HABITS",
    "HEURISTIC",
    "HIDDEN_WIDTH",
    "MAX_WEIGHTS_BYTES",
    "MLP",
    "MOVE_KINDS",
    "MOVE_SCORER",
    "MOVE_WIDTH",
    "POLICY_FILE",
    "POOL_GAIN",
    "ROW_COUNT",
    "SECOND_WIDTH",
    "SUM_WIDTH",
    "TABLE_WIDTH",
    "VALUE",
    "Arrays",
    "BuiltInAgent",
    "CardAgent",
    "CompiledAgent",
    "MlpAgent",
    "ValueNetwork",
    "accumulate",
    "best_stock_option",
    "card_weight_shapes",
    "chance_of",
    "considered_moves",
    "describe_observations",
    "heuristic_agent",
    "logit_of",
    "new_accumulator",
    "new_activations",
    "new_value_network",
    "pack_arrays",
    "picks_from_stock",
    "read_policy",
    "save_heuristic",
    "save_policy",
    "shipped_heuristic",
    "slots_used",
    "unpack_arrays",
    "value_arrays",
    "value_network_from",
    "wire_moves",
]
