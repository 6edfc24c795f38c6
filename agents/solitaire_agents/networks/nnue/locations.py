"""Where each card is, as far as the player knows, and what each kind of card offers and needs.

A kind is a rank and a colour. Which run a built card lies in is left out: docs/proofs.md shows that it cannot matter.
"""

from typing import Any, TypeAlias

import numpy as np

from solitaire_env.engine import (
    ACES,
    DECK,
    DOWN,
    EVERY_CARD,
    KINGS,
    MAX_CARDS,
    RANKS,
    RED,
    SUITS,
    UNLIMITED,
    UP,
    CardSet,
    Position,
    RulesRecord,
    accepted_home,
    can_redeal,
    children_of,
    lead_of,
    lowest_card,
    offered_by,
    only,
    uniform_record,
    whole_suit,
    without_lowest,
)
from solitaire_env.engine.lowlevel import (
    all_tops,
    count_ones,
    kernel,
    record_viewer,
    short_range,
    stack_allocator,
)

# Places, from the most settled. A waiting card leads a run that lies on face-down cards.
(
    _ON_UP,
    _ON_DOWN,
    _BUILT,
    _BASE,  # leads a column with no face-down card
    _WAITING_ON_ONE,
    _WAITING_ON_FEW,
    _WAITING_ON_MANY,
    NOW,  # in the talon, and draws that cost nothing can bring it
    _NEXT,  # just beneath such a card
    _AHEAD,  # in the stock, where passes are limited
    _LATER,  # only another pass can bring it
    _BURIED,  # deep in the waste, with no pass left
    _UNSEEN,
    PLACE_COUNT,
) = range(14)
TALON_PLACES = _UNSEEN - NOW

# A kind's supply as parents counts, in this order: uncovered cards, those in the talon, those unseen, one at home.
ONE_OPEN = 3 * 3 * 2
SUPPLIES = 3 * ONE_OPEN
# Its demand as children: a waiting card, those in the talon, those unseen, a base.
DEMANDS = 2 * 3 * 3 * 2

