"""A compiled random policy, so that a benchmark times the env and not the sampling."""

import numba
import numpy as np

from solitaire_env.engine.intrinsics import count_ones, trailing_zeros

_GATHER_BYTES = np.uint64(0x0102040810204080)  # a multiplication that moves eight 0-or-1 bytes into the top byte


@numba.njit
def _bits_from(packed, start, count):
    """Up to 56 bits of a packed bit array."""
    window = np.int64(0)
    for byte in range(8):
        window |= np.int64(packed[(start >> 3) + byte]) << 8 * byte
    return window >> (start & 7) & (1 << count) - 1


@numba.njit(nogil=True)
def choose(masks, uniforms, actions):
    """Set each action to a uniform choice from its mask, or to 0 if the mask is empty."""
    width, flat = masks.shape[1], masks.reshape(-1)
    words, packed = flat[: len(flat) // 8 * 8].view(np.uint64), np.zeros(len(flat) // 8 + 9, np.uint8)
    for index in range(len(words)):
        packed[index] = words[index] * _GATHER_BYTES >> np.uint64(56)
    for index in range(len(words) * 8, len(flat)):
        packed[-9] |= flat[index] << index % 8
    allowed = np.zeros(width + 2, np.int64)
    for row in range(len(masks)):
        count = 0
        for first in range(0, width, 56):
            bits = _bits_from(packed, row * width + first, min(56, width - first))
            end = count + count_ones(bits)
            while True:  # two at a time and at least once, which leaves the processor few branches to guess
                allowed[count], bits = first + trailing_zeros(bits), bits & bits - 1
                allowed[count + 1], bits = first + trailing_zeros(bits), bits & bits - 1
                count += 2
                if not bits:
                    break
            count = end
        actions[row] = allowed[int(uniforms[row] * count)] if count else 0
