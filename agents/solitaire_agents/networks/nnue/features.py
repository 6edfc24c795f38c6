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
    CardLocations,
    locate_cards,
    new_card_locations,
)
from solitaire_env.engine import (
    CARD_MASK,
    DECK,
    MAX_COLUMNS,
    NO_CARD,
    RANKS,
    SUITS,
    UNLIMITED,
    CardSet,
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
from solitaire_env.engine.lowlevel import SLOT_BLOCK, count_ones, kernel, record_viewer, short_range

_family_ends = [1]  # row 0 stays zero, and fills the slots that have nothing to say


def _family(*sizes: int) -> Callable[[int, int, int, int], int]:
    """Reserve a row for each combination of four facts, and give the kernel that numbers them."""
    first = _family_ends[-1]
    _, second_size, third_size, fourth_size = sizes
    _family_ends.append(first + math.prod(sizes))

    @kernel
    def row(one: int, two: int, three: int, four: int) -> int:
        return first + ((one * second_size + two) * third_size + three) * fourth_size + four

    return row


# How many values some of the facts have.
_DISTANCES = 6  # from a foundation
_DEPTHS = 10  # face-down cards
_LEADS = RANKS + 2  # a rank, a card about to turn, or a gap
_STATES = 8  # see `_state`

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
_SLOT_BYTES = 2
_SLOTS_FOR_ONE_DECK = math.ceil((_TABLE.itemsize + _COPY.itemsize) / _SLOT_BYTES / SLOT_BLOCK) * SLOT_BLOCK
# Each slot holds a row number. It always describes the same card or column, so a move changes few.
VALUE_FEATURES = np.dtype(
    {
        "names": ["table", "copies"],
        "formats": [_TABLE, (_COPY, 2)],
        "itemsize": 2 * _SLOTS_FOR_ONE_DECK * _SLOT_BYTES,
    }
)
SLOTS = np.dtype([("rows", np.uint16, 2 * _SLOTS_FOR_ONE_DECK)])
_features_at = record_viewer(VALUE_FEATURES)

_EMPTY = RANKS + 1  # in place of a lead's rank; a card about to turn has the rank RANKS
_BURIED_AT_HOME = 3  # a card this far down a foundation no longer matters


@kernel
def slots_used(rules: RulesRecord) -> int:
    return int(rules.decks * _SLOTS_FOR_ONE_DECK)


@kernel
def _distance(ranks: int) -> int:
    """From a foundation: buried in it, on top of it, next for it, and so on."""
    return min(max(np.int16(ranks + 2), np.int16(0)), np.int16(_DISTANCES - 1))  # type: ignore[return-value]


@kernel
def _describe_cards(locations: CardLocations, rules: RulesRecord, copy: int, out: Any) -> None:
    """Fill the slots of one copy of each card. The loop has no branch, so that it is vectorised."""
    places = locations.places[copy]
    heights = locations.heights[copy]
    other_heights = locations.heights[1 - copy]
    twins = locations.places[1 - copy] if rules.decks == 2 else locations.mirrored_places[:]
    two_way = rules.two_way
    for card in range(LANES):
        rank = LANE_RANKS[card]
        place = places[card + MARGIN]
        supply = locations.other_supply[card + MARGIN + SUITS]
        demand = locations.other_demand[card + MARGIN - SUITS]
        ahead = rank - heights[card]
        other_rank = RANKS - 1 - rank if two_way else rank  # counted as the other pile builds
        other_ahead = other_rank - other_heights[card]
        buried = (np.int16(ahead) <= -_BURIED_AT_HOME) | (two_way & (np.int16(other_ahead) <= -_BURIED_AT_HOME))
        matters = (rank < RANKS) & ~buried  # or else its slots get row 0
        below = places[card + MARGIN - SUITS]
        above = places[card + MARGIN + SUITS]
        open_parents = (supply >= ONE_OPEN) + (supply >= 2 * ONE_OPEN)
        is_open = locations.own_supply[card + MARGIN] >= ONE_OPEN
        out.parents[card] = matters * _by_parents(rank, place, supply, 0)
        out.children[card] = matters * _by_children(rank, place, demand, is_open)
        out.foundations[card] = matters * _by_foundations(rank, place, _distance(ahead), _distance(other_ahead))
        out.suit_neighbours[card] = matters * _by_suit_neighbours(min(rank // 3, 3), place, below, above)
        out.twin[card] = matters * _by_twin(rank, place, twins[card + MARGIN], open_parents)


@kernel
def _has(cards: CardSet, card: int) -> int:
    """1 if the set has the card, and else 0."""
    return int((cards >> card) & 1)


@kernel
def _state(fits: int, goes_home: int, is_bridged: int) -> int:
    """Three bits: a column accepts the card, a foundation does, and it joins a waiting card to a talon card."""
    return fits + 2 * goes_home + 4 * is_bridged


@kernel
def _bit_length(count: int) -> int:
    return highest_card(2 * count + 1)


@kernel
def _talon_distance(position: Position, rules: RulesRecord, slot: int) -> int:
    """A coarse measure of where a slot is: from the talon's start, or with limited passes from the waste's top."""
    if rules.passes == UNLIMITED:
        return slot // 3
    offset = slot - position.waste_size
    return _bit_length(offset if offset >= 0 else -1 - offset)


@kernel
def _talon_order(card: int, earlier: CardSet, playable_in_turn: CardSet) -> int:
    """Four bits: a parent comes earlier, the card below it in suit does, the one above does, and it plays in turn."""
    after_parent = (earlier & parents_of_top(only(card))) != 0
    after_lower = _has(earlier << SUITS, card)
    after_higher = _has(earlier >> SUITS, card)
    return after_parent + 2 * after_lower + 4 * after_higher + 8 * _has(playable_in_turn, card)


@kernel
def _describe_talon(position: Position, rules: RulesRecord, locations: CardLocations, out: Any) -> None:
    """Describe each seen card by when draws bring it, and by what comes before it."""
    playable_now = locations.fits | locations.homeward
    bridges = parents_of(locations.waiting)
    earlier = 0  # the cards before this one
    playable_earlier = 0  # how many of them can be reached and played now
    phase = 0  # the slot's place within its draw
    # What the columns and the foundations would accept, if each card that draws bring were played in its turn.
    fits_in_turn = locations.fits
    home_in_turn = locations.homeward
    for slot in short_range(position.talon_seen):
        card = position.talon[slot] & CARD_MASK
        place = locations.talon_places[slot] - NOW
        rows = out.copies[_has(earlier, card)]
        playable_in_turn = fits_in_turn | home_in_turn

        state = _state(_has(locations.fits, card), _has(locations.homeward, card), _has(bridges, card))
        distance = min(_talon_distance(position, rules, slot), 7)
        rows.talon_slot[card] = _by_talon_slot(place * 3 + min(phase, 2), min(playable_earlier, 2), state, distance)

        cover = only(position.talon[slot + 1]) if slot + 1 < position.talon_seen else 0
        cover_state = ((cover & playable_now) != 0) + ((cover & playable_in_turn) != 0)
        order = _talon_order(card, earlier, playable_in_turn)
        rows.talon_order[card] = _by_talon_order(rank_of(card), place, order, cover_state)

        reached = only(card) & locations.soon
        sent_home = reached & home_in_turn
        fits_in_turn |= children_of_top(reached & fits_in_turn)
        home_in_turn |= sent_home << SUITS
        if rules.two_way:
            home_in_turn |= sent_home >> SUITS
        playable_earlier += (reached & playable_now) != 0
        earlier |= only(card)
        phase = phase + 1 if phase + 1 < rules.draw else 0


@kernel
def _describe_columns(position: Position, rules: RulesRecord, locations: CardLocations, out: Any) -> None:
    """Fill the slot of each column, and that of the gaps."""
    bridged = children_of(locations.soon)
    kinds_on_top = locations.tops | other_colour(other_colour(locations.tops))
    filled_bases = 0
    covered = 0
    for column in short_range(rules.columns):
        lead = lead_of(position.face_up[column])
        depth = position.face_down[column]
        rank = rank_of(lowest_card(lead)) if lead else _EMPTY
        state = _state((lead & locations.fits) != 0, (lead & locations.homeward) != 0, (lead & bridged) != 0)
        is_clear = (lead & kinds_on_top) != 0
        out.columns[column] = _by_column(min(depth, _DEPTHS - 1), rank, state, is_clear)
        filled_bases += depth == 0 and (lead & rules.fill) != 0
        covered += depth > 0
    fillers = count_ones((locations.waiting | locations.soon) & rules.fill)
    out.gaps = _by_gaps(min(locations.gaps, 3), min(fillers, 3), min(filled_bases, 8), min(covered, 5))


@kernel
def _describe_table(position: Position, rules: RulesRecord, locations: CardLocations, out: Any) -> None:
    """Fill the slots of the suits, the stage of the game, the pass, and what a turning card may bring."""
    for suit in range(SUITS):
        out.suits[suit] = _by_suit(locations.heights[0, suit], locations.heights[1, suit], 0, 0)
    turns_column = locations.tops >> NO_CARD
    turns_stock = position.waste_size > position.talon_seen
    face_down = position.face_down_total
    stock = position.talon_size - position.waste_size
    talon = min(position.talon_size // rules.decks, 25)
    out.stage = _by_stage(min(face_down, 31), talon, can_redeal(position, rules), 0)
    if rules.passes != UNLIMITED:
        passes_left = min(rules.passes - 1 - position.redeals, 2)
        waste = _bit_length(position.waste_size**2)
        out.passes = _by_pass(passes_left, min((stock + 3) // 4, 15), waste, position.talon_seen < position.talon_size)
    playable = locations.fits | locations.homeward
    turning = 2 if turns_stock else turns_column
    lucky = count_ones(locations.unseen & playable)
    ready = count_ones(locations.waiting & playable)
    out.luck = _by_luck(turning, min(lucky, 11), min(count_ones(locations.unseen) // 2, 11), min(ready, 3))


@kernel
def find_rows(position: Position, rules: RulesRecord, slots: Any) -> None:
    """Fill the first `slots_used` of `slots.rows`."""
    locations = new_card_locations()
    rows = slots.rows
    for slot in range(slots_used(rules)):
        rows[slot] = 0
    out = _features_at(rows, 0)
    locate_cards(position, rules, locations)
    for copy in short_range(rules.decks):
        _describe_cards(locations, rules, copy, out.copies[copy])
    _describe_talon(position, rules, locations, out)
    _describe_columns(position, rules, locations, out.table)
    _describe_table(position, rules, locations, out.table)
