"""128-bit keys for positions, and the table of those already searched."""

from typing import Any, TypeAlias

import numpy as np

from solitaire_env.engine.cardsets import DECK, lead_of
from solitaire_env.engine.chance import mix_in, scramble
from solitaire_env.engine.intrinsics import stack_allocator
from solitaire_env.engine.jit import entry, kernel
from solitaire_env.engine.loops import short_range
from solitaire_env.engine.records import UNLIMITED, Position, Records, RulesRecord

KEY = np.dtype([("first", np.uint64), ("second", np.uint64)])  # an unused table slot has second == 0
Key: TypeAlias = Any
new_key = stack_allocator(KEY)

_CARD_BITS, _CARDS_IN_WORD, _COUNT_BITS = 6, 10, 5
_UP, _SECOND_PILES, _COUNTS, _POINTER, _BASE_LEADS, _BASE_LEADS_TWICE, _COLUMN = range(7)
_SALTS = np.random.SeedSequence(0).generate_state(2 * (_COLUMN + 1), np.uint64).view(KEY)


@kernel
def _add(key: Key, part: int, word: int) -> None:
    """Parts are summed, so their order does not matter and the processor can hash them side by side."""
    key.first += scramble(np.uint64(word) ^ _SALTS[part].first)
    key.second += scramble(np.uint64(word) + _SALTS[part].second)


@kernel
def key_talon(position: Position, key: Key) -> None:
    key.first, key.second = mix_in(np.uint64(1), position.talon_size), mix_in(np.uint64(2), position.talon_size)
    for start in range(0, position.talon_size, _CARDS_IN_WORD):
        word = 0
        for offset in short_range(min(_CARDS_IN_WORD, position.talon_size - start)):
            word = word << _CARD_BITS | position.talon[start + offset]
        key.first, key.second = mix_in(key.first, word), mix_in(key.second, word)


@kernel
def _talon_pointer(position: Position, rules: RulesRecord) -> int:
    size: int = position.waste_size
    if rules.passes != UNLIMITED:
        return int(size | position.redeals << 8)
    # Draws alone lead from each of these waste sizes to all the others.
    return 0 if size == position.talon_size or size % rules.draw == 0 else size


@kernel
def key_position(position: Position, rules: RulesRecord, by_pattern: bool, talon: Key, key: Key) -> None:
    """Keys compare only within one search: a column's face-down count stands for its face-down cards."""
    key.first, key.second = talon.first, talon.second
    counts = base_leads = base_leads_twice = 0
    for column in short_range(rules.columns):
        run, face_down = position.face_up[column], position.face_down[column]
        counts = counts << _COUNT_BITS | face_down
        lead = 0 if face_down else lead_of(run)
        base_leads_twice |= base_leads & lead
        base_leads |= lead
        if not by_pattern:
            _add(key, _COLUMN, run | (column + 1 if face_down else 0) << DECK)
    _add(key, _UP, position.up)
    _add(key, _SECOND_PILES, position.up_twice | position.down)
    _add(key, _COUNTS, counts)
    _add(key, _POINTER, _talon_pointer(position, rules))
    _add(key, _BASE_LEADS, base_leads)
    _add(key, _BASE_LEADS_TWICE, base_leads_twice)
    key.second |= np.uint64(1)


@kernel
def remember(table: Records, key: Key) -> bool:
    """Add a key, and say whether it is new. The table's size is a power of two, and it is never full."""
    last = len(table) - 1
    slot = np.int64(key.first) & last
    while table[slot].second:
        if table[slot].first == key.first and table[slot].second == key.second:
            return False
        slot = slot + 1 & last
    table[slot].first, table[slot].second = key.first, key.second
    return True


@entry
def copy_keys(old: Records, new: Records) -> None:
    for slot in range(len(old)):
        if old[slot].second:
            remember(new, old[slot])
