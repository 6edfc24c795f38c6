"""Beam search: go on from only the most promising positions at each depth. It finds wins and proves nothing."""

from typing import Any

import numpy as np

from solitaire_agents.solver.evaluation import WEIGHT_SETS, evaluate_position
from solitaire_agents.solver.nodes import (
    NODE,
    is_as_good_as_won,
    key_child,
    key_node,
    list_choices,
    make_child,
    new_node,
)
from solitaire_agents.solver.steps import Step
from solitaire_agents.solver.table import KEY, new_key, remember, slot_of, slots_for
from solitaire_env.engine import Integers, Position, Records, RulesRecord, mix_in, new_move_list, uniform_record
from solitaire_env.engine.lowlevel import entry, kernel, short_range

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
