"""The numbers that describe the table and each move to the heuristic and the network.

Saved networks depend on every one of them: a change needs a new `FEATURES_VERSION`, and the old code kept.
"""

from typing import Any

import numpy as np

from solitaire_agents.networks.move_scorer.summary import (
    LOCATION_COUNTS,
    MOBILITY,
    Summary,
    count_mobility,
    depth_of,
    tally_of,
)
from solitaire_env.engine import (
    DOWN,
    DRAW,
    MAX_COLUMNS,
    NO_COLUMN,
    RANKS,
    RESERVE,
    SUITS,
    UP,
    WASTE,
    PackedMove,
    Position,
    RulesRecord,
    accepted_down,
    accepted_home,
    accepted_up,
    can_redeal,
    card_of,
    children_of,
    is_column,
    lead_of,
    new_position,
    only,
    play,
    rank_of,
    source_of,
    suit_of,
    target_of,
    top_of,
    turning_column,
    uniform_record,
    whole_suit,
    wholly_home,
)
from solitaire_env.engine.lowlevel import (
    copy_record,
    count_ones,
    floats_of,
    kernel,
    record_viewer,
    spread_bytes,
    stack_allocator,
)

FEATURES_VERSION = 1
_FLOAT_BYTES = 4

TABLE_FEATURES = np.dtype(
    [
        ("mobility", MOBILITY),
        *uniform_record(np.float32, "face_down", "stock", "waste", "last_pass", "up", "down").descr,
        *uniform_record(np.float32, "lowest_pile", "highest_pile", "filled_bases", "covered_columns").descr,
        ("depths", np.float32, MAX_COLUMNS),
    ]
)

_KIND = ("draws", "redeals", "from_waste", "to_up", "to_down", "to_gap", "to_card", "turns", "empties", "splits")
_COLUMNS = ("source_depth", "carried", "carries_homeward", "target_depth", "target_length", "covers_homeward")
_TALON = ("talon_place", "talon_end", "this_pass_only", "talon_remainder")
_CARD = ("rank", "fills", "goes_up", "goes_down", "unneeded", "from_up", "from_down", "ahead")
_DEPTHS = ("child_depth", "rival_depth", "above_depth", "below_depth")
# Cards that stand in some relation to the moving one. `alike` has its rank and colour, and includes it.
_RELATIVES = ("alike", "children", "grandchildren", "parents", "above", "below", "two_on")

MOVE_FEATURES = np.dtype(
    [
        *uniform_record(np.float32, *_KIND, *_COLUMNS, *_TALON, *_CARD, *_DEPTHS).descr,
        *((name, LOCATION_COUNTS) for name in _RELATIVES),
        ("gain", MOBILITY),  # after the move, less before it
    ]
)
TABLE_WIDTH = TABLE_FEATURES.itemsize // _FLOAT_BYTES
MOVE_WIDTH = MOVE_FEATURES.itemsize // _FLOAT_BYTES
new_table_features = stack_allocator(TABLE_FEATURES)
new_move_features = stack_allocator(MOVE_FEATURES)
table_features_at = record_viewer(TABLE_FEATURES)
move_features_at = record_viewer(MOVE_FEATURES)

_PER_RANK = np.float32(1 / RANKS)
_PER_DEPTH = np.float32(1 / 4)
# Flipping these bits of a card gives the other suit of its colour, or a suit of the other colour.
_SAME_COLOUR = 0b11
_OTHER_COLOUR = 0b01
_SEVEN = 6  # the middle rank, counted from 0
_FARTHEST = 8  # ranks from a foundation; all greater distances count alike


@kernel
def _height(piles: int, card: int) -> int:
    return count_ones(piles & whole_suit(suit_of(card)))


@kernel
def describe_table(summary: Summary, rules: RulesRecord, out: Any) -> None:
    """Fill `out`, a TABLE_FEATURES record."""
    position = summary.position
    copy_record(summary.mobility, out.mobility)
    filled = 0
    covered = 0
    for column in range(MAX_COLUMNS):
        face_down = position.face_down[column]
        out.depths[column] = face_down * _PER_DEPTH
        covered += face_down > 0
        filled += face_down == 0 and (lead_of(position.face_up[column]) & rules.fill) != 0
    lowest = RANKS
    highest = 0
    for suit in range(SUITS):
        lowest = min(lowest, _height(position.up_twice if rules.decks == 2 else position.up, suit))
        highest = max(highest, _height(position.up, suit))
    out.face_down = 2 * position.face_down_total / rules.dealt_face_down
    out.stock = 2 * (position.talon_size - position.waste_size) / max(rules.dealt_stock, 1)
    out.waste = 2 * position.waste_size / max(rules.dealt_stock, 1)
    out.last_pass = not can_redeal(position, rules)
    out.up = 2 * (count_ones(position.up) + count_ones(position.up_twice)) / rules.cards
    out.down = 4 * count_ones(position.down) / rules.cards
    out.lowest_pile = lowest * _PER_DEPTH
    out.highest_pile = highest * _PER_DEPTH
    out.filled_bases = filled * _PER_DEPTH
    out.covered_columns = covered * _PER_DEPTH


