"""Steps in a position whose unseen cards are blanked. A fair player can plan up to the next such card."""

import numpy as np

from solitaire_agents.maxims.narrowing import narrow
from solitaire_agents.solver.nodes import column_sort, is_as_good_as_won, key_talon, new_key
from solitaire_agents.solver.steps import Step, list_steps, move_in, safe_step, settled_cards, take_step
from solitaire_env.engine import (
    DRAW,
    NO_CARD,
    NO_MOVE,
    WASTE,
    MoveList,
    Position,
    Records,
    RulesRecord,
    Setup,
    append,
    append_if,
    draws_of,
    lead_of,
    list_moves,
    mix_in,
    mix_in_reserve,
    new_move_list,
    source_of,
)
from solitaire_env.engine.lowlevel import all_tops, kernel, rare_kernel, short_range


@kernel
def blank_unseen(position: Position, rules: RulesRecord) -> None:
    """Make every unseen card NO_CARD, so that nothing after this can depend on one."""
    for slot in range(position.talon_seen, position.talon_size):
        position.talon[slot] = NO_CARD
    for column in short_range(rules.columns):
        for depth in short_range(position.face_down[column]):
            position.hidden[column, depth] = NO_CARD


@kernel
def is_about_to_turn(position: Position) -> bool:
    """Whether the last step, in a blanked position, has shown a card."""
    turns_in_column = (all_tops(position.face_up) >> NO_CARD) != 0
    turns_from_stock = position.waste_size > position.talon_seen
    return bool(turns_in_column | turns_from_stock)


@kernel
def ends_search(position: Position) -> bool:
    """Whether a position is a leaf."""
    return is_about_to_turn(position) or is_as_good_as_won(position)


@kernel
def take_blind_step(position: Position, rules: RulesRecord, step: Step) -> None:
    """Take a step in a blanked position. Cards that it draws for the first time stay unseen."""
    seen = position.talon_seen
    if source_of(step) == WASTE:
        seen -= 1
    take_step(position, rules, step)
    position.talon_seen = seen


@kernel
def forced_step(position: Position, setup: Setup, maxims: Records) -> Step:
    """A settled card's step to its foundation, which needs no thought. NO_MOVE if there is none."""
    if ends_search(position):
        return NO_MOVE
    step = safe_step(position, setup.rules)
    if step != NO_MOVE and len(maxims) and _is_ruled_out(position, setup, maxims, step):
        return NO_MOVE
    return step


@rare_kernel
def _is_ruled_out(position: Position, setup: Setup, maxims: Records, step: Step) -> bool:
    steps = new_move_list()
    list_blind_steps(position, setup, steps)
    append(steps, step)
    narrow(maxims, position, setup.rules, steps, last_resort=False)
    return bool(steps.count == 0 or steps.items[steps.count - 1] != step)


@kernel
def settle(position: Position, setup: Setup, maxims: Records) -> None:
    """Take every forced step."""
    while True:
        step = forced_step(position, setup, maxims)
        if step == NO_MOVE:
            return
        take_blind_step(position, setup.rules, step)


@kernel
def list_blind_steps(position: Position, setup: Setup, steps: MoveList) -> None:
    """The solver's steps, or the useful moves. While the stock is unseen, a plain draw replaces those that draw."""
    rules = setup.rules
    if setup.useful:
        list_moves(position, rules, useful=True, direct=True, moves=steps)
    else:
        home_for_good = settled_cards(position, rules) & position.up
        list_steps(position, rules, ~home_for_good, steps)
    if position.talon_seen < position.talon_size:
        count = steps.count
        steps.count = 0
        for index in short_range(count):
            append_if(steps, steps.items[index], draws_of(move_in(steps.items[index])) == 0)
        append(steps, DRAW)


@kernel
def pattern_key(position: Position, setup: Setup) -> np.uint64:
    """Equal for positions that offer the same steps, among those that descend from one root. Never 0."""
    rules = setup.rules
    talon = new_key()
    key_talon(position, rules, talon)
    key = mix_in(mix_in(talon.first, position.up), position.up_twice | position.down)
    key = mix_in_reserve(key, position)
    for column in short_range(rules.columns):
        run = position.face_up[column]
        # Blanked cards are all alike, so without slides only their number tells two columns apart.
        sort = position.face_down[column] if rules.pruning.alike_columns else column_sort(position, rules, column)
        beneath = np.uint64(sort) << np.uint64(56)  # in the byte above the cards
        key += mix_in(beneath, run if setup.useful else lead_of(run))  # a sum, as the columns' order does not matter
    return key | np.uint64(1)


@kernel
def progress_of(position: Position, rules: RulesRecord) -> int:
    """A count that no move lowers, and that a talon play or a card turned raises."""
    return int(rules.cards - position.talon_size - position.face_down_total)
