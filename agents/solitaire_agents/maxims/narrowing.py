"""The features of a move, and maxims that narrow a list of moves. Each is a truth table, so it runs compiled."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solitaire_agents.lines import action_towards
from solitaire_agents.solver.steps import Step, move_in
from solitaire_env.engine import (
    DOWN,
    DRAW,
    MAX_CARDS,
    MAX_COLUMNS,
    MAX_FACE_DOWN,
    MAX_IDLE_REDEALS,
    NO_COLUMN,
    RANKS,
    RESERVE,
    SUITS,
    UNLIMITED,
    UP,
    WASTE,
    CardSet,
    Integers,
    MoveList,
    PackedMove,
    Position,
    Records,
    RulesRecord,
    accepted_by_reserve,
    accepted_by_tableau,
    accepted_home,
    append_if,
    can_redeal,
    card_of,
    cards_home,
    children_of,
    draws_of,
    empty_columns,
    is_column,
    is_foundation,
    lead_of,
    list_moves,
    lowest_card,
    new_move_list,
    new_position,
    offered_by,
    only,
    other_colour,
    play,
    rank_of,
    source_of,
    suit_of,
    target_of,
    top_of,
    turning_column,
    whole_suit,
    wholly_home,
    without_lowest,
)
from solitaire_env.engine.lowlevel import (
    copy_record,
    count_ones,
    entry,
    floats_of,
    kernel,
    rare_kernel,
    short_range,
    stack_allocator,
)


class Trait(NamedTuple):
    """A feature that a rule of thumb can name."""

    meaning: str
    values: range = range(2)


_CARD_COUNTS = range(MAX_CARDS + 1)
_DEPTHS = range(MAX_FACE_DOWN + 1)
TRAITS = {
    "draw": Trait("The move is a draw, or draws lead to its card"),
    "from_waste": Trait("The card comes from the waste, after any draws"),
    "from_column": Trait("It comes from a column"),
    "from_foundation": Trait("It comes off a foundation"),
    "from_reserve": Trait("It comes from the reserve"),
    "to_up": Trait("It goes to an Ace pile"),
    "to_down": Trait("It goes to a King pile"),
    "to_foundation": Trait("It goes to either"),
    "to_gap": Trait("It goes to an empty column"),
    "to_card": Trait("It is built on a card in a column"),
    "to_reserve": Trait("It goes to the reserve"),
    "turns_card": Trait("The move turns a face-down card, in its own column or by a slide"),
    "empties_column": Trait("It takes a whole column away, and turns no card"),
    "splits_run": Trait("It leaves face-up cards behind in its column"),
    "rank": Trait("The card's rank, from 1 for an Ace to 13 for a King", range(RANKS + 1)),
    "ahead": Trait("Its rank, less the height of the other colour's lowest Ace pile", range(1 - RANKS, RANKS + 1)),
    "carried": Trait("The cards that move with it", range(RANKS)),
    "source_depth": Trait("The face-down cards in the column that it leaves", _DEPTHS),
    "target_depth": Trait("The face-down cards in the column that it joins", _DEPTHS),
    "deepest": Trait("No column has more face-down cards than the one that it leaves"),
    "fits_foundation": Trait("A foundation would accept the card"),
    "needed": Trait("Some card that could be built on it is not yet home"),
    "takes_waiting": Trait("A waiting card could be built on it"),
    "rival_waiting": Trait("Another card of its rank and colour is waiting"),
    "next_waiting": Trait("It goes to a foundation, and the next card for that pile is waiting"),
    "covers_homeward": Trait("It is built on a card that a foundation would accept"),
    "this_pass_only": Trait("It comes from the waste, and the next pass would not bring it to the top"),
    "draws": Trait("The draws that lead to the card", _CARD_COUNTS),
    "face_down": Trait("The face-down cards on the table", _CARD_COUNTS),
    "stock": Trait("The cards in the stock", _CARD_COUNTS),
    "waste": Trait("The cards in the waste", _CARD_COUNTS),
    "home": Trait("The cards on the foundations", _CARD_COUNTS),
    "gaps": Trait("The empty columns", range(MAX_COLUMNS + 1)),
    "filler_waiting": Trait("A card that an empty column takes is waiting"),
    "waste_fits": Trait("The waste's top card has a place"),
    "last_pass": Trait("No redeal is left"),
}
TRAIT_VALUES = np.dtype([(name, np.float32) for name in TRAITS])
new_trait_values = stack_allocator(TRAIT_VALUES)


@kernel
def _waiting(position: Position, rules: RulesRecord, except_in: int) -> CardSet:
    """The cards that lead a run which lies on face-down cards, leaving out one place."""
    cards = 0
    for column in short_range(rules.columns):
        if position.face_down[column] and column != except_in:
            cards |= lead_of(position.face_up[column])
    return cards


@kernel
def _describe_table(position: Position, rules: RulesRecord, out: Any) -> None:
    out.face_down = position.face_down_total
    out.home = cards_home(position)
    out.stock = position.talon_size - position.waste_size
    out.waste = position.waste_size
    out.gaps = count_ones(empty_columns(position, rules))
    out.last_pass = not can_redeal(position, rules)
    out.filler_waiting = (_waiting(position, rules, WASTE) & rules.fill) != 0
    playable = accepted_by_tableau(position, rules) | accepted_home(position, rules)
    playable |= accepted_by_reserve(position, rules)
    out.waste_fits = (offered_by(position, WASTE, to_column=True) & playable) != 0


@kernel
def _lowest_ace_pile(position: Position, rules: RulesRecord, pair: CardSet) -> int:
    """The height of the lowest Ace pile in the suits of two cards."""
    piles = position.up_twice if rules.decks == 2 else position.up
    one_suit = whole_suit(suit_of(lowest_card(pair)))
    other_suit = whole_suit(suit_of(lowest_card(without_lowest(pair))))
    return min(count_ones(piles & one_suit), count_ones(piles & other_suit))


@kernel
def _describe_card(position: Position, rules: RulesRecord, move: PackedMove, out: Any) -> None:
    card = only(card_of(move))
    rank = rank_of(card_of(move)) + 1
    opposites = other_colour(card)
    waiting = _waiting(position, rules, source_of(move))
    out.rank = rank
    out.ahead = rank - _lowest_ace_pile(position, rules, opposites)
    out.fits_foundation = (card & accepted_home(position, rules)) != 0
    out.needed = (children_of(card) & ~wholly_home(position, rules)) != 0
    out.takes_waiting = (children_of(card) & waiting) != 0
    out.rival_waiting = (other_colour(opposites) & waiting) != 0
    if target_of(move) == UP:
        out.next_waiting = ((card << SUITS) & waiting) != 0
    elif target_of(move) == DOWN:
        out.next_waiting = ((card >> SUITS) & waiting) != 0


@kernel
def _describe_waste_source(position: Position, rules: RulesRecord, move: PackedMove, out: Any) -> None:
    after = new_position()
    copy_record(position, after)
    play(after, rules, move)
    ends_a_draw = (after.waste_size + 1) % rules.draw == 0
    was_last = after.waste_size == after.talon_size
    out.from_waste = True
    out.draws = min(draws_of(move), MAX_CARDS)
    out.this_pass_only = not (ends_a_draw or was_last)


@kernel
def _describe_column_source(position: Position, rules: RulesRecord, move: PackedMove, out: Any) -> None:
    card = only(card_of(move))
    run = position.face_up[source_of(move)]
    depth = position.face_down[source_of(move)]
    is_whole_run = card == lead_of(run)
    out.from_column = True
    covers_a_card = turning_column(position, rules, source_of(move)) != NO_COLUMN
    out.turns_card = is_whole_run and covers_a_card
    out.empties_column = is_whole_run and not covers_a_card
    out.splits_run = not is_whole_run
    out.source_depth = depth
    if is_column(target_of(move)):
        lower_cards = card - 1
        out.carried = count_ones(run & lower_cards)
    out.deepest = True
    for column in short_range(rules.columns):
        if position.face_down[column] > depth:
            out.deepest = False


@kernel
def _describe_source(position: Position, rules: RulesRecord, move: PackedMove, out: Any) -> None:
    source = source_of(move)
    if source == WASTE:
        _describe_waste_source(position, rules, move, out)
    elif is_column(source):
        _describe_column_source(position, rules, move, out)
    else:
        out.from_foundation = is_foundation(source)
        out.from_reserve = source == RESERVE


@kernel
def _describe_target(position: Position, rules: RulesRecord, target: int, out: Any) -> None:
    out.to_up = target == UP
    out.to_down = target == DOWN
    out.to_foundation = is_foundation(target)
    out.to_reserve = target == RESERVE
    if is_column(target):
        run = position.face_up[target]
        out.to_gap = run == 0
        out.to_card = run != 0
        out.target_depth = position.face_down[target]
        out.covers_homeward = (top_of(run) & accepted_home(position, rules)) != 0


@rare_kernel
def describe_traits(position: Position, rules: RulesRecord, move: PackedMove, out: Any) -> None:
    """A plain draw moves no card, so only its table is described."""
    floats_of(out)[:] = 0
    out.draw = move == DRAW or draws_of(move) > 0
    _describe_table(position, rules, out)
    if move != DRAW:
        _describe_source(position, rules, move, out)
        _describe_target(position, rules, target_of(move), out)
        _describe_card(position, rules, move, out)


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
