"""The rules: what each place offers, what it accepts, and what a move does."""

from solitaire_env.engine.cardsets import (
    ACES,
    EVERY_CARD,
    KINGS,
    SUITS,
    CardSet,
    children_of_top,
    lead_of,
    lowest_card,
    only,
    parents_of,
    top_of,
)
from solitaire_env.engine.lowlevel.intrinsics import count_ones, short_range
from solitaire_env.engine.lowlevel.jit import kernel
from solitaire_env.engine.records import (
    DOWN,
    DRAW,
    NO_COLUMN,
    RESERVE,
    UNLIMITED,
    UP,
    WASTE,
    PackedMove,
    Position,
    RulesRecord,
    card_of,
    copy_to_talon,
    draws_of,
    is_column,
    source_of,
    target_of,
)


@kernel
def _next_above(piles: CardSet) -> CardSet:
    return ((piles << SUITS) | ACES) & ~piles & EVERY_CARD


@kernel
def ace_pile_tops(piles: CardSet) -> CardSet:
    return piles & ~(piles >> SUITS)


@kernel
def king_pile_tops(piles: CardSet) -> CardSet:
    return piles & ~(piles << SUITS)


@kernel
def accepted_up(position: Position, rules: RulesRecord) -> CardSet:
    on_second = _next_above(position.up_twice)
    return _next_above(position.up) | (on_second if rules.decks == 2 else 0)


@kernel
def accepted_down(position: Position, rules: RulesRecord) -> CardSet:
    piles: CardSet = position.down
    return (((piles >> SUITS) | KINGS) & ~piles) if rules.two_way else 0


@kernel
def accepted_home(position: Position, rules: RulesRecord) -> CardSet:
    return accepted_up(position, rules) | accepted_down(position, rules)


@kernel
def accepted_by_reserve(position: Position, rules: RulesRecord) -> CardSet:
    return KINGS if position.reserve_size < rules.reserve else 0


@kernel
def accepted_by_column(position: Position, rules: RulesRecord, column: int) -> CardSet:
    run = position.face_up[column]
    return children_of_top(run) if run else rules.fill


@kernel
def accepted_by(position: Position, rules: RulesRecord, place: int) -> CardSet:
    if is_column(place):
        return accepted_by_column(position, rules, place)
    if place == UP:
        return accepted_up(position, rules)
    if place == DOWN:
        return accepted_down(position, rules)
    return accepted_by_reserve(position, rules) if place == RESERVE else 0


@kernel
def waste_top(position: Position) -> CardSet:
    return only(position.talon[position.waste_size - 1]) if position.waste_size else 0


@kernel
def reserve_top(position: Position) -> CardSet:
    return only(position.reserve[position.reserve_size - 1]) if position.reserve_size else 0


@kernel
def offered_by(position: Position, source: int, to_column: bool) -> CardSet:
    """The cards that may leave `source` for a column or for any other place, whether or not they fit there."""
    if is_column(source):
        run: CardSet = position.face_up[source]
        return run if to_column else top_of(run)
    if source == WASTE:
        return waste_top(position)
    if source == UP:
        return ace_pile_tops(position.up) | ace_pile_tops(position.up_twice)
    if source == DOWN:
        return king_pile_tops(position.down)
    return reserve_top(position) if source == RESERVE else 0


@kernel
def movable(position: Position, rules: RulesRecord, source: int, target: int) -> CardSet:
    """The cards that can legally move between two different places."""
    return offered_by(position, source, is_column(target)) & accepted_by(position, rules, target)


@kernel
def can_redeal(position: Position, rules: RulesRecord) -> bool:
    return bool(rules.passes == UNLIMITED or position.redeals + 1 < rules.passes)


@kernel
def can_draw(position: Position, rules: RulesRecord) -> bool:
    has_stock = position.waste_size < position.talon_size
    has_waste = position.waste_size > 0
    return bool(has_stock | (has_waste & can_redeal(position, rules)))  # `or` and `and` would branch


@kernel
def cards_home(position: Position) -> int:
    return count_ones(position.up) + count_ones(position.up_twice) + count_ones(position.down)


@kernel
def wholly_home(position: Position, rules: RulesRecord) -> CardSet:
    """The cards of which every copy is on a foundation."""
    cards: CardSet = position.up_twice if rules.decks == 2 else position.up | position.down
    return cards


