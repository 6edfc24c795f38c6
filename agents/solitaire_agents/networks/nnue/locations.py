"""Where each card is, as far as the player knows, and what each kind of card offers and needs.

A kind is a rank and a colour. Which run a built card lies in is left out: docs/solver.md shows that it cannot matter.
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
LANES, MARGIN = 64, SUITS
LANE_RANKS = (np.arange(LANES) // SUITS).astype(np.uint8)
_PADDED = LANES + 2 * MARGIN
_WHEREABOUTS = np.dtype(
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
Whereabouts: TypeAlias = Any
new_whereabouts = stack_allocator(_WHEREABOUTS)

_rank_at = record_viewer(np.dtype([("suits", np.uint32)]))  # the four lanes of a rank
_RED_LANES = sum((RED >> suit & 1) << 8 * suit for suit in range(SUITS))
_BLACK_LANES = 0x01010101 - _RED_LANES
_RED_ACES, _BLACK_ACES = ACES & RED, ACES & ~RED
_SAME_COLOUR = 0b11  # flipping these bits of a card gives the other suit of its colour


@kernel
def _note(found: Whereabouts, card: int, place: int) -> None:
    """Record one copy of a card, and keep the more settled copy first."""
    lane, new = np.uint64(card + MARGIN), np.uint8(place)
    first = found.places[0, lane]
    found.places[0, lane] = found.mirrored_places[lane ^ np.uint64(_SAME_COLOUR)] = min(first, new)
    found.places[1, lane] = min(found.places[1, lane], max(first, new))


@kernel
def _note_seen(found: Whereabouts, cards: CardSet) -> None:
    found.seen_twice |= found.seen & cards
    found.seen |= cards


@kernel
def _locate_home(position: Position, found: Whereabouts) -> None:
    """Set the piles' heights, and place every card on a foundation or else among the unseen."""
    found.seen, found.seen_twice = position.up | position.down, position.up_twice
    first = second = 0
    for suit in range(SUITS):
        first |= count_ones(position.up & whole_suit(suit)) << 8 * suit
        second |= count_ones((position.up_twice | position.down) & whole_suit(suit)) << 8 * suit
    for lane in range(0, LANES, SUITS):
        _rank_at(found.heights[0], lane).suits, _rank_at(found.heights[1], lane).suits = first, second
    king_piles, second_piles = np.uint8(position.down != 0), np.uint8(position.up_twice != 0)
    for lane in range(LANES):
        rank, height, other = LANE_RANKS[lane], found.heights[0, lane], found.heights[1, lane]
        is_down = np.uint8(rank + other * king_piles) >= RANKS
        found.places[0, lane + MARGIN] = _ON_UP if rank < height else _ON_DOWN if is_down else _UNSEEN
        found.places[1, lane + MARGIN] = _ON_UP if rank < np.uint8(other * second_piles) else _UNSEEN
    _rank_at(found.places[0], 0).suits = _rank_at(found.places[1], 0).suits = _ON_UP
    for lane in range(MARGIN, MARGIN + LANES, SUITS):
        _rank_at(found.mirrored_places, lane).suits = _reversed_lanes(_rank_at(found.places[0], lane).suits)


@kernel
def _reversed_lanes(word: int) -> int:
    return word >> 24 | word >> 8 & 0xFF00 | word << 8 & 0xFF0000 | word << 24 & 0xFF000000


@kernel
def _locate_columns(position: Position, rules: RulesRecord, found: Whereabouts) -> None:
    waiting = bases = gaps = 0
    for column in short_range(rules.columns):
        run, depth = position.face_up[column] & EVERY_CARD, position.face_down[column]
        lead = lead_of(run)
        gaps += position.face_up[column] == 0
        waiting |= lead if depth else 0
        bases |= 0 if depth else lead
        _note_seen(found, run)
        if run:
            _note(found, lowest_card(lead), _BASE + (depth > 0) + (depth > 1) + (depth > 3))
        run ^= lead
        while run:
            _note(found, lowest_card(run), _BUILT)
            run = without_lowest(run)
    found.tops, found.waiting, found.bases, found.gaps = all_tops(position.face_up), waiting, bases, gaps