# Facts about cards lie in lanes, in the order of the cards, so that a loop over them becomes a few vector
# instructions. A margin on each side gives the Aces and the Kings neighbours.
LANES = 64
MARGIN = SUITS
LANE_RANKS = (np.arange(LANES) // SUITS).astype(np.uint8)
_PADDED = LANES + 2 * MARGIN
_CARD_LOCATIONS = np.dtype(
    [
        *uniform_record(np.int64, "tops", "waiting", "bases", "soon", "later", "seen", "seen_twice", "unseen").descr,
        *uniform_record(np.int64, "fits", "homeward", "gaps").descr,
        ("places", np.uint8, (2, _PADDED)),  # of the more settled copy, then of the other
        ("mirrored_places", np.uint8, _PADDED),  # of the card of the same rank and colour
        ("heights", np.uint8, (2, LANES)),  # of the card's higher Ace pile, then of its lower one or its King pile
        ("own_supply", np.uint8, _PADDED),
        ("other_supply", np.uint8, _PADDED),  # of the kind of the same rank and the other colour
        ("other_demand", np.uint8, _PADDED),
        ("talon_places", np.uint8, MAX_CARDS),
    ],
    align=True,
)
CardLocations: TypeAlias = Any
new_card_locations = stack_allocator(_CARD_LOCATIONS)

_rank_at = record_viewer(np.dtype([("suits", np.uint32)]))  # the four lanes of a rank
_LANE_BITS = 8
# A byte times one of these fills the lanes of one colour.
_RED_LANES = sum(1 << (_LANE_BITS * suit) for suit in range(SUITS) if (RED >> suit) & 1)
_BLACK_LANES = 0x01010101 - _RED_LANES
_RED_ACES = ACES & RED
_BLACK_ACES = ACES & ~RED
_SAME_COLOUR = 0b11  # flipping these bits of a card gives the other suit of its colour


@kernel
def _note(locations: CardLocations, card: int, place: int) -> None:
    """Record one copy of a card, and keep the more settled copy first."""
    lane = np.uint64(card + MARGIN)
    new = np.uint8(place)
    first = locations.places[0, lane]
    locations.places[0, lane] = min(first, new)
    locations.mirrored_places[lane ^ np.uint64(_SAME_COLOUR)] = min(first, new)
    locations.places[1, lane] = min(locations.places[1, lane], max(first, new))


@kernel
def _note_seen(locations: CardLocations, cards: CardSet) -> None:
    locations.seen_twice |= locations.seen & cards
    locations.seen |= cards


@kernel
def _locate_home(position: Position, locations: CardLocations) -> None:
    """Set the piles' heights, and place every card on a foundation or else among the unseen."""
    locations.seen = position.up | position.down
    locations.seen_twice = position.up_twice
    first = 0  # each suit's height, a lane to a suit
    second = 0
    for suit in range(SUITS):
        first |= count_ones(position.up & whole_suit(suit)) << (_LANE_BITS * suit)
        second |= count_ones((position.up_twice | position.down) & whole_suit(suit)) << (_LANE_BITS * suit)
    for lane in range(0, LANES, SUITS):
        _rank_at(locations.heights[0], lane).suits = first
        _rank_at(locations.heights[1], lane).suits = second
    king_piles = np.uint8(position.down != 0)
    second_piles = np.uint8(position.up_twice != 0)
    for lane in range(LANES):
        rank = LANE_RANKS[lane]
        height = locations.heights[0, lane]
        other = locations.heights[1, lane]
        is_down = np.uint8(rank + other * king_piles) >= RANKS
        unless_up = _ON_DOWN if is_down else _UNSEEN
        locations.places[0, lane + MARGIN] = _ON_UP if rank < height else unless_up
        locations.places[1, lane + MARGIN] = _ON_UP if rank < np.uint8(other * second_piles) else _UNSEEN
    _rank_at(locations.places[0], 0).suits = _ON_UP  # the margin below the Aces
    _rank_at(locations.places[1], 0).suits = _ON_UP
    for lane in range(MARGIN, MARGIN + LANES, SUITS):
        _rank_at(locations.mirrored_places, lane).suits = _reversed_lanes(_rank_at(locations.places[0], lane).suits)


@kernel
def _reversed_lanes(word: int) -> int:
    return (word >> 24) | ((word >> 8) & 0xFF00) | ((word << 8) & 0xFF0000) | ((word << 24) & 0xFF000000)


@kernel
def _place_of_lead(face_down: int) -> int:
    """_BASE, or one of the three places after it. A sum is faster here than branches."""
    return _BASE + (face_down > 0) + (face_down > 1) + (face_down > 3)


@kernel
def _locate_columns(position: Position, rules: RulesRecord, locations: CardLocations) -> None:
    waiting = 0
    bases = 0
    gaps = 0
    for column in short_range(rules.columns):
        run = position.face_up[column] & EVERY_CARD
        depth = position.face_down[column]
        lead = lead_of(run)
        gaps += position.face_up[column] == 0
        waiting |= lead if depth else 0
        bases |= 0 if depth else lead
        _note_seen(locations, run)
        if run:
            _note(locations, lowest_card(lead), _place_of_lead(depth))
        run ^= lead
        while run:
            _note(locations, lowest_card(run), _BUILT)
            run = without_lowest(run)
    locations.tops = all_tops(position.face_up)
    locations.waiting = waiting
    locations.bases = bases
    locations.gaps = gaps


@kernel
def _place_free_talon(position: Position, rules: RulesRecord, places: Any) -> None:
    """With unlimited passes, draws reach cards from where the waste ends, and again from the start."""
    step = rules.draw
    last = position.talon_size - 1
    # Both count down, and are 0 at a card that a draw ends on.
    phase = step - 1
    phase_from_waste = (position.waste_size + step - 1) % step
    for slot in short_range(position.talon_size):
        in_this_pass = (phase_from_waste == 0) & (slot + 1 >= position.waste_size)
        reached = (phase == 0) | in_this_pass | (slot == last)
        places[slot] = NOW if reached else _LATER
        if slot:
            places[slot - 1] = min(places[slot - 1], _NEXT if reached else _LATER)
        phase = (phase if phase else step) - 1
        phase_from_waste = (phase_from_waste if phase_from_waste else step) - 1


@kernel
def _place_limited_talon(position: Position, rules: RulesRecord, places: Any) -> None:
    deep = _LATER if can_redeal(position, rules) else _BURIED
    for slot in short_range(position.talon_seen):
        depth = position.waste_size - 1 - slot
        if depth < 0:
            place = _AHEAD
        elif depth == 0:
            place = NOW
        elif depth <= 2:
            place = _NEXT
        else:
            place = deep
        places[slot] = place


@kernel
def _locate_talon(position: Position, rules: RulesRecord, locations: CardLocations) -> None:
    if rules.passes == UNLIMITED:
        _place_free_talon(position, rules, locations.talon_places)
    else:
        _place_limited_talon(position, rules, locations.talon_places)
    soon = 0
    later = 0
    for slot in short_range(position.talon_seen):
        card = position.talon[slot]
        place = locations.talon_places[slot]
        _note(locations, card, place)
        _note_seen(locations, only(card))
        soon |= np.int64((place == NOW) | (place == _AHEAD)) << card
        later |= only(card)
    locations.soon = soon
    locations.later = later


@kernel
def _locate_reserve(position: Position, locations: CardLocations) -> None:
    """Its Kings take two of the talon's places. Batsford has one pass, in which no talon card has either."""
    for slot in short_range(position.reserve_size):
        card = position.reserve[slot]
        is_top = slot + 1 == position.reserve_size
        _note(locations, card, _AHEAD if is_top else _LATER)
        _note_seen(locations, only(card))
        locations.soon |= only(card) if is_top else 0
        locations.later |= only(card)


@kernel
def _sum_up_kind(
    locations: CardLocations, kind: CardSet, returnable: CardSet, unseen_twice: CardSet
) -> tuple[int, int]:
    """A kind's supply and its demand. Each packs four small counts into one number, as its digits."""
    unseen = min(count_ones(kind & locations.unseen) + count_ones(kind & unseen_twice), 2)
    in_talon = ((kind & locations.soon) != 0) + ((kind & locations.later) != 0)
    coming = 3 * in_talon + unseen
    uncovered = min(count_ones(kind & locations.tops), 2)
    is_returnable = (kind & returnable) != 0
    is_waiting = (kind & locations.waiting) != 0
    is_base = (kind & locations.bases) != 0
    supply = uncovered * ONE_OPEN + 2 * coming + is_returnable
    demand = is_waiting * (DEMANDS // 2) + 2 * coming + is_base
    return supply, demand


@kernel
def _sum_up_kinds(position: Position, rules: RulesRecord, locations: CardLocations) -> None:
    """Fill in the supply and the demand of every kind."""
    returnable = offered_by(position, UP, to_column=True) | offered_by(position, DOWN, to_column=True)
    wholly_seen = locations.seen_twice if rules.decks == 2 else locations.seen
    locations.unseen = ~wholly_seen & EVERY_CARD
    unseen_twice = (~locations.seen & EVERY_CARD) if rules.decks == 2 else 0
    for lane in range(0, LANES, SUITS):
        red_supply, red_demand = _sum_up_kind(locations, _RED_ACES << lane, returnable, unseen_twice)
        black_supply, black_demand = _sum_up_kind(locations, _BLACK_ACES << lane, returnable, unseen_twice)
        _rank_at(locations.own_supply, lane + MARGIN).suits = red_supply * _RED_LANES + black_supply * _BLACK_LANES
        _rank_at(locations.other_supply, lane + MARGIN).suits = red_supply * _BLACK_LANES + black_supply * _RED_LANES
        _rank_at(locations.other_demand, lane + MARGIN).suits = red_demand * _BLACK_LANES + black_demand * _RED_LANES
    gaps = min(locations.gaps, 2) * ONE_OPEN if rules.fill & KINGS else 0  # they are a King's parents
    _rank_at(locations.other_supply, DECK + MARGIN).suits = gaps * (_RED_LANES + _BLACK_LANES)
    _rank_at(locations.other_demand, 0).suits = 0


@kernel
def locate_cards(position: Position, rules: RulesRecord, locations: CardLocations) -> None:
    """Fill `locations` from a position whose unseen cards are blanked."""
    _locate_home(position, locations)
    _locate_columns(position, rules, locations)
    _locate_talon(position, rules, locations)
    _locate_reserve(position, locations)
    _sum_up_kinds(position, rules, locations)
    locations.fits = children_of(locations.tops & EVERY_CARD) | (rules.fill if locations.gaps else 0)
    locations.homeward = accepted_home(position, rules)
