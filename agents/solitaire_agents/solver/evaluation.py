"""How promising a position looks. This only steers the beam search, so it cannot make a verdict wrong."""

from typing import Any

import numpy as np

from solitaire_agents.solver.steps import settled_cards
from solitaire_env.engine import (
    EVERY_CARD,
    UNLIMITED,
    Position,
    RulesRecord,
    accepted_by_tableau,
    accepted_home,
    card_of,
    children_of,
    empty_columns,
    lead_of,
    list_reachable,
    new_move_list,
    only,
    uniform_record,
    wholly_home,
)
from solitaire_env.engine.lowlevel import all_face_up, count_ones, kernel, short_range

# Points for each thing counted, in three sets: tuned on validation deals of Gilbert, likewise on
# Gargantua, and an untuned one that hurries less to the foundations.
_POINTS = {
    "face_down": (-100, -100, -100),
    "face_down_squared": (-1, -6, -3),
    "talon": (-45, -14, -10),
    "up": (50, 56, 10),
    "down": (70, 0, 10),
    "settled": (46, 25, 20),
    "gaps": (-50, 34, 40),
    "filled_bases": (-20, 98, 40),
    "turns": (30, 76, 40),
    "spots": (0, 12, 10),
    "spots_for_unplaced": (12, 11, 0),
    "unplaced_homeward": (10, 48, 0),
    "face_up_homeward": (16, 13, 10),
    "stranded": (-5, -18, -10),
    "playable_in_talon": (5, 5, 10),
    "bridges": (50, 50, 30),
    "waste": (-67, -67, -30),
    "talon_per_redeal": (-61, -61, -30),
    "redeals": (-181, -181, -200),
}
WEIGHT_SETS = np.array(list(zip(*_POINTS.values(), strict=True)), uniform_record(np.int64, *_POINTS))
FOR_UNLIMITED_PASSES, FOR_LIMITED_PASSES, UNHURRIED = range(3)


@kernel
def _evaluate_talon(position: Position, rules: RulesRecord, waiting: int, points: Any) -> int:
    if rules.passes != UNLIMITED:
        per_redeal = points.redeals + points.talon_per_redeal * position.talon_size
        return int(points.waste * position.waste_size + per_redeal * position.redeals)
    reachable = new_move_list()
    cards = 0
    wanted = accepted_by_tableau(position, rules)
    list_reachable(position, rules, reachable)
    for index in short_range(reachable.count):
        cards |= only(card_of(reachable.items[index]))
    playable = count_ones(cards & (wanted | accepted_home(position, rules)))
    bridges = count_ones(children_of(cards & wanted) & waiting)  # waiting leads that fit on a playable talon card
    return int(points.playable_in_talon * playable + points.bridges * bridges)


@kernel
def evaluate_position(position: Position, rules: RulesRecord, points: Any) -> int:
    """The position's points under one set of weights. More is better."""
    total = 0
    waiting = 0  # the leads that lie on a face-down card
    for column in short_range(rules.columns):
        lead = lead_of(position.face_up[column])
        face_down = position.face_down[column]
        waiting |= lead if face_down else 0
        total += (points.face_down + points.face_down_squared * face_down) * face_down
        total += points.filled_bases if lead & rules.fill and not face_down else 0
    wanted = accepted_by_tableau(position, rules)
    homeward = accepted_home(position, rules)
    outside = EVERY_CARD & ~wholly_home(position, rules)
    face_up = all_face_up(position.face_up)
    unplaced = (outside & ~face_up) | waiting
    total += points.talon * position.talon_size
    total += points.down * count_ones(position.down)
    total += points.up * (count_ones(position.up) + count_ones(position.up_twice))
    total += points.settled * count_ones(settled_cards(position, rules))
    total += points.gaps * count_ones(empty_columns(position, rules))
    total += points.turns * count_ones(waiting & (wanted | homeward))
    total += points.spots * count_ones(wanted & outside)
    total += points.spots_for_unplaced * count_ones(unplaced & wanted)
    total += points.unplaced_homeward * count_ones(unplaced & homeward)
    total += points.face_up_homeward * count_ones(face_up & homeward)
    total += points.stranded * count_ones(unplaced & ~(children_of(outside) | homeward | rules.fill))
    return int(total + _evaluate_talon(position, rules, waiting, points))
