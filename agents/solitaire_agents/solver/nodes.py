"""The nodes of a search, and the table of those that it has met."""

import math
from typing import Any, TypeAlias

import numpy as np

from solitaire_agents.solver.steps import Step, last_covered_column, list_steps, safe_step, settled_cards, take_step
from solitaire_env.engine import (
    DECK,
    DOWN,
    MAX_COLUMNS,
    MAX_FACE_DOWN,
    MAX_RESERVE,
    NO_MOVE,
    POSITION,
    RESERVE,
    UNLIMITED,
    UP,
    WASTE,
    MoveList,
    Position,
    Records,
    RulesRecord,
    Setup,
    append,
    card_of,
    is_column,
    lead_of,
    list_moves,
    mix_in,
    mix_in_reserve,
    only,
    source_of,
    target_of,
    uniform_record,
)
from solitaire_env.engine.lowlevel import copy_record, entry, kernel, prefetch_record, short_range, stack_allocator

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


NODE = np.dtype([("position", POSITION), ("table", KEY), ("talon", KEY)], align=True)
Node: TypeAlias = Any
new_node = stack_allocator(NODE)

_CARD_BITS, _CARDS_IN_WORD = 6, 10


def _random_keys(seed: int, *shape: int) -> Records:
    words = np.random.SeedSequence(seed).generate_state(2 * int(np.prod(shape)), np.uint64)
    return words.view(KEY).reshape(shape)


# Zobrist hashing: the key of the table is a sum of these, so a step changes it by a term or three.
_ON_UP = _random_keys(0, DECK)
_ON_DOWN = _random_keys(1, DECK)
_AT_BASE = _random_keys(2, DECK)  # the lead of a column with no face-down card
_TURNED = _random_keys(3, MAX_COLUMNS, MAX_FACE_DOWN + 1)
_IN_RESERVE = _random_keys(4, MAX_RESERVE, DECK)


@kernel
def _add(key: Key, term: Key) -> None:
    key.first += term.first
    key.second += term.second


@kernel
def _subtract(key: Key, term: Key) -> None:
    key.first -= term.first
    key.second -= term.second


@kernel
def _key_pattern_after(node: Node, step: Step, key: Key) -> None:
    """Set `key` to the table's key after the step, without taking it."""
    position = node.position
    card = card_of(step)
    source = source_of(step)
    target = target_of(step)
    copy_record(node.table, key)
    if source == UP:
        _subtract(key, _ON_UP[card])
    elif source == DOWN:
        _subtract(key, _ON_DOWN[card])
    elif source == RESERVE:
        _subtract(key, _IN_RESERVE[position.reserve_size - 1, card])
    elif is_column(source) and only(card) == lead_of(position.face_up[source]):
        if position.face_down[source]:
            _add(key, _TURNED[source, position.face_down[source]])
        else:
            _subtract(key, _AT_BASE[card])
        if position.face_down[source] == 1:
            _add(key, _AT_BASE[position.hidden[source, 0]])
    if target == UP:
        _add(key, _ON_UP[card])
    elif target == DOWN:
        _add(key, _ON_DOWN[card])
    elif target == RESERVE:
        _add(key, _IN_RESERVE[position.reserve_size, card])
    elif not position.face_up[target]:
        _add(key, _AT_BASE[card])


@kernel
def column_sort(position: Position, rules: RulesRecord, column: int) -> int:
    """A number below 256 that is equal for interchangeable columns.

    Under slides, those with no face-down card are so only within a stretch, which is known by the column that ends it.
    """
    if position.face_down[column]:
        return int(position.face_down[column] * MAX_COLUMNS + column)
    if rules.pruning.alike_columns or column >= last_covered_column(position, rules):
        return 0
    end = column + 1
    while position.face_up[end] and not position.face_down[end]:
        end += 1
    return end


