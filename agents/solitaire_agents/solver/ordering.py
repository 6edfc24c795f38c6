"""Which step the solver tries first. The order changes how soon a win is found, never the verdict."""

from typing import Any

import numpy as np

from solitaire_agents.solver.steps import Step, move_in
from solitaire_env.engine.cardsets import (
    EVERY_CARD,
    SUITS,
    children_of,
    lead_of,
    only,
    parents_of,
)
from solitaire_env.engine.chance import Generator, next_word
from solitaire_env.engine.intrinsics import stack_allocator
from solitaire_env.engine.jit import kernel
from solitaire_env.engine.loops import short_range
from solitaire_env.engine.moves import card_of, draws_of, is_column, source_of, target_of
from solitaire_env.engine.play import wholly_home
from solitaire_env.engine.records import (
    DOWN,
    UNLIMITED,
    UP,
    WASTE,
    Integers,
    MoveList,
    Position,
    RulesRecord,
    new_move_list,
)

PRIORITIES = dict(
    turn=600,
    turn_depth=20,
    empty=150,
    up=0,
    down=-60,
    unneeded=300,
    next_waiting=200,
    build=100,
    takes_waiting=250,
    takes_talon=0,
    gap=-50,
    split=-300,
    draw=12,
    free_draw=0,
    redeal=300,
    back=-600,
    early=0,
    crossing=-500,
)
PRIORITY = np.dtype([(name, np.int64) for name in PRIORITIES])

_new_outlook = stack_allocator(np.dtype([(name, np.int64) for name in ("waiting", "unneeded", "talon")]))


@kernel
def _survey(position: Position, rules: RulesRecord, outlook: Any) -> None:
    outlook.waiting = 0
    for column in short_range(rules.columns):
        outlook.waiting |= lead_of(position.face_up[column]) if position.face_down[column] else 0
    outlook.unneeded = ~parents_of(EVERY_CARD & ~wholly_home(position, rules))


@kernel
def _source_priority(position: Position, rules: RulesRecord, step: Step, w: Any) -> int:
    source = source_of(step)
    if source == WASTE:
        draws = draws_of(move_in(step))
        if rules.passes == UNLIMITED:
            return -w.free_draw * draws
        redeals = draws * rules.draw >= position.talon_size - position.waste_size + rules.draw
        return -w.draw * draws - (w.redeal if redeals else 0)
    if not is_column(source):
        return w.back if is_column(target_of(step)) else w.crossing
    if only(card_of(step)) != lead_of(position.face_up[source]):
        return w.split if is_column(target_of(step)) else 0
    face_down: int = position.face_down[source]
    return w.turn + w.turn_depth * face_down if face_down else w.empty


@kernel
def _target_priority(position: Position, outlook: Any, step: Step, w: Any) -> int:
    card, target = only(card_of(step)), target_of(step)
    if is_column(target):
        priority = w.build if position.face_up[target] else w.gap
        fresh = not is_column(source_of(step))
        return priority + (w.takes_waiting if fresh and children_of(card) & outlook.waiting else 0)
    following = card << SUITS if target == UP else card >> SUITS
    priority = w.down if target == DOWN else w.up
    priority += w.unneeded if card & outlook.unneeded else 0
    return priority + (w.next_waiting if following & outlook.waiting else 0)


@kernel
def push_in_order(
    position: Position, rules: RulesRecord, steps: MoveList, generator: Generator, noise: int, out: Integers, w: Any
) -> None:
    """Write the steps to `out` with the most promising last, each priority raised at random by up to `noise`."""
    outlook, priorities = _new_outlook(), new_move_list().items
    _survey(position, rules, outlook)
    for count in short_range(steps.count):
        step = steps.items[count]
        priority = _source_priority(position, rules, step, w) + _target_priority(position, outlook, step, w)
        priority += np.int64(next_word(generator) >> np.uint64(48)) * noise >> 16
        place = count
        while place and priorities[place - 1] >= priority:
            priorities[place], out[place] = priorities[place - 1], out[place - 1]
            place -= 1
        priorities[place], out[place] = priority, step
