"""Show, without searching, that some column can never be dug out."""

from solitaire_env.engine import ACES, KINGS, SUITS, Records, children_of, lead_of, new_position, only
from solitaire_env.engine.lowlevel import all_face_up, copy_record, entry, short_range


@entry
def is_deadlocked(setups: Records, positions: Records) -> bool:
    """Play a game that is easier in every way, in which no move can do harm, and see if a card stays face down.

    Every card of the talon and the reserve is at hand, a gap and any reserve are always free, and a card that has
    once been in a column or on a foundation serves there for ever, for any number of cards.
    """
    rules = setups[0].rules
    position = new_position()
    copy_record(positions[0], position)
    up = position.up
    down = position.down
    placed = all_face_up(position.face_up)
    at_hand = up | down | placed
    for slot in short_range(position.talon_size):
        at_hand |= only(position.talon[slot])
    for slot in short_range(position.reserve_size):
        at_hand |= only(position.reserve[slot])
    reservable = KINGS if rules.reserve else 0
    while True:
        before = (up, down, placed, position.face_down_total)
        up |= at_hand & ((up << SUITS) | ACES)
        down |= (at_hand & ((down >> SUITS) | KINGS)) if rules.two_way else 0
        placeable = children_of(placed) | rules.fill
        placed |= at_hand & placeable
        movable = up | down | placeable | reservable
        for column in short_range(rules.columns):
            if position.face_down[column] and lead_of(position.face_up[column]) & movable:
                position.face_down[column] -= 1
                position.face_down_total -= 1
                position.face_up[column] = only(position.hidden[column, position.face_down[column]])
                placed |= position.face_up[column]
        at_hand |= placed
        if before == (up, down, placed, position.face_down_total):
            return bool(position.face_down_total)
