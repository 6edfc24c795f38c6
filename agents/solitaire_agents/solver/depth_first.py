"""A depth-first search that stops after a number of nodes and can go on from there."""

from typing import Any

import numpy as np

from solitaire_agents.solver.keys import KEY, key_position, key_talon, new_key, remember
from solitaire_agents.solver.ordering import PRIORITY, push_in_order
from solitaire_agents.solver.steps import list_steps, safe_step, settled_cards, take_step
from solitaire_env.engine.intrinsics import copy_record
from solitaire_env.engine.jit import entry, kernel
from solitaire_env.engine.listing import list_moves
from solitaire_env.engine.moves import NO_MOVE, append, source_of
from solitaire_env.engine.play import is_won
from solitaire_env.engine.records import (
    MAX_MOVES,
    POSITION,
    WASTE,
    Integers,
    MoveList,
    Position,
    Records,
    RulesRecord,
    new_move_list,
)

PAUSED, FOUND, EXHAUSTED = range(3)

SEARCH = np.dtype(
    [
        ("useful_only", np.bool_),  # keep to the moves of the default mask
        ("skips_returns", np.bool_),  # leave cards at home: quicker, but it may miss the only win
        ("cut_short", np.bool_),  # a line outgrew the stack, so an exhausted search proves nothing
        ("noise", np.int64),
        ("random_state", np.uint64),
        ("depth", np.int64),  # of the position whose steps are being tried; -1 before the start
        ("nodes", np.int64),
        ("w", PRIORITY),
    ],
    align=True,
)

FRAME = np.dtype(
    [
        ("position", POSITION),
        ("talon", KEY),
        ("step", np.int64),  # the one that led here
        # The steps still to try from here are this slice of the stack.
        ("first_step", np.int64),
        ("end_step", np.int64),
    ],
    align=True,
)


@kernel
def _list_choices(position: Position, rules: RulesRecord, search: Any, steps: MoveList) -> None:
    if search.useful_only:
        list_moves(position, rules, True, True, steps)
        return
    safe = safe_step(position, rules)
    if safe == NO_MOVE:
        list_steps(
            position, rules, 0 if search.skips_returns else ~(settled_cards(position, rules) & position.up), steps
        )
    else:
        steps.count = 0
        append(steps, safe)


@kernel
def _expand(frame: Any, rules: RulesRecord, search: Any, stack: Integers, first_step: int) -> None:
    steps = new_move_list()
    _list_choices(frame.position, rules, search, steps)
    push_in_order(frame.position, rules, steps, search, search.noise, stack[first_step:], search.w)
    frame.first_step, frame.end_step = first_step, first_step + steps.count


@kernel
def _make_child(frame: Any, rules: RulesRecord, step: int, child: Any) -> None:
    copy_record(frame.position, child.position)
    take_step(child.position, rules, step)
    child.step = step
    if source_of(step) == WASTE:
        key_talon(child.position, child.talon)
    else:
        copy_record(frame.talon, child.talon)


@entry
def go_on(setups: Records, searches: Records, frames: Records, stack: Integers, table: Records, nodes: int) -> int:
    """Search until `search.nodes` reaches `nodes`. `frames[0].position` is the start.

    After FOUND, the steps of frames 1 to `search.depth` win. The table needs a free slot for every node.
    """
    rules, search, key = setups[0].rules, searches[0], new_key()
    if search.depth < 0:
        key_talon(frames[0].position, frames[0].talon)
    while search.nodes < nodes:
        child, first_free = frames[search.depth + 1], 0
        if search.depth >= 0:
            frame = frames[search.depth]
            if frame.first_step == frame.end_step:
                if search.depth == 0:
                    return EXHAUSTED
                search.depth -= 1
                continue
            frame.end_step -= 1
            first_free = frame.end_step
            _make_child(frame, rules, stack[first_free], child)
        key_position(child.position, rules, not search.useful_only, child.talon, key)
        if not remember(table, key):
            continue
        search.nodes += 1
        if is_won(child.position, rules):
            search.depth += 1
            return FOUND
        if search.depth + 2 >= len(frames) or first_free + MAX_MOVES > len(stack):
            search.cut_short = True
            continue
        search.depth += 1
        _expand(child, rules, search, stack, first_free)
    return PAUSED