@kernel
def _pair_tally(summary: Summary, card: int) -> int:
    """Where the cards of this one's rank and colour are."""
    return tally_of(summary, card) + tally_of(summary, card ^ _SAME_COLOUR)


@kernel
def _pair_depth(summary: Summary, card: int) -> np.float32:
    return max(depth_of(summary, card), depth_of(summary, card ^ _SAME_COLOUR)) * _PER_DEPTH


@kernel
def _describe_card(summary: Summary, rules: RulesRecord, card: int, downward: bool, out: Any) -> None:
    """Fill the features of `out` that concern the moving card and its relatives."""
    position = summary.position
    rank = rank_of(card)
    opposite = card ^ _OTHER_COLOUR
    out.rank = (rank - _SEVEN) * 2 * _PER_RANK
    out.fills = (only(card) & rules.fill) != 0
    out.goes_up = (only(card) & accepted_up(position, rules)) != 0
    out.goes_down = (only(card) & accepted_down(position, rules)) != 0
    out.unneeded = (children_of(only(card)) & ~wholly_home(position, rules)) == 0
    out.from_up = min(rank - _height(position.up, card), _FARTHEST) * _PER_DEPTH
    out.from_down = min(RANKS - 1 - rank - _height(position.down, card), _FARTHEST) * _PER_DEPTH * rules.two_way
    piles = position.up_twice if rules.decks == 2 else position.up
    lowest_opposite = min(_height(piles, opposite), _height(piles, opposite ^ _SAME_COLOUR))
    out.ahead = min(rank - lowest_opposite, _FARTHEST) * _PER_DEPTH
    out.child_depth = _pair_depth(summary, opposite - SUITS)
    out.rival_depth = _pair_depth(summary, card)
    out.above_depth = depth_of(summary, card + SUITS) * _PER_DEPTH
    out.below_depth = depth_of(summary, card - SUITS) * _PER_DEPTH
    spread_bytes(_pair_tally(summary, card), out.alike)
    spread_bytes(_pair_tally(summary, opposite - SUITS), out.children)
    spread_bytes(_pair_tally(summary, card - 2 * SUITS), out.grandchildren)
    spread_bytes(_pair_tally(summary, opposite + SUITS), out.parents)
    spread_bytes(tally_of(summary, card + SUITS), out.above)
    spread_bytes(tally_of(summary, card - SUITS), out.below)
    spread_bytes(tally_of(summary, card - 2 * SUITS if downward else card + 2 * SUITS), out.two_on)


@kernel
def _describe_places(position: Position, rules: RulesRecord, move: PackedMove, out: Any) -> None:
    """Fill the features of `out` that concern the move's source and target."""
    card = only(card_of(move))
    source = source_of(move)
    target = target_of(move)
    homeward = accepted_home(position, rules)
    out.from_waste = source == WASTE
    out.to_up = target == UP
    out.to_down = target == DOWN
    out.to_gap = target == RESERVE  # which serves a King as a gap does
    if is_column(source):
        run = position.face_up[source]
        turning = turning_column(position, rules, source)
        face_down = 0 if turning == NO_COLUMN else position.face_down[turning]
        whole = card == lead_of(run)
        out.turns = whole and face_down > 0
        out.empties = whole and face_down == 0
        out.splits = not whole
        out.source_depth = face_down * _PER_DEPTH
        carried = run & (card - 1)
        out.carried = count_ones(carried) * _PER_DEPTH
        out.carries_homeward = (carried & homeward) != 0
    if is_column(target):
        run = position.face_up[target]
        out.to_gap = run == 0
        out.to_card = run != 0
        out.target_depth = position.face_down[target] * _PER_DEPTH
        out.target_length = count_ones(run) * _PER_DEPTH
        out.covers_homeward = (top_of(run) & homeward) != 0


@kernel
def _describe_talon_play(after: Position, rules: RulesRecord, out: Any) -> None:
    """Which card leaves the talon decides which ones the next pass will bring."""
    slot = after.waste_size
    out.talon_place = slot / max(after.talon_size, 1)
    out.talon_end = slot == after.talon_size
    out.this_pass_only = (slot + 1) % rules.draw != 0 and slot != after.talon_size
    out.talon_remainder = ((after.talon_size - slot) % rules.draw) / rules.draw


@kernel
def describe_move(summary: Summary, rules: RulesRecord, move: PackedMove, out: Any) -> None:
    """A draw is described by the card that it buries."""
    position = summary.position
    after = new_position()
    floats_of(out)[:] = 0
    copy_record(position, after)
    play(after, rules, move)
    if move != DRAW:
        _describe_places(position, rules, move, out)
        _describe_card(summary, rules, card_of(move), target_of(move) == DOWN, out)
        if source_of(move) == WASTE:
            _describe_talon_play(after, rules, out)
    else:
        out.draws = 1
        out.redeals = after.waste_size == 0
        if position.waste_size:
            _describe_card(summary, rules, position.talon[position.waste_size - 1], downward=False, out=out)
    count_mobility(after, rules, summary.unseen, out.gain)
    gain = floats_of(out.gain)
    before = floats_of(summary.mobility)
    for index in range(len(gain)):
        gain[index] -= before[index]