@kernel
def _place_free_talon(position: Position, rules: RulesRecord, places: Any) -> None:
    """With unlimited passes, draws reach cards from where the waste ends, and again from the start."""
    step, last = rules.draw, position.talon_size - 1
    phase, phase_from_waste = step - 1, (position.waste_size + step - 1) % step
    for slot in short_range(position.talon_size):
        reached = (phase == 0) | ((phase_from_waste == 0) & (slot + 1 >= position.waste_size)) | (slot == last)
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
        places[slot] = _AHEAD if depth < 0 else NOW if depth == 0 else _NEXT if depth <= 2 else deep


@kernel
def _locate_talon(position: Position, rules: RulesRecord, found: Whereabouts) -> None:
    if rules.passes == UNLIMITED:
        _place_free_talon(position, rules, found.talon_places)
    else:
        _place_limited_talon(position, rules, found.talon_places)
    soon = later = 0
    for slot in short_range(position.talon_seen):
        card, place = position.talon[slot], found.talon_places[slot]
        _note(found, card, place)
        _note_seen(found, only(card))
        soon |= np.int64((place == NOW) | (place == _AHEAD)) << card
        later |= only(card)
    found.soon, found.later = soon, later


@kernel
def _sum_up_kind(found: Whereabouts, kind: CardSet, returnable: CardSet, unseen_twice: CardSet) -> tuple[int, int]:
    """A kind's supply and its demand."""
    unseen = min(count_ones(kind & found.unseen) + count_ones(kind & unseen_twice), 2)
    coming = 3 * ((kind & found.soon != 0) + (kind & found.later != 0)) + unseen
    supply = min(count_ones(kind & found.tops), 2) * ONE_OPEN + 2 * coming + (kind & returnable != 0)
    return supply, (kind & found.waiting != 0) * (DEMANDS // 2) + 2 * coming + (kind & found.bases != 0)


@kernel
def _sum_up_kinds(position: Position, rules: RulesRecord, found: Whereabouts) -> None:
    """Fill in the supply and the demand of every kind."""
    returnable = offered_by(position, UP, True) | offered_by(position, DOWN, True)
    found.unseen = ~(found.seen_twice if rules.decks == 2 else found.seen) & EVERY_CARD
    unseen_twice = ~found.seen & EVERY_CARD if rules.decks == 2 else 0
    for lane in range(0, LANES, SUITS):
        red_supply, red_demand = _sum_up_kind(found, _RED_ACES << lane, returnable, unseen_twice)
        black_supply, black_demand = _sum_up_kind(found, _BLACK_ACES << lane, returnable, unseen_twice)
        _rank_at(found.own_supply, lane + MARGIN).suits = red_supply * _RED_LANES + black_supply * _BLACK_LANES
        _rank_at(found.other_supply, lane + MARGIN).suits = red_supply * _BLACK_LANES + black_supply * _RED_LANES
        _rank_at(found.other_demand, lane + MARGIN).suits = red_demand * _BLACK_LANES + black_demand * _RED_LANES
    gaps = min(found.gaps, 2) * ONE_OPEN if rules.fill & KINGS else 0  # they are a King's parents
    _rank_at(found.other_supply, DECK + MARGIN).suits = gaps * (_RED_LANES + _BLACK_LANES)
    _rank_at(found.other_demand, 0).suits = 0


@kernel
def locate_cards(position: Position, rules: RulesRecord, found: Whereabouts) -> None:
    """Fill `found` from a position whose unseen cards are blanked."""
    _locate_home(position, found)
    _locate_columns(position, rules, found)
    _locate_talon(position, rules, found)
    _sum_up_kinds(position, rules, found)
    found.fits = children_of(found.tops & EVERY_CARD) | (rules.fill if found.gaps else 0)
    found.homeward = accepted_home(position, rules)
