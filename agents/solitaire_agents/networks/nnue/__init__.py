"""The value network. Like the NNUE networks of chess engines, it sums rows that a position switches on."""

from solitaire_agents.networks.nnue.features import ROW_COUNT, slots_used
from solitaire_agents.networks.nnue.network import (
    HIDDEN_WIDTH,
    SUM_WIDTH,
    ValueNetwork,
    accumulate,
    logit_of,
    new_accumulator,
    new_activations,
    new_value_network,
    sigmoid,
    value_arrays,
    value_network_from,
)

__all__ = [
    "HIDDEN_WIDTH",
    "ROW_COUNT",
    "SUM_WIDTH",
    "ValueNetwork",
    "accumulate",
    "logit_of",
    "new_accumulator",
    "new_activations",
    "new_value_network",
    "sigmoid",
    "slots_used",
    "value_arrays",
    "value_network_from",
]
