"""The value network: the sum of a position's rows, then a small layer, give the logit of its chance of being won."""

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from solitaire_agents.networks.nnue.features import ROW_COUNT, SLOTS, find_rows, slots_used
from solitaire_env import InputError
from solitaire_env.engine import Position, Records, RulesRecord
from solitaire_env.engine.lowlevel import dot_with_row, kernel, linear_layer, stack_allocator, swap_rows

SUM_WIDTH = 64

ACCUMULATOR = np.dtype([("slots", SLOTS), ("sums", np.float32, SUM_WIDTH)])
Accumulator: TypeAlias = Any
new_accumulator = stack_allocator(ACCUMULATOR)
_NO_ROWS = np.zeros(SLOTS["rows"].shape, np.uint16)


@kernel
def accumulate(network: Any, position: Position, rules: RulesRecord, out: Accumulator) -> None:
    find_rows(position, rules, out.slots)
    swap_rows(_NO_ROWS, out.slots.rows, network.rows, network.row_bias, out.sums, slots_used(rules))


@kernel
def accumulate_from(network: Any, position: Position, rules: RulesRecord, near: Accumulator, out: Accumulator) -> None:
    """As `accumulate`, from the sums of a position that is much like this one."""
    find_rows(position, rules, out.slots)
    swap_rows(near.slots.rows, out.slots.rows, network.rows, near.sums, out.sums, slots_used(rules))


HIDDEN_WIDTH = 32
_CACHE_LINE = 64
_FINEST_STEP = np.float32(2e-4)  # finer ones change no move, and would not compress

VALUE_NETWORK = np.dtype(
    [
        ("rows", np.float32, (ROW_COUNT, SUM_WIDTH)),
        ("row_bias", np.float32, SUM_WIDTH),
        ("hidden_weights", np.float32, (SUM_WIDTH, HIDDEN_WIDTH)),
        ("hidden_bias", np.float32, HIDDEN_WIDTH),
        ("output_weights", np.float32, HIDDEN_WIDTH),
        ("output_bias", np.float32, (1,)),
    ]
)
ValueNetwork: TypeAlias = Any

new_activations = stack_allocator(np.dtype([("sums", np.float32, SUM_WIDTH), ("hidden", np.float32, HIDDEN_WIDTH)]))


def new_value_network() -> Records:
    """An array of one network, all zeros, with each row on cache lines of its own."""
    memory = np.zeros(VALUE_NETWORK.itemsize + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + VALUE_NETWORK.itemsize].view(VALUE_NETWORK)


@kernel
def logit_of(network: ValueNetwork, accumulator: Accumulator, activations: Any) -> float:
    """Run the layers after the sum, and leave what they held in `activations`."""
    sums = accumulator.sums
    rectified = activations.sums
    for unit in range(SUM_WIDTH):
        rectified[unit] = max(sums[unit], np.float32(0))
    linear_layer(rectified, network.hidden_weights, network.hidden_bias, activations.hidden, rectify=True)
    return float(dot_with_row(network.output_weights, activations.hidden, 0) + network.output_bias[0])


@kernel
def sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))


def value_arrays(networks: Records, in_eight_bits: bool) -> dict[str, Any]:
    """The weights as plain arrays. Rows that no position has switched on are left out."""
    arrays = {name: networks[name][0].copy() for name in VALUE_NETWORK.names or ()}
    used = arrays["rows"].any(axis=1).nonzero()[0]
    rows = arrays["rows"][used]
    scales = np.ones((len(used), 1), np.float32)
    if in_eight_bits:
        scales = np.maximum(np.abs(rows).max(axis=1, keepdims=True) / np.float32(127), _FINEST_STEP)
        rows = np.rint(rows / scales).astype(np.int8)
    return arrays | {"rows": rows, "row_scales": scales, "row_numbers": used.astype(np.uint16)}


def value_network_from(arrays: Mapping[str, Any]) -> Records:
    """The inverse of `value_arrays`."""
    networks = new_value_network()
    used = arrays["row_numbers"].astype(np.int64)
    if not ((used > 0) & (used < ROW_COUNT)).all():
        raise InputError("some row numbers are not those of this network")
    with np.errstate(over="ignore"):
        rows = arrays["rows"] * arrays["row_scales"]
    if not np.isfinite(rows).all():
        raise InputError("some rows are not finite once they are scaled")
    networks["rows"][0, used] = rows
    for name in VALUE_NETWORK.names or ():
        if name == "rows":
            continue
        if arrays[name].shape != VALUE_NETWORK[name].shape:
            raise InputError(f"{name} has shape {arrays[name].shape}")
        networks[name] = arrays[name]
    return networks
