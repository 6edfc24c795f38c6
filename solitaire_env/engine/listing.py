"""List the legal moves of a position, or only the useful ones."""

from solitaire_env.engine.cardsets import (
    EVERY_CARD,
    CardSet,
    children_of,
    lead_of,
    lowest_card,
    only,
    parents_of,
    parents_of_top,
    top_of,
    without_lowest,
)
from solitaire_env.engine.lowlevel.intrinsics import short_range, trailing_zeros
from solitaire_env.engine.lowlevel.jit import kernel
from solitaire_env.engine.lowlevel.vectors import (
    ColumnSet,
    all_tops,
    columns_covering,
    columns_holding,
    columns_led_by,
    columns_topped_by,
)
from solitaire_env.engine.records import (
    DOWN,
    DRAW,
    NO_COLUMN,
    RESERVE,
    UP,
    WASTE,
    MoveList,
    PackedMove,
    Position,
    RulesRecord,
    after_draws,
    aimed_at,
    append,
    append_if,
    card_of,
    draws_of,
    lifting,
    new_move_list,
    pack,
)
from solitaire_env.engine.rules import (
    accepted_by_reserve,
    accepted_down,
    accepted_home,
    accepted_up,
    can_draw,
    can_redeal,
    is_won,
    movable,
    offered_by,
    reserve_top,
    turning_column,
)


@kernel
def add_each(moves: MoveList, cards: CardSet, source: int, target: int) -> None:
    while cards:
        append(moves, pack(lowest_card(cards), source, target))
        cards = without_lowest(cards)


@kernel
def _add_for_targets(moves: MoveList, move: PackedMove, targets: ColumnSet) -> None:
    """Append a move that has no target yet, once for each of the target columns."""
    append_if(moves, aimed_at(move, trailing_zeros(targets)), targets != 0)  # there is seldom a second
    targets = without_lowest(targets)
    while targets:
        append(moves, aimed_at(move, trailing_zeros(targets)))
        targets = without_lowest(targets)


@kernel
def empty_columns(position: Position, rules: RulesRecord) -> ColumnSet:
    every_column = only(rules.columns) - 1
    return every_column & ~columns_holding(position.face_up, EVERY_CARD)


@kernel
def accepted_by_tableau(position: Position, rules: RulesRecord) -> CardSet:
    fill = rules.fill  # read either way, which saves a branch
    return children_of(all_tops(position.face_up)) | (fill if empty_columns(position, rules) else 0)


@kernel
def columns_taking(position: Position, rules: RulesRecord, card: CardSet, gaps: ColumnSet) -> ColumnSet:
    """The columns on which a card can be built, and `gaps` if it may fill one."""
    return columns_topped_by(position.face_up, parents_of_top(card)) | (gaps if card & rules.fill else 0)


@kernel
def list_reachable(position: Position, rules: RulesRecord, reachable: MoveList) -> None:
    """List each card that draws alone can bring to the top of the waste, with the fewest draws that do."""
    reachable.count = 0
    start = position.waste_size
    end = position.talon_size
    if start:
        append(reachable, position.talon[start - 1])
    waste_size = start
    draws = 0
    while waste_size < end:
        waste_size = min(waste_size + rules.draw, end)
        draws = draws + 1
        append(reachable, after_draws(position.talon[waste_size - 1], draws))
    if start and can_redeal(position, rules):
        draws += 1
        # If the next pass falls into step with this one, it brings nothing new from there on.
        stop = start if start % rules.draw == 0 else end
        for waste_size in range(rules.draw, stop, rules.draw):
            draws += 1
            append(reachable, after_draws(position.talon[waste_size - 1], draws))


@kernel
def add_homeward_moves(position: Position, rules: RulesRecord, move: PackedMove, moves: MoveList) -> None:
    """Append a move that has no target yet, once for each foundation that accepts its card."""
    card = only(card_of(move))
    append_if(moves, aimed_at(move, UP), (card & accepted_up(position, rules)) != 0)
    append_if(moves, aimed_at(move, DOWN), (card & accepted_down(position, rules)) != 0)


@kernel
def add_reserving_move(position: Position, rules: RulesRecord, move: PackedMove, moves: MoveList) -> None:
    """Append a move that has no target yet, if the reserve accepts its card."""
    if only(card_of(move)) & accepted_by_reserve(position, rules):
        append(moves, aimed_at(move, RESERVE))


@kernel
def _add_waste_moves(
    position: Position, rules: RulesRecord, reached: PackedMove, gaps: ColumnSet, moves: MoveList
) -> None:
    """Append every play of a reached talon card, with the draws that reach it."""
    move = after_draws(lifting(card_of(reached), WASTE), draws_of(reached))
    add_homeward_moves(position, rules, move, moves)
    _add_for_targets(moves, move, columns_taking(position, rules, only(card_of(move)), gaps))
    if rules.reserve:
        add_reserving_move(position, rules, move, moves)


@kernel
def add_reachable_moves(position: Position, rules: RulesRecord, gaps: ColumnSet, moves: MoveList) -> None:
    """Append the plays of every card that draws can reach."""
    playable = accepted_home(position, rules) | accepted_by_tableau(position, rules)
    playable |= accepted_by_reserve(position, rules)
    reachable = new_move_list()
    list_reachable(position, rules, reachable)
    for index in short_range(reachable.count):
        if only(card_of(reachable.items[index])) & playable:
            _add_waste_moves(position, rules, reachable.items[index], gaps, moves)


