"""List the legal moves of a position, or only the useful ones."""

from solitaire_env.engine.cardsets import (
    CardSet,
    children_of,
    lead_of,
    lowest_card,
    only,
    top_of,
    without_lowest,
)
from solitaire_env.engine.jit import kernel
from solitaire_env.engine.moves import DRAW, PackedMove, after_draws, append, card_of, draws_of, pack
from solitaire_env.engine.play import (
    accepted_by_column,
    accepted_down,
    accepted_home,
    accepted_up,
    can_draw,
    can_redeal,
    is_won,
    movable,
    offered_by,
    waste_top,
)
from solitaire_env.engine.records import DOWN, UP, WASTE, MoveList, Position, RulesRecord, new_move_list


@kernel
def add_each(moves: MoveList, cards: CardSet, source: int, target: int) -> None:
    while cards:
        append(moves, pack(lowest_card(cards), source, target))
        cards = without_lowest(cards)


@kernel
def accepted_by_tableau(position: Position, rules: RulesRecord) -> CardSet:
    tops, gap = 0, False
    for column in range(rules.columns):
        tops |= top_of(position.face_up[column])
        gap |= position.face_up[column] == 0
    return children_of(tops) | (rules.fill if gap else 0)


@kernel
def list_reachable(position: Position, rules: RulesRecord, reachable: MoveList) -> None:
    """List each card that draws alone can bring to the top of the waste, with the fewest draws that do."""
    reachable.count = 0
    start, end = int(position.waste_size), int(position.talon_size)
    if start:
        append(reachable, position.talon[start - 1])
    waste_size, draws = start, 0
    while waste_size < end:
        waste_size, draws = min(waste_size + rules.draw, end), draws + 1
        append(reachable, after_draws(position.talon[waste_size - 1], draws))
    if start and can_redeal(position, rules):
        draws += 1
        for waste_size in range(rules.draw, start if start % rules.draw == 0 else end, rules.draw):
            draws += 1
            append(reachable, after_draws(position.talon[waste_size - 1], draws))


@kernel
def _add_waste_moves(
    position: Position, rules: RulesRecord, reached: PackedMove, every_gap: bool, moves: MoveList
) -> None:
    card, draws = card_of(reached), draws_of(reached)
    if only(card) & accepted_up(position, rules):
        append(moves, after_draws(pack(card, WASTE, UP), draws))
    if only(card) & accepted_down(position, rules):
        append(moves, after_draws(pack(card, WASTE, DOWN), draws))
    gaps_open = True
    for column in range(rules.columns):
        if only(card) & accepted_by_column(position, rules, column):
            if position.face_up[column] or gaps_open:
                append(moves, after_draws(pack(card, WASTE, column), draws))
            if not position.face_up[column]:
                gaps_open = every_gap


@kernel
def _add_talon_moves(
    position: Position, rules: RulesRecord, playable: CardSet, useful: bool, direct: bool, moves: MoveList
) -> None:
    if direct:
        reachable = new_move_list()
        list_reachable(position, rules, reachable)
        for index in range(reachable.count):
            if only(card_of(reachable.items[index])) & playable:
                _add_waste_moves(position, rules, reachable.items[index], not useful, moves)
        return
    if waste_top(position) & playable:
        _add_waste_moves(position, rules, lowest_card(waste_top(position)), not useful, moves)
    if can_draw(position, rules):
        append(moves, DRAW)


@kernel
def _add_homeward_moves(position: Position, rules: RulesRecord, column: int, moves: MoveList) -> None:
    top = top_of(position.face_up[column])
    add_each(moves, top & accepted_up(position, rules), column, UP)
    add_each(moves, top & accepted_down(position, rules), column, DOWN)


@kernel
def _add_useful_run_moves(position: Position, rules: RulesRecord, source: int, moves: MoveList) -> None:
    """docs/environment.md defines these moves and shows why they allow no cycle."""
    homeward = accepted_home(position, rules)
    run = position.face_up[source]
    lead = lead_of(run)
    freeing = run & children_of(run & homeward)
    turning = lead if position.face_down[source] else 0
    gaps_open = True
    for target in range(rules.columns):
        top = top_of(position.face_up[target])
        if top:
            worthwhile = turning | lead & ~rules.fill if top & homeward else lead | freeing
            add_each(moves, worthwhile & children_of(top), source, target)
        elif gaps_open:
            add_each(moves, (turning | freeing) & rules.fill, source, target)
            gaps_open = False


@kernel
def _add_all_tableau_moves(
    position: Position, rules: RulesRecord, source: int, wanted: CardSet, moves: MoveList
) -> None:
    offered = offered_by(position, source, 0) & wanted
    if offered:
        for target in range(rules.columns):
            add_each(moves, offered & accepted_by_column(position, rules, target), source, target)


@kernel
def _add_foundation_moves(position: Position, rules: RulesRecord, wanted: CardSet, moves: MoveList) -> None:
    _add_all_tableau_moves(position, rules, UP, wanted, moves)
    if rules.two_way:
        _add_all_tableau_moves(position, rules, DOWN, wanted, moves)
        add_each(moves, movable(position, rules, UP, DOWN), UP, DOWN)
        add_each(moves, movable(position, rules, DOWN, UP), DOWN, UP)


@kernel
def list_moves(position: Position, rules: RulesRecord, useful: bool, direct: bool, moves: MoveList) -> None:
    """Fill `moves`. With `direct`, plays of any reachable talon card replace `draw` and the waste's moves."""
    moves.count = 0
    if is_won(position, rules):
        return
    homeward, wanted = accepted_home(position, rules), accepted_by_tableau(position, rules)
    for column in range(rules.columns):
        run = position.face_up[column]
        if top_of(run) & homeward:
            _add_homeward_moves(position, rules, column, moves)
        if not useful:
            _add_all_tableau_moves(position, rules, column, wanted, moves)
        elif (lead_of(run) | run & children_of(run & homeward)) & wanted:
            _add_useful_run_moves(position, rules, column, moves)
    _add_talon_moves(position, rules, homeward | wanted, useful, direct, moves)
    if not useful:
        _add_foundation_moves(position, rules, wanted, moves)
