"""The steps between which the solver chooses.

A step is a move with what it needs first: draws, or shifting the run that covers its card to another column.
"""

from typing import NamedTuple, TypeAlias

from solitaire_env.engine import (
    ACES,
    DOWN,
    EVERY_CARD,
    NO_MOVE,
    RESERVE,
    SUITS,
    UNLIMITED,
    UP,
    WASTE,
    CardSet,
    MoveList,
    PackedMove,
    Position,
    RulesRecord,
    accepted_by_reserve,
    accepted_by_tableau,
    accepted_home,
    accepted_up,
    add_crossings,
    add_homeward_moves,
    add_reserving_move,
    after_draws,
    aimed_at,
    append,
    append_if,
    card_of,
    children_of,
    columns_taking,
    draws_of,
    empty_columns,
    lead_of,
    lifting,
    list_reachable,
    lowest_card,
    new_move_list,
    offered_by,
    only,
    pack,
    parents_of,
    play,
    reserve_top,
    source_of,
    top_of,
    without_lowest,
)
from solitaire_env.engine.lowlevel import (
    ColumnSet,
    all_leads,
    all_tops,
    columns_holding,
    columns_topped_by,
    kernel,
    short_range,
    trailing_zeros,
)

Step: TypeAlias = int

# The bits above a step's move hold one more than the column that takes the covering run, or 0 if there is none.
_ASIDE_SHIFT = 24
_MOVE_MASK = (1 << _ASIDE_SHIFT) - 1


@kernel
def move_in(step: Step) -> PackedMove:
    return step & _MOVE_MASK


@kernel
def _after_shifting_cover(move: PackedMove, column: int) -> Step:
    """The step that first moves whatever covers the move's card to this column."""
    return move | ((column + 1) << _ASIDE_SHIFT)


@kernel
def uncovering_move(position: Position, step: Step) -> PackedMove:
    """The move that uncovers the step's card, or NO_MOVE if it needs none."""
    aside = step >> _ASIDE_SHIFT
    if not aside:
        return NO_MOVE
    cover = position.face_up[source_of(step)] & children_of(only(card_of(step)))
    return pack(lowest_card(cover), source_of(step), aside - 1)


@kernel
def take_step(position: Position, rules: RulesRecord, step: Step) -> None:
    uncovering = uncovering_move(position, step)
    if uncovering != NO_MOVE:
        play(position, rules, uncovering)
    play(position, rules, move_in(step))


@kernel
def has_alike_columns(position: Position, rules: RulesRecord) -> bool:
    """Whether the columns with no face-down card are interchangeable. Once no slide can turn a card, they are."""
    return bool(rules.pruning.alike_columns or position.face_down_total == 0)


@kernel
def settled_cards(position: Position, rules: RulesRecord) -> CardSet:
    """The cards that no win needs in a column: they and all that could be built on them can go straight up."""
    piles = position.up_twice if rules.decks == 2 else position.up
    needed: CardSet = EVERY_CARD & ~((piles << SUITS) | ACES)  # at first, those not yet next for their pile
    needed |= parents_of(needed)
    needed |= parents_of(needed)
    settled: CardSet = EVERY_CARD & ~needed
    if settled & rules.fill and not has_alike_columns(position, rules):
        return 0  # in a gap, even such a card could start a slide
    return settled


@kernel
def safe_step(position: Position, rules: RulesRecord) -> Step:
    """A step after which a win, if there is one, is nearer. NO_MOVE if none is known."""
    safe = settled_cards(position, rules) & accepted_up(position, rules)
    if not has_alike_columns(position, rules):
        safe &= ~all_leads(position.face_up)  # when a lead leaves decides where a card turns
    sources = columns_topped_by(position.face_up, safe)
    if sources:
        source = trailing_zeros(sources)
        return pack(lowest_card(position.face_up[source]), source, UP)
    if rules.draw == 1 and rules.passes == UNLIMITED:
        reachable = new_move_list()
        list_reachable(position, rules, reachable)
        for index in short_range(reachable.count):
            reached = reachable.items[index]
            if only(card_of(reached)) & safe:
                return after_draws(pack(card_of(reached), WASTE, UP), draws_of(reached))
    return NO_MOVE


@kernel
def _add_to_one_card(position: Position, rules: RulesRecord, lifted: Step, steps: MoveList) -> None:
    targets = columns_taking(position, rules, only(card_of(lifted)), 0)
    append_if(steps, aimed_at(lifted, trailing_zeros(targets)), targets != 0)


@kernel
def _distinct_gaps(position: Position, rules: RulesRecord) -> ColumnSet:
    """One empty column of each sort. Under slides, each that lies left of a face-down card is a sort of its own."""
    gaps = empty_columns(position, rules)
    if has_alike_columns(position, rules):
        return top_of(gaps)
    before_face_down = only(last_covered_column(position, rules)) - 1
    return (gaps & before_face_down) | top_of(gaps & ~before_face_down)