@kernel
def _key_table(position: Position, rules: RulesRecord, whole_runs: bool, key: Key) -> None:
    """Key the table from scratch. `whole_runs` tells apart positions of one pattern, as the useful mask does."""
    second_piles = position.up_twice | position.down
    key.first = mix_in_reserve(mix_in(mix_in(np.uint64(1), position.up), second_piles), position)
    key.second = mix_in_reserve(mix_in(mix_in(np.uint64(2), position.up), second_piles), position)
    for column in short_range(rules.columns):
        run = position.face_up[column]
        cards = run if whole_runs else lead_of(run)
        word = cards | (column_sort(position, rules, column) << DECK)
        key.first += mix_in(_ON_UP[0].first, word)
        key.second += mix_in(_ON_UP[0].second, word)


@kernel
def _is_keyed_by_step(setup: Setup) -> bool:
    """Whether a step's change to the key can be told without taking it."""
    return bool(setup.rules.pruning.alike_columns and not setup.useful)


@kernel
def _talon_pointer(position: Position, rules: RulesRecord) -> int:
    """The waste's size and the pass as one number. States that draws alone lead between get the same one."""
    size: int = position.waste_size
    if rules.passes != UNLIMITED:
        return int(size | (position.redeals << 8))
    # Draws alone lead from each of these waste sizes to all the others.
    return 0 if size == position.talon_size or size % rules.draw == 0 else size


@kernel
def key_talon(position: Position, rules: RulesRecord, key: Key) -> None:
    """Set `key` from the talon's cards and its pointer."""
    head = (_talon_pointer(position, rules) << 8) | position.talon_size
    key.first = mix_in(_ON_DOWN[0].first, head)
    key.second = mix_in(_ON_DOWN[0].second, head)
    for start in range(0, position.talon_size, _CARDS_IN_WORD):
        word = 0
        for offset in short_range(min(_CARDS_IN_WORD, position.talon_size - start)):
            word = (word << _CARD_BITS) | position.talon[start + offset]
        key.first = mix_in(key.first, word)
        key.second = mix_in(key.second, word)


@kernel
def _combine(table: Key, talon: Key, key: Key) -> None:
    key.first = table.first + talon.first
    key.second = (table.second + talon.second) | np.uint64(1)  # 0 would mark an unused slot


@kernel
def key_node(node: Node, key: Key) -> None:
    _combine(node.table, node.talon, key)


@entry
def make_root(setups: Records, positions: Records, nodes: Records) -> None:
    root = nodes[0]
    copy_record(positions[0], root.position)
    key_talon(root.position, setups[0].rules, root.talon)
    _key_table(root.position, setups[0].rules, whole_runs=True, key=root.table)


@kernel
def make_child(node: Node, setup: Setup, step: Step, child: Node) -> None:
    copy_record(node, child)
    take_step(child.position, setup.rules, step)
    if _is_keyed_by_step(setup):
        _key_pattern_after(node, step, child.table)
    else:
        _key_table(child.position, setup.rules, setup.useful, child.table)
    if source_of(step) == WASTE:
        key_talon(child.position, setup.rules, child.talon)


@kernel
def key_child(node: Node, setup: Setup, step: Step, key: Key) -> None:
    """Set `key` to a child's. Most children have been met before, so where possible the child is not made."""
    if source_of(step) == WASTE or not _is_keyed_by_step(setup):
        child = new_node()
        make_child(node, setup, step, child)
        key_node(child, key)
    else:
        _key_pattern_after(node, step, key)
        _combine(key, node.talon, key)


@kernel
def list_choices(position: Position, setup: Setup, steps: MoveList) -> None:
    """The steps that have to be tried from a position."""
    rules = setup.rules
    if setup.useful:
        list_moves(position, rules, useful=True, direct=True, moves=steps)
        return
    safe = safe_step(position, rules)
    if safe == NO_MOVE:
        staying_up = settled_cards(position, rules) & position.up
        list_steps(position, rules, ~staying_up, steps)
    else:
        steps.count = 0
        append(steps, safe)


@kernel
def is_as_good_as_won(position: Position) -> bool:
    """Whether only runs and the reserve are left. The lowest card is then always free to go up."""
    return bool(position.face_down_total == 0 and position.talon_size == 0)