@kernel
def unneeded_cards(position: Position, rules: RulesRecord) -> CardSet:
    """The cards on which nothing is left to build, since all their children are home."""
    outside = EVERY_CARD & ~wholly_home(position, rules)
    return EVERY_CARD & ~parents_of(outside)


@kernel
def is_won(position: Position, rules: RulesRecord) -> bool:
    return wholly_home(position, rules) == EVERY_CARD


@kernel
def turning_column(position: Position, rules: RulesRecord, source: int) -> int:
    """The column in which a card turns up if this column's whole run leaves, or NO_COLUMN."""
    column = source
    if rules.slide:
        while not position.face_down[column] and position.face_up[column] and column + 1 < rules.columns:
            column += 1
    return column if position.face_down[column] else NO_COLUMN


@kernel
def draw(position: Position, rules: RulesRecord) -> None:
    """Turn cards onto the waste, or on an empty stock turn the waste over."""
    if position.waste_size == position.talon_size:
        position.waste_size = 0
        position.redeals += 1
        position.idle_redeals += 1
    else:
        position.waste_size = min(position.waste_size + rules.draw, position.talon_size)
        position.talon_seen = max(position.talon_seen, position.waste_size)
    position.moves_played += 1


@kernel
def _lift_from_column(position: Position, column: int, card: CardSet) -> CardSet:
    """Take a card and those on it, turn up any card that this uncovers, and return what was taken."""
    run = position.face_up[column]
    card_and_lower = 2 * card - 1
    lifted: CardSet = run & card_and_lower
    position.face_up[column] = run ^ lifted
    if run == lifted and position.face_down[column]:
        position.face_down[column] -= 1
        position.face_down_total -= 1
        position.face_up[column] = only(position.hidden[column, position.face_down[column]])
    return lifted


@kernel
def _lift_from_waste(position: Position) -> None:
    copy_to_talon(position.talon, position.waste_size, position.talon, position.waste_size - 1, position.talon_size - 1)
    position.waste_size -= 1
    position.talon_size -= 1
    position.talon_seen -= 1


@kernel
def _lift(position: Position, source: int, card: CardSet) -> CardSet:
    """Take a card, with any that lie on it, from its place."""
    if is_column(source):
        return _lift_from_column(position, source, card)
    if source == WASTE:
        _lift_from_waste(position)
    elif source == DOWN:
        position.down ^= card
    elif source == RESERVE:
        position.reserve_size -= 1
    elif card & ace_pile_tops(position.up_twice):
        position.up_twice ^= card
    else:
        position.up ^= card
    return card


@kernel
def _put(position: Position, target: int, cards: CardSet) -> None:
    """Lay cards on a column, a foundation or the reserve."""
    if is_column(target):
        position.face_up[target] |= cards
    elif target == DOWN:
        position.down |= cards
    elif target == RESERVE:
        position.reserve[position.reserve_size] = lowest_card(cards)
        position.reserve_size += 1
    elif cards & position.up:
        position.up_twice |= cards
    else:
        position.up |= cards


@kernel
def _slide_left(position: Position, rules: RulesRecord, source: int) -> None:
    """Refill a column that is empty with the run on its right, and so on along the table."""
    for gap in range(source, rules.columns - 1):
        run = position.face_up[gap + 1]
        if position.face_up[gap] or not run:
            return
        position.face_up[gap] = _lift_from_column(position, gap + 1, lead_of(run))


@kernel
def play(position: Position, rules: RulesRecord, move: PackedMove) -> None:
    """Make a move that is known to be legal."""
    if move == DRAW:
        draw(position, rules)
        return
    for _ in short_range(draws_of(move)):
        draw(position, rules)
    lifted = _lift(position, source_of(move), only(card_of(move)))
    _put(position, target_of(move), lifted)
    if rules.slide and is_column(source_of(move)):
        _slide_left(position, rules, source_of(move))
    position.idle_redeals = 0
    position.moves_played += 1


@kernel
def look_through_stock(position: Position, rules: RulesRecord) -> None:
    """If the stock has unseen cards, draw them all and turn the waste over. Passes must be unlimited."""
    if position.talon_seen < position.talon_size:
        while position.waste_size < position.talon_size:
            draw(position, rules)
        draw(position, rules)