@kernel
def last_covered_column(position: Position, rules: RulesRecord) -> int:
    """The rightmost column that has a face-down card, or else the first."""
    column: int = rules.columns - 1
    while column > 0 and not position.face_down[column]:
        column -= 1
    return column


@kernel
def _add_to_gaps(rules: RulesRecord, lifted: Step, gaps: ColumnSet, steps: MoveList) -> None:
    while gaps and only(card_of(lifted)) & rules.fill:
        append(steps, aimed_at(lifted, trailing_zeros(gaps)))
        gaps = without_lowest(gaps)


@kernel
def _accepted_alone(position: Position, rules: RulesRecord) -> CardSet:
    """The cards that a foundation or the reserve would take, once nothing lies on them."""
    return accepted_home(position, rules) | accepted_by_reserve(position, rules)


@kernel
def _add_alone(position: Position, rules: RulesRecord, lifted: Step, steps: MoveList) -> None:
    add_homeward_moves(position, rules, lifted, steps)
    add_reserving_move(position, rules, lifted, steps)


@kernel
def _add_column_steps(position: Position, rules: RulesRecord, source: int, gaps: ColumnSet, steps: MoveList) -> None:
    """Append the steps of a column's cards: home, to the reserve, onto a card, and into a gap."""
    run = position.face_up[source]
    cards = run & _accepted_alone(position, rules)
    while cards:
        cover = run & children_of(top_of(cards))
        lifted = lifting(lowest_card(cards), source)
        aside = columns_taking(position, rules, cover, 0)
        if not cover:
            _add_alone(position, rules, lifted, steps)
        elif aside:
            _add_alone(position, rules, _after_shifting_cover(lifted, trailing_zeros(aside)), steps)
        cards = without_lowest(cards)
    _add_to_one_card(position, rules, lifting(lowest_card(lead_of(run)), source), steps)
    if not gaps:
        return
    cards = run & rules.fill
    if not position.face_down[source] and has_alike_columns(position, rules):
        cards &= ~lead_of(run)  # a whole column would only change places with the gap
    while cards:
        _add_to_gaps(rules, lifting(lowest_card(cards), source), gaps, steps)
        cards = without_lowest(cards)


@kernel
def _add_returns(position: Position, rules: RulesRecord, source: int, cards: CardSet, steps: MoveList) -> None:
    """Append the steps that bring these cards back from a foundation."""
    cards &= offered_by(position, source, to_column=True)
    while cards:
        _add_to_one_card(position, rules, lifting(lowest_card(cards), source), steps)
        _add_to_gaps(rules, lifting(lowest_card(cards), source), _distinct_gaps(position, rules), steps)
        add_reserving_move(position, rules, lifting(lowest_card(cards), source), steps)
        cards = without_lowest(cards)


@kernel
def list_steps(position: Position, rules: RulesRecord, may_return: CardSet, steps: MoveList) -> None:
    """One step for each pattern that a move can lead to. Of the cards at home only `may_return` move."""
    steps.count = 0
    gaps = _distinct_gaps(position, rules)
    wanted = accepted_by_tableau(position, rules) | accepted_by_reserve(position, rules)
    playable = wanted | accepted_home(position, rules)
    sources = columns_holding(position.face_up, playable)
    while sources:
        _add_column_steps(position, rules, trailing_zeros(sources), gaps, steps)
        sources = without_lowest(sources)
    reachable = new_move_list()
    list_reachable(position, rules, reachable)
    for index in short_range(reachable.count):
        reached = reachable.items[index]
        if only(card_of(reached)) & playable:
            lifted = after_draws(lifting(card_of(reached), WASTE), draws_of(reached))
            _add_alone(position, rules, lifted, steps)
            _add_to_one_card(position, rules, lifted, steps)
            _add_to_gaps(rules, lifted, gaps, steps)
    if position.reserve_size:
        lifted = lifting(lowest_card(reserve_top(position)), RESERVE)
        add_homeward_moves(position, rules, lifted, steps)
        _add_to_gaps(rules, lifted, gaps, steps)
    if may_return:
        _add_returns(position, rules, UP, may_return & wanted, steps)
        _add_returns(position, rules, DOWN, may_return & wanted, steps)
        add_crossings(position, rules, may_return, steps)


@kernel
def lowest_card_home(position: Position) -> PackedMove:
    """The next move of a game with only runs left: the lowest card in the columns is uncovered, and can go up.

    The reserve's Kings go last.
    """
    if not all_tops(position.face_up):
        return pack(lowest_card(reserve_top(position)), RESERVE, UP)
    card = lowest_card(all_tops(position.face_up))
    return pack(card, trailing_zeros(columns_topped_by(position.face_up, only(card))), UP)


WINNABLE = "winnable"
UNWINNABLE = "unwinnable"
UNKNOWN = "unknown"


class Finding(NamedTuple):
    verdict: str
    steps: list[Step]  # for a win: up to where only runs are left
    nodes: int
