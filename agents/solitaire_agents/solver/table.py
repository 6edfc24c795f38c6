"""A hash table of 128-bit keys. Its size is a power of two, and callers keep it from filling up."""

import math
from typing import Any, TypeAlias

import numpy as np

from solitaire_env.engine import Records, uniform_record
from solitaire_env.engine.lowlevel import entry, kernel, prefetch_record, stack_allocator

KEY = uniform_record(np.uint64, "first", "second")  # `second` is odd, and 0 in an unused slot
Key: TypeAlias = Any
new_key = stack_allocator(KEY)

MAX_LOAD = 0.7
_LEAST_GROWTH = 4  # each growth copies every key
_SLOTS_IN_A_SLICE = 2**17  # compiled code does not hear Ctrl-C


def slots_for(keys: int) -> int:
    return 1 << math.ceil(math.log2(keys / MAX_LOAD))


@kernel
def _home_slot(table: Records, key: Key) -> int:
    return int(np.int64(key.first) & (len(table) - 1))


@kernel
def prefetch(table: Records, key: Key) -> None:
    """Start to load a key's slot, so that several cache misses overlap."""
    prefetch_record(table[_home_slot(table, key)])


@kernel
def slot_of(table: Records, key: Key) -> Key:
    """The slot that holds the key, or else the unused one where it belongs."""
    slot = _home_slot(table, key)
    while table[slot].second and (table[slot].first != key.first or table[slot].second != key.second):
        slot = (slot + 1) & (len(table) - 1)
    return table[slot]


@kernel
def remember(table: Records, key: Key) -> bool:
    """Add a key, and say whether it is new."""
    slot = slot_of(table, key)
    if slot.second:
        return False
    slot.first = key.first
    slot.second = key.second
    return True


@entry
def _copy_keys(old: Records, new: Records) -> None:
    for slot in range(len(old)):
        if old[slot].second:
            remember(new, old[slot])


def most_slots_in(memory: float) -> int:
    """The size of the largest table that fits in this many bytes. While a table grows, the old one is held too."""
    return 1 << int(math.log2(memory / (1.5 * KEY.itemsize)))


def with_room_for(table: Records, keys: int, most_slots: int) -> Records:
    """The table, or a larger copy of it."""
    if slots_for(keys) <= len(table):
        return table
    larger = np.zeros(min(max(slots_for(keys), len(table) * _LEAST_GROWTH), most_slots), KEY)
    for start in range(0, len(table), _SLOTS_IN_A_SLICE):
        _copy_keys(table[start : start + _SLOTS_IN_A_SLICE], larger)
    return larger
