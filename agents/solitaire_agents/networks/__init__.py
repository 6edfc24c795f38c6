"""The trained networks, run without torch, and their stored weights."""

from solitaire_agents.networks.cards import (
    CODE_WIDTH,
    CONTEXT_WIDTH,
    GROUP_COUNT,
    MOVE_KINDS,
    POOL_GAIN,
    card_weight_shapes,
    wire_moves,
)
from solitaire_agents.networks.graph import DETOUR_BIAS, VALUE_HEADS, graph_outputs, graph_shape
from solitaire_agents.networks.weights import (
    CARD_NETWORK,
    GRAPH,
    MAX_WEIGHTS_BYTES,
    MLP,
    MOVE_SCORER,
    POLICY_FILE,
    VALUE,
    Arrays,
    pack_arrays,
    read_policy,
    save_policy,
    unpack_arrays,
    weights_files,
)

__all__ = [
    "CARD_NETWORK",
    "CODE_WIDTH",
    "CONTEXT_WIDTH",
    "DETOUR_BIAS",
    "GRAPH",
    "GROUP_COUNT",
    "MAX_WEIGHTS_BYTES",
    "MLP",
    "MOVE_KINDS",
    "MOVE_SCORER",
    "POLICY_FILE",
    "POOL_GAIN",
    "VALUE",
    "VALUE_HEADS",
    "Arrays",
    "card_weight_shapes",
    "graph_outputs",
    "graph_shape",
    "pack_arrays",
    "read_policy",
    "save_policy",
    "unpack_arrays",
    "weights_files",
    "wire_moves",
]
