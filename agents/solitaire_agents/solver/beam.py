"""Beam search for a win, and the evaluation that ranks its positions."""

from typing import Any

import numpy as np

from solitaire_agents.solver.nodes import (
    KEY,
    NODE,
    is_as_good_as_won,
    key_child,
    key_node,
    list_choices,
    make_child,
    new_key,
    new_node,
    remember,
    slot_of,
    slots_for,
)
from solitaire_agents.solver.steps import Step, settled_cards
from solitaire_env.engine import (
    EVERY_CARD,
    UNLIMITED,
    Integers,
    Position,
    Records,
    RulesRecord,
    accepted_by_tableau,
    accepted_home,
    card_of,
    children_of,
    empty_columns,
    lead_of,
    list_reachable,
    mix_in,
    new_move_list,
    only,
    uniform_record,
    wholly_home,
)
from solitaire_env.engine.lowlevel import all_face_up, count_ones, entry, kernel, short_range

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


_CANDIDATE = uniform_record(np.int64, "parent", "step", "cost", "family")
_CANDIDATES_PER_PLACE = 48
_DEPTH_PER_CARD = 3
_BYTES_PER_PLACE = 32_000  # with two decks; it covers the nodes, both tables and the history
_NOISE = 32
_WINNING_COST = -(2**40)

# Positions that have turned the same cards are a family. Each doubling of a family in the beam costs this
# much, or the beam would fill up with variations on one line that is already lost.
_CROWDING_COST = 350
_FAMILIES = 2**14


@kernel
def _family(position: Position, rules: RulesRecord) -> int:
    """A hash of how many cards are face down in each column."""
    counts = 0
    for column in short_range(rules.columns):
        counts = (counts << 5) | position.face_down[column]
    return int(np.int64(mix_in(np.uint64(0), counts)) & (_FAMILIES - 1))


@entry
def _list_candidates(
    setups: Records, weight_sets: Records, seed: int, beam: Records, kept: Records, listed: Records, out: Records
) -> int:
    """Describe the children that are in neither table, `kept` from earlier depths and `listed` from this one."""
    setup = setups[0]
    steps = new_move_list()
    key = new_key()
    child = new_node()
    count = 0
    for parent in range(len(beam)):
        list_choices(beam[parent].position, setup, steps)
        for index in short_range(min(steps.count, len(out) - count)):
            key_child(beam[parent], setup, steps.items[index], key)
            if slot_of(kept, key).second or not remember(listed, key):
                continue
            make_child(beam[parent], setup, steps.items[index], child)
            candidate = out[count]
            candidate.parent = parent
            candidate.step = steps.items[index]
            candidate.family = _family(child.position, setup.rules)
            noise = np.int64(mix_in(key.first, seed)) & (_NOISE - 1)
            if is_as_good_as_won(child.position):
                candidate.cost = _WINNING_COST
            else:
                candidate.cost = noise - evaluate_position(child.position, setup.rules, weight_sets[0])
            count += 1
    return count


@entry
def _charge_for_crowding(candidates: Records, best_first: Integers, members: Integers) -> None:
    """Raise each candidate's cost by how many better ones share its family."""
    for index in best_first:
        members[candidates[index].family] += 1
        candidates[index].cost += int(_CROWDING_COST * np.log2(members[candidates[index].family]))
    for index in best_first:
        members[candidates[index].family] = 0


@entry
def _make_beam(setups: Records, beam: Records, chosen: Records, kept: Records, out: Records) -> None:
    """Fill `out` with the chosen children, and remember their keys."""
    key = new_key()
    for index in range(len(chosen)):
        make_child(beam[chosen[index].parent], setups[0], chosen[index].step, out[index])
        key_node(out[index], key)
        remember(kept, key)


def widest_beam(memory: int) -> int:
    """The most positions that a beam can keep at each depth, within this many bytes."""
    return memory // _BYTES_PER_PLACE


class BeamSearch:
    """A beam search from a root. Call `deepen` until it is `over`: then `line` is the winning steps, or None."""

    def __init__(self, setups: Records, root: Records, width: int, weight_set: int, seed: int) -> None:
        self._setups = setups
        self._beam = root
        self._width = width
        self._seed = seed
        self._weight_sets = WEIGHT_SETS[weight_set : weight_set + 1]
        self._most_depth = _DEPTH_PER_CARD * int(setups[0]["rules"]["cards"])
        self._candidates = np.empty(width * _CANDIDATES_PER_PLACE, _CANDIDATE)
        self._kept = np.zeros(slots_for(width * self._most_depth), KEY)
        self._members = np.zeros(_FAMILIES, np.int64)
        self._history: list[Any] = []
        self.line: list[Step] | None = None
        self.over = False

    def deepen(self) -> int:
        """Go one step deeper, and return the number of positions made."""
        listed = np.zeros(slots_for(len(self._candidates)), KEY)
        arguments = (self._setups, self._weight_sets, self._seed, self._beam, self._kept, listed, self._candidates)
        candidates = self._candidates[: _list_candidates(*arguments)]
        _charge_for_crowding(candidates, candidates["cost"].argsort(kind="stable"), self._members)
        chosen = candidates.take(candidates["cost"].argsort(kind="stable")[: self._width])
        self._history.append(chosen)
        if len(chosen) and chosen["cost"][0] == _WINNING_COST:
            self.line = self._line_to_best()
        self.over = self.line is not None or not len(chosen) or len(self._history) == self._most_depth
        parents = self._beam
        self._beam = np.empty(len(chosen), NODE)
        _make_beam(self._setups, parents, chosen, self._kept, self._beam)
        return len(candidates)

    def _line_to_best(self) -> list[Step]:
        line = []
        index = 0
        for chosen in reversed(self._history):
            line.append(int(chosen[index]["step"]))
            index = chosen[index]["parent"]
        return line[::-1]