@kernel
def _add_column_tops_home(position: Position, rules: RulesRecord, sources: ColumnSet, moves: MoveList) -> None:
    while sources:
        source = trailing_zeros(sources)
        add_homeward_moves(position, rules, lifting(lowest_card(position.face_up[source]), source), moves)
        sources = without_lowest(sources)


@kernel
def _add_useful_column_moves(position: Position, rules: RulesRecord, gap: ColumnSet, moves: MoveList) -> None:
    """Append the useful moves from the columns. docs/proofs.md shows why they allow no cycle."""
    # Find all the sources before the first loop, so that the processor soon learns when it has guessed one wrongly.
    runs = position.face_up
    homeward = accepted_home(position, rules)
    wanted = accepted_by_tableau(position, rules)
    homeward_tops = columns_topped_by(runs, homeward)
    whole_runs = columns_led_by(runs, wanted)
    splits = columns_covering(runs, homeward & parents_of(wanted))

    _add_column_tops_home(position, rules, homeward_tops, moves)
    while whole_runs:
        source = trailing_zeros(whole_runs)
        lead = lead_of(runs[source])
        turns_card = turning_column(position, rules, source) != NO_COLUMN
        targets = columns_taking(position, rules, lead, gap if turns_card else 0)
        if not turns_card and lead & rules.fill:
            targets &= ~homeward_tops
        _add_for_targets(moves, lifting(lowest_card(lead), source), targets)
        whole_runs = without_lowest(whole_runs)
    while splits:  # part of a run moves if it uncovers a card that can go home, and covers none
        source = trailing_zeros(splits)
        covers = runs[source] & children_of(runs[source] & homeward)
        while covers:
            targets = columns_taking(position, rules, top_of(covers), gap) & ~homeward_tops
            _add_for_targets(moves, lifting(lowest_card(covers), source), targets)
            covers = without_lowest(covers)
        splits = without_lowest(splits)


@kernel
def _add_all_moves_to_columns(position: Position, rules: RulesRecord, gaps: ColumnSet, moves: MoveList) -> None:
    wanted = accepted_by_tableau(position, rules)
    sources = columns_holding(position.face_up, wanted) | only(UP) | only(DOWN)
    while sources:
        source = trailing_zeros(sources)
        cards = offered_by(position, source, to_column=True) & wanted
        while cards:
            targets = columns_taking(position, rules, top_of(cards), gaps)
            _add_for_targets(moves, lifting(lowest_card(cards), source), targets)
            cards = without_lowest(cards)
        sources = without_lowest(sources)


@kernel
def _add_reserve_moves(position: Position, rules: RulesRecord, useful: bool, gaps: ColumnSet, moves: MoveList) -> None:
    """Append the moves out of the reserve, and those into it from the table."""
    king = reserve_top(position)
    if king:
        lifted = lifting(lowest_card(king), RESERVE)
        add_homeward_moves(position, rules, lifted, moves)
        _add_for_targets(moves, lifted, columns_taking(position, rules, king, gaps))
    sources = columns_topped_by(position.face_up, accepted_by_reserve(position, rules))
    while sources:
        source = trailing_zeros(sources)
        turns_card = turning_column(position, rules, source) != NO_COLUMN
        append_if(moves, pack(lowest_card(position.face_up[source]), source, RESERVE), turns_card or not useful)
        sources = without_lowest(sources)
    if not useful:
        add_each(moves, movable(position, rules, UP, RESERVE), UP, RESERVE)
        add_each(moves, movable(position, rules, DOWN, RESERVE), DOWN, RESERVE)


@kernel
def add_crossings(position: Position, rules: RulesRecord, cards: CardSet, moves: MoveList) -> None:
    """Add the moves of `cards` between a suit's Ace pile and its King pile."""
    add_each(moves, cards & movable(position, rules, UP, DOWN), UP, DOWN)
    add_each(moves, cards & movable(position, rules, DOWN, UP), DOWN, UP)


@kernel
def list_moves(position: Position, rules: RulesRecord, useful: bool, direct: bool, moves: MoveList) -> None:
    """Fill `moves`. With `direct`, plays of any reachable talon card replace `draw` and the waste's moves."""
    moves.count = 0
    if is_won(position, rules):
        return
    gaps = empty_columns(position, rules)
    if useful:
        gaps = top_of(gaps)  # only the first
        _add_useful_column_moves(position, rules, gaps, moves)
    else:
        _add_column_tops_home(
            position, rules, columns_topped_by(position.face_up, accepted_home(position, rules)), moves
        )
        _add_all_moves_to_columns(position, rules, gaps, moves)
        add_crossings(position, rules, EVERY_CARD, moves)
    if rules.reserve:
        _add_reserve_moves(position, rules, useful, gaps, moves)
    if direct:
        add_reachable_moves(position, rules, gaps, moves)
        return
    if position.waste_size:
        _add_waste_moves(position, rules, position.talon[position.waste_size - 1], gaps, moves)
    append_if(moves, DRAW, can_draw(position, rules))
