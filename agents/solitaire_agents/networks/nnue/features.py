"""The rows of the value network that a position switches on.

A position is given with its unseen cards blanked. It may be an afterstate, in which a card is about to turn: that
card is then NO_CARD on top of a column or of the waste. Rows are shared between suits. Saved networks depend on every
one of them: a change needs a new `FEATURES_VERSION`, and the old code kept.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from solitaire_agents.networks.nnue.locations import (
    DEMANDS,
    LANE_RANKS,
    LANES,
    MARGIN,
    NOW,
    ONE_OPEN,
    PLACE_COUNT,
    SUPPLIES,
    TALON_PLACES,
    Whereabouts,
    locate_cards,
    new_whereabouts,
)
from solitaire_env.engine import (
    CARD_MASK,
    DECK,
    MAX_COLUMNS,
    NO_CARD,
    RANKS,
    SUITS,
    UNLIMITED,
    Position,
    RulesRecord,
    can_redeal,
    children_of,
    children_of_top,
    highest_card,
    lead_of,
    lowest_card,
    only,
    other_colour,
    parents_of,
    parents_of_top,
    rank_of,
    uniform_record,
)
from solitaire_env.engine.lowlevel import SLOT_BLOCK, count_ones, kernel, record_viewer, short_range, stack_allocator

_family_ends = [1]  # row 0 stays zero, and fills the slots that have nothing to say


def _family(*sizes: int) -> Callable[[int, int, int, int], int]:
    """Reserve a row for each combination of four facts, and give the kernel that numbers them."""
    first, (_, second_size, third_size, fourth_size) = _family_ends[-1], sizes
    _family_ends.append(first + math.prod(sizes))

    @kernel
    def row(one: int, two: int, three: int, four: int) -> int:
        return first + ((one * second_size + two) * third_size + three) * fourth_size + four

    return row


_DISTANCES, _DEPTHS, _LEADS, _STATES = 6, 10, RANKS + 2, 8
_by_parents = _family(RANKS, PLACE_COUNT, SUPPLIES, 1)
_by_children = _family(RANKS, PLACE_COUNT, DEMANDS, 2)
_by_foundations = _family(RANKS, PLACE_COUNT, _DISTANCES, _DISTANCES)
_by_suit_neighbours = _family(4, PLACE_COUNT, PLACE_COUNT, PLACE_COUNT)
_by_twin = _family(RANKS, PLACE_COUNT, PLACE_COUNT, 3)
_by_talon_slot = _family(TALON_PLACES * 3, 3, _STATES, 8)
_by_talon_order = _family(RANKS, TALON_PLACES, 16, 3)
_by_column = _family(_DEPTHS, _LEADS, _STATES, 2)
_by_suit = _family(RANKS + 1, RANKS + 1, 1, 1)
_by_stage = _family(32, 26, 2, 1)
_by_gaps = _family(4, 4, 9, 6)
_by_pass = _family(3, 16, 16, 2)
_by_luck = _family(3, 12, 12, 4)
ROW_COUNT = _family_ends[-1]

_BY_CARD = ("parents", "children", "foundations", "suit_neighbours", "twin")
_COPY = np.dtype(
    [
        *((name, np.uint16, LANES) for name in _BY_CARD),
        ("talon_slot", np.uint16, DECK),
        ("talon_order", np.uint16, DECK),
    ]
)
_TABLE = np.dtype(
    [
        ("columns", np.uint16, MAX_COLUMNS),
        ("suits", np.uint16, SUITS),
        *uniform_record(np.uint16, "stage", "gaps", "passes", "luck").descr,
    ]
)
_SLOTS_FOR_ONE_DECK = math.ceil((_TABLE.itemsize + _COPY.itemsize) / 2 / SLOT_BLOCK) * SLOT_BLOCK
# Each slot holds a row number. It always describes the same card or column, so a move changes few.
VALUE_FEATURES = np.dtype(
    {
        "names": ["table", "copies"],
        "formats": [_TABLE, (_COPY, 2)],
        "itemsize": 2 * 2 * _SLOTS_FOR_ONE_DECK,
    }
)
SLOTS = np.dtype([("rows", np.uint16, 2 * _SLOTS_FOR_ONE_DECK)])
new_slots, _features_at = stack_allocator(SLOTS), record_viewer(VALUE_FEATURES)

_TURNING, _EMPTY = RANKS, RANKS + 1  # in place of a lead's rank
_BURIED_AT_HOME = 3  # a card this far down a foundation no longer matters


@kernel
def slots_used(rules: RulesRecord) -> int:
    return int(rules.decks * _SLOTS_FOR_ONE_DECK)


@kernel
def _distance(ranks: int) -> int:
    """From a foundation: buried in it, on top of it, next for it, and so on."""
    return min(max(np.int16(ranks + 2), np.int16(0)), np.int16(_DISTANCES - 1))  # type: ignore[return-value]


@kernel
def _describe_cards(found: Whereabouts, rules: RulesRecord, copy: int, out: Any) -> None:
    """Fill the slots of one copy of each card. The loop has no branch, so that it is vectorised."""
    places, heights, other_heights = found.places[copy], found.heights[copy], found.heights[1 - copy]
    twins, two_way = found.places[1 - copy] if rules.decks == 2 else found.mirrored_places[:], rules.two_way
    for card in range(LANES):
        rank, place = LANE_RANKS[card], places[card + MARGIN]
        supply, demand = found.other_supply[card + MARGIN + SUITS], found.other_demand[card + MARGIN - SUITS]
        ahead, other_ahead = rank - heights[card], (RANKS - 1 - rank if two_way else rank) - other_heights[card]
        buried = (np.int16(ahead) <= -_BURIED_AT_HOME) | two_way & (np.int16(other_ahead) <= -_BURIED_AT_HOME)
        matters = (rank < RANKS) & ~buried
        below, above = places[card + MARGIN - SUITS], places[card + MARGIN + SUITS]
        open_parents = (supply >= ONE_OPEN) + (supply >= 2 * ONE_OPEN)
        is_open = found.own_supply[card + MARGIN] >= ONE_OPEN
        out.parents[card] = matters * _by_parents(rank, place, supply, 0)
        out.children[card] = matters * _by_children(rank, place, demand, is_open)
        out.foundations[card] = matters * _by_foundations(rank, place, _distance(ahead), _distance(other_ahead))
        out.suit_neighbours[card] = matters * _by_suit_neighbours(min(rank // 3, 3), place, below, above)
        out.twin[card] = matters * _by_twin(rank, place, twins[card + MARGIN], open_parents)


@kernel
def _describe_talon(position: Position, rules: RulesRecord, found: Whereabouts, out: Any) -> None:
    """Describe each seen card by when draws bring it, and by what comes before it."""
    fits, homeward, bridges = found.fits, found.homeward, parents_of(found.waiting)
    earlier = playable_earlier = phase = 0
    in_sequence, chain = fits, homeward
    for slot in short_range(position.talon_seen):
        card, place = position.talon[slot] & CARD_MASK, found.talon_places[slot] - NOW
        bit, rows = only(card), out.copies[earlier >> card & 1]
        state = (fits >> card & 1) + 2 * (homeward >> card & 1) + 4 * (bridges >> card & 1)
        offset = slot - position.waste_size
        how_far = slot // 3 if rules.passes == UNLIMITED else _magnitude(offset if offset >= 0 else -1 - offset)
        rows.talon_slot[card] = _by_talon_slot(
            place * 3 + min(phase, 2), min(playable_earlier, 2), state, min(how_far, 7)
        )
        order = (earlier & parents_of_top(bit) != 0) + 2 * (earlier << SUITS >> card & 1)
        order += 4 * (earlier >> SUITS >> card & 1) + 8 * ((in_sequence | chain) >> card & 1)
        cover = only(position.talon[slot + 1]) if slot + 1 < position.talon_seen else 0
        cover_state = (cover & (fits | homeward) != 0) + (cover & (in_sequence | chain) != 0)
        rows.talon_order[card] = _by_talon_order(rank_of(card), place, order, cover_state)
        reached = bit & found.soon
        in_sequence |= children_of_top(reached & in_sequence)
        chain |= (reached & chain) << SUITS | ((reached & chain) >> SUITS if rules.two_way else 0)
        playable_earlier += reached & (fits | homeward) != 0
        earlier |= bit
        phase = phase + 1 if phase + 1 < rules.draw else 0


@kernel
def _magnitude(count: int) -> int:
    return highest_card(2 * count + 1)


@kernel
def _describe_columns(position: Position, rules: RulesRecord, found: Whereabouts, out: Any) -> None:
    """Fill the slot of each column, and that of the gaps."""
    bridged = children_of(found.soon)
    filled_bases = covered = 0
    for column in short_range(rules.columns):
        lead, depth = lead_of(position.face_up[column]), position.face_down[column]
        rank = rank_of(lowest_card(lead)) if lead else _EMPTY
        state = (lead & found.fits != 0) + 2 * (lead & found.homeward != 0) + 4 * (lead & bridged != 0)
        is_clear = lead & (found.tops | other_colour(other_colour(found.tops))) != 0
        out.columns[column] = _by_column(min(depth, _DEPTHS - 1), rank, state, is_clear)
        filled_bases += depth == 0 and lead & rules.fill != 0
        covered += depth > 0
    fillers = count_ones((found.waiting | found.soon) & rules.fill)
    out.gaps = _by_gaps(min(found.gaps, 3), min(fillers, 3), min(filled_bases, 8), min(covered, 5))


@kernel
def _describe_table(position: Position, rules: RulesRecord, found: Whereabouts, out: Any) -> None:
    """Fill the slots of the suits, the stage of the game, the pass, and what a turning card may bring."""
    for suit in range(SUITS):
        out.suits[suit] = _by_suit(found.heights[0, suit], found.heights[1, suit], 0, 0)
    turns_column, turns_stock = found.tops >> NO_CARD, position.waste_size > position.talon_seen
    face_down, stock = position.face_down_total, position.talon_size - position.waste_size
    talon = min(position.talon_size // rules.decks, 25)
    out.stage = _by_stage(min(face_down, 31), talon, can_redeal(position, rules), 0)
    if rules.passes != UNLIMITED:
        passes_left, waste = min(rules.passes - 1 - position.redeals, 2), _magnitude(position.waste_size**2)
        out.passes = _by_pass(passes_left, min((stock + 3) // 4, 15), waste, position.talon_seen < position.talon_size)
    lucky, turning = count_ones(found.unseen & (found.fits | found.homeward)), 2 if turns_stock else turns_column
    ready = count_ones(found.waiting & (found.fits | found.homeward))
    out.luck = _by_luck(turning, min(lucky, 11), min(count_ones(found.unseen) // 2, 11), min(ready, 3))


@kernel
def find_rows(position: Position, rules: RulesRecord, slots: Any) -> None:
    """Fill the first `slots_used` of `slots.rows`."""
    found, rows = new_whereabouts(), slots.rows
    for slot in range(slots_used(rules)):
        rows[slot] = 0
    out = _features_at(rows, 0)
    locate_cards(position, rules, found)
    for copy in short_range(rules.decks):
        _describe_cards(found, rules, copy, out.copies[copy])
    _describe_talon(position, rules, found, out)
    _describe_columns(position, rules, found, out.table)
    _describe_table(position, rules, found, out.table)
