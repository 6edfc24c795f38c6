"""A compiled random policy, so that a benchmark times the env and not the sampling."""

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from solitaire_env.engine.lowlevel.intrinsics import count_ones, short_range, trailing_zeros

WORD = 64


@intrinsic
def _nonzero_bits(typing_context, values, start):
    """One bit for each of 64 bytes."""

    def emit(context, builder, signature, args):
        block = ir.VectorType(ir.IntType(8), WORD)
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        loaded = builder.load(builder.bitcast(builder.gep(data, [args[1]]), block.as_pointer()), align=1)
        return builder.bitcast(builder.icmp_unsigned("!=", loaded, block(None)), ir.IntType(WORD))

    return numba.int64(values, numba.int64), emit


@numba.njit(inline="always")
def _allowed_from(flat, row_start, width, first):
    """Bits for the ids from `first` on. A row's last word overlaps the one before, so that none reads past it."""
    start = min(first, width - WORD)
    return np.int64(np.uint64(_nonzero_bits(flat, row_start + start)) >> np.uint64(first - start))


@numba.njit(nogil=True)
def choose(masks, uniforms, actions):
    """Set each action to a uniform choice from its mask, or to 0 if the mask is empty."""
    width = masks.shape[1]
    flat = masks.reshape(-1)
    if width < WORD:
        raise ValueError("The masks must have 64 ids or more.")
    words = (width + WORD - 1) // WORD
    for row in short_range(len(masks)):
        count = 0
        for word in short_range(words):
            count += count_ones(_allowed_from(flat, row * width, width, word * WORD))
        # Only selects and no branches from here on: the processor could not guess them.
        left = int(uniforms[row] * count)  # the allowed ids that come before the choice
        first = 0  # the id at which the choice's word begins
        bits = 1  # that word
        skipped = 0  # its allowed ids before the choice
        for word in short_range(words):
            allowed = _allowed_from(flat, row * width, width, word * WORD)
            here = (left >= 0) & (left < count_ones(allowed))
            first += here * word * WORD
            bits ^= -here & (bits ^ allowed)  # `allowed` if here, and else unchanged
            skipped += here * left
            left -= count_ones(allowed)
        for turn in range(3):  # each turn clears the lowest bit
            bits &= bits - (turn < skipped)
        for _ in range(3, skipped):
            bits &= bits - 1
        actions[row] = first + trailing_zeros(bits)
