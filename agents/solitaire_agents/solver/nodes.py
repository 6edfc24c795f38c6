"""A node of the search: a position and its key. Keys compare only among the descendants of one root."""

from typing import Any, TypeAlias

import numpy as np

from solitaire_agents.solver.steps import Step, list_steps, safe_step, settled_cards, take_step
from solitaire_agents.solver.table import KEY, Key
from solitaire_env.engine import (
    DECK,
    MAX_COLUMNS,
    MAX_FACE_DOWN,
    NO_MOVE,
    POSITION,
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
    only,
    source_of,
    target_of,
)
from solitaire_env.engine.lowlevel import copy_record, entry, kernel, short_range, stack_allocator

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
    if not is_column(source):
        if source != WASTE:
            _subtract(key, _ON_UP[card] if source == UP else _ON_DOWN[card])
    elif only(card) == lead_of(position.face_up[source]):
        if position.face_down[source]:
            _add(key, _TURNED[source, position.face_down[source]])
        else:
            _subtract(key, _AT_BASE[card])
        if position.face_down[source] == 1:
            _add(key, _AT_BASE[position.hidden[source, 0]])
    if not is_column(target):
        _add(key, _ON_UP[card] if target == UP else _ON_DOWN[card])
    elif not position.face_up[target]:
        _add(key, _AT_BASE[card])


@kernel
def _key_arrangement(position: Position, rules: RulesRecord, key: Key) -> None:
    """Tell apart positions of one pattern, as the useful mask does. Only the order of the bare columns is lost."""
    second_piles = position.up_twice | position.down
    key.first = mix_in(mix_in(np.uint64(1), position.up), second_piles)
    key.second = mix_in(mix_in(np.uint64(2), position.up), second_piles)
    for column in short_range(rules.columns):
        face_down = position.face_down[column]
        beneath = face_down * MAX_COLUMNS + column if face_down else 0
        word = position.face_up[column] | (beneath << DECK)
        key.first += mix_in(_ON_UP[0].first, word)
        key.second += mix_in(_ON_UP[0].second, word)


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
    _key_arrangement(root.position, setups[0].rules, root.table)


@kernel
def make_child(node: Node, setup: Setup, step: Step, child: Node) -> None:
    copy_record(node, child)
    take_step(child.position, setup.rules, step)
    if setup.useful:
        _key_arrangement(child.position, setup.rules, child.table)
    else:
        _key_pattern_after(node, step, child.table)
    if source_of(step) == WASTE:
        key_talon(child.position, setup.rules, child.talon)


@kernel
def key_child(node: Node, setup: Setup, step: Step, key: Key) -> None:
    """Set `key` to a child's. Most children have been met before, so where possible the child is not made."""
    if setup.useful or source_of(step) == WASTE:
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
        list_moves(position, rules, True, True, steps)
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
    """Whether only runs are left. The lowest card in the columns is then always uncovered, and can go up."""
    return bool(position.face_down_total == 0 and position.talon_size == 0)
