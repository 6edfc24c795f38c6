"""Apply maxims to a list of moves. Each is a truth table over the features that it names, so it runs compiled."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.lines import action_towards
from solitaire_agents.maxims.traits import TRAITS, describe_traits, new_trait_values
from solitaire_agents.solver.steps import Step, move_in
from solitaire_env.engine import (
    DRAW,
    MAX_IDLE_REDEALS,
    UNLIMITED,
    Integers,
    MoveList,
    Position,
    Records,
    RulesRecord,
    append_if,
    draws_of,
    list_moves,
    new_move_list,
    new_position,
    play,
)
from solitaire_env.engine.lowlevel import copy_record, entry, floats_of, kernel, rare_kernel, short_range

MOST_CASES = 2**23
MAXIM = np.dtype(
    [
        # A move's case is the sum of its features times their strides, less the origin.
        ("strides", np.int64, len(TRAITS)),
        ("origin", np.int64),
        ("prefers", np.bool_),  # or else it forbids
        ("names_draw", np.bool_),  # only then can a plain draw match
        ("may_spend_passes", np.bool_),  # whether a card behind draws can match where passes are limited
        ("truth", np.uint8, MOST_CASES // 8),  # a bit for each case
    ],
    align=True,
)
NO_MAXIMS = np.zeros(0, MAXIM)


@kernel
def _matches(maxim: Any, position: Position, rules: RulesRecord, step: Step) -> bool:
    if step == DRAW and not maxim.names_draw:
        return False
    spends_pass = rules.passes != UNLIMITED and draws_of(move_in(step)) > 0
    if spends_pass and not maxim.may_spend_passes:
        return False
    traits = new_trait_values()
    describe_traits(position, rules, move_in(step), traits)
    values = floats_of(traits)
    case = -maxim.origin
    for index in range(len(values)):
        case += int(values[index]) * maxim.strides[index]
    byte = maxim.truth[case // 8]
    return bool((byte >> (case % 8)) & 1)


@rare_kernel
def narrow(maxims: Records, position: Position, rules: RulesRecord, steps: MoveList, last_resort: bool) -> None:
    """Keep what each maxim in turn allows. Forbidden moves stay only as a `last_resort`, where no other is left."""
    kept = new_move_list()
    for index in range(len(maxims)):
        maxim = maxims[index]
        kept.count = 0
        for step in steps.items[: steps.count]:
            append_if(kept, step, _matches(maxim, position, rules, step) == maxim.prefers)
        leaves_only_a_draw = kept.count == 1 and steps.count > 1 and kept.items[0] == DRAW
        if leaves_only_a_draw and position.idle_redeals >= MAX_IDLE_REDEALS - 1:
            continue  # a whole pass has gone by with no move, so drawing on is no way out
        may_leave_nothing = not (maxim.prefers or last_resort)
        if kept.count or may_leave_nothing:
            steps.count = kept.count
            for place in short_range(kept.count):
                steps.items[place] = kept.items[place]


@entry
def mark_allowed(maxims: Records, setups: Records, positions: Records, out: NDArray[np.bool_]) -> None:
    """Mark the action of each move in the mask that the maxims allow."""
    setup = setups[0]
    moves = new_move_list()
    for row in range(len(positions)):
        list_moves(positions[row], setup.rules, setup.useful, setup.direct, moves)
        narrow(maxims, positions[row], setup.rules, moves, last_resort=True)
        for move in moves.items[: moves.count]:
            out[row, action_towards(positions[row], setup, move)] = True


@entry
def is_untouched(maxims: Records, setups: Records, positions: Records, line: Integers) -> bool:
    """Whether the maxims rule out no legal move anywhere along a line."""
    rules = setups[0].rules
    position = new_position()
    moves = new_move_list()
    copy_record(positions[0], position)
    for move in line:
        list_moves(position, rules, useful=False, direct=True, moves=moves)
        count = moves.count
        narrow(maxims, position, rules, moves, last_resort=False)
        if moves.count < count:
            return False
        play(position, rules, move)
    return True
