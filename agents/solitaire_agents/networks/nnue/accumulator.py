"""The sum of the rows that a position switches on. A move changes few, so the sum is updated and not rebuilt."""

from typing import Any, TypeAlias

import numpy as np

from solitaire_agents.networks.nnue.features import SLOTS, find_rows, slots_used
from solitaire_env.engine import Position, RulesRecord
from solitaire_env.engine.lowlevel import kernel, stack_allocator, swap_rows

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
