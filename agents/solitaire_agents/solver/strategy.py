"""Share a budget between ever wider beam searches, the exhaustive search and the easier games."""

import functools
import itertools
import time
from collections.abc import Callable, Generator, Iterator

import numpy as np

from solitaire_agents.solver.beam import FOR_LIMITED_PASSES, FOR_UNLIMITED_PASSES, UNHURRIED, BeamSearch, widest_beam
from solitaire_agents.solver.exhaustive import EXHAUSTED, FOUND, OUT_OF_MEMORY, PAUSED, ExhaustiveSearch
from solitaire_agents.solver.nodes import NODE, make_root
from solitaire_agents.solver.relaxations import PrunedSearch, tighten
from solitaire_agents.solver.steps import UNKNOWN, UNWINNABLE, WINNABLE, Finding
from solitaire_env.engine import ACES, KINGS, SUITS, UNLIMITED, Records, children_of, lead_of, new_position, only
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


_SLICE_NODES = 50_000  # between looks at the clock and at Ctrl-C
_WIDTHS = (12, 32, 128, 512, 2048)
# Exhaustive nodes for each beam node. Once the widest beams have failed, a win is unlikely.
_EARLY_RATIO, _LATE_RATIO = 1, 16
_HEAD_START = 50_000  # nodes, in which the beams win most deals
# Past its first 2,500,000 nodes, the real game's search is less likely to end soon than an easier game's. So for a
# while each of its nodes counts as several. After that the turns are equal again, or it would be starved.
_HELD_BACK = range(2_500_001, 6_000_000)
_HELD_BACK_WEIGHT = 8


def search(
    setups: Records, positions: Records, nodes: float, seconds: float, memory: int, relaxations: bool = True
) -> Finding:
    """Search until there is a verdict, or a limit is reached.

    The order of the work depends on node counts alone, so a node budget gives the same result anywhere.
    """
    deadline = time.perf_counter() + seconds
    spent = 0
    if relaxations and setups[0]["rules"]["pruning"]["deadlock_check"] and is_deadlocked(setups, positions):
        return Finding(UNWINNABLE, [], 0)
    for finding in _in_turns(_methods(setups, positions, memory, relaxations)):
        spent += finding.nodes
        if finding.verdict != UNKNOWN or spent >= nodes or time.perf_counter() >= deadline:
            return finding._replace(nodes=spent)
    raise AssertionError("the work has no end")


def compile_methods(setups: Records, positions: Records, memory: int) -> None:
    """Run each method on a position that is easy to win."""
    for method in _methods(setups, positions, memory, relaxations=True):
        next((finding for finding in method if finding.verdict != UNKNOWN), None)


def _methods(setups: Records, positions: Records, memory: int, relaxations: bool) -> list[Iterator[Finding]]:
    """The methods that take turns, the real game's first. Each yields after a small piece of work."""
    root = np.zeros(1, NODE)
    make_root(setups, positions, root)
    decks = int(setups[0]["rules"]["decks"])
    eighth = memory // 8
    beam_memory = decks * eighth
    proof_memory = 6 * eighth
    if not (relaxations and setups[0]["rules"]["pruning"]["easier_games"]):
        return [_search_real_game(setups, root, beam_memory, ExhaustiveSearch(setups, root, proof_memory))]

    proof = ExhaustiveSearch(setups, root, proof_memory // 2)
    real_game = _search_real_game(setups, root, beam_memory, proof)
    start_tightening = functools.partial(tighten, setups, positions, proof_memory // 2)
    methods = [real_game, _tighten_on_loan(start_tightening, real_game, proof, proof_memory)]
    if not setups[0]["useful"]:
        methods.append(PrunedSearch(setups, positions, root, eighth).work())
    return methods


def _tighten_on_loan(
    start_tightening: Callable[[], Generator[Finding, None, None]],
    real_game: Iterator[Finding],
    proof: ExhaustiveSearch,
    proof_memory: int,
) -> Iterator[Finding]:
    """Search the easier games in half of the exhaustive search's memory, and give it back when that needs it.

    So the exhaustive search gets as far with the easier games as without them.
    """
    tightening = start_tightening()
    for finding in tightening:
        yield finding
        if proof.status == OUT_OF_MEMORY:
            break
    else:
        proof.allow(proof_memory)
        return
    tightening.close()
    proof.allow(proof_memory)
    while proof.status == PAUSED:
        yield next(real_game)
    proof.release()
    yield from start_tightening()


def _in_turns(methods: list[Iterator[Finding]]) -> Iterator[Finding]:
    """The findings of all the methods. Whichever has taken the fewest nodes goes next."""
    real_game = methods[0]
    spent = dict.fromkeys(methods, _HEAD_START)
    spent[real_game] = 0
    while True:
        method = min(spent, key=spent.__getitem__)
        finding = next(method, None)
        if finding is None:
            del spent[method]
            continue
        is_held_back = method is real_game and spent[method] in _HELD_BACK
        spent[method] += finding.nodes * (_HELD_BACK_WEIGHT if is_held_back else 1)
        yield finding


def _search_real_game(setups: Records, root: Records, beam_memory: int, proof: ExhaustiveSearch) -> Iterator[Finding]:
    """Beam searches for ever, two of each width, with a share of the exhaustive search after each."""
    tuned = FOR_UNLIMITED_PASSES if setups[0]["rules"]["passes"] == UNLIMITED else FOR_LIMITED_PASSES
    yield from _prove(proof, 1)
    for attempt in itertools.count():
        width = _WIDTHS[min(attempt // 2, len(_WIDTHS) - 1)]
        weight_set = UNHURRIED if attempt % 2 else tuned
        beam = BeamSearch(setups, root, min(width, widest_beam(beam_memory)), weight_set, attempt)
        beam_nodes = 1
        while not beam.over:
            made = beam.deepen()
            beam_nodes += made
            yield Finding(UNKNOWN, [], made) if beam.line is None else Finding(WINNABLE, beam.line, made)
        del beam
        is_early = attempt + 1 < 2 * len(_WIDTHS)
        yield from _prove(proof, beam_nodes * (_EARLY_RATIO if is_early else _LATE_RATIO))
        yield Finding(UNKNOWN, [], 1)


def _prove(proof: ExhaustiveSearch, nodes: int) -> Iterator[Finding]:
    """Go on with the exhaustive search for about this many nodes."""
    goal = proof.nodes + nodes
    while proof.status == PAUSED and proof.nodes < goal:
        before = proof.nodes
        proof.run(min(goal - before, _SLICE_NODES))
        verdict = {FOUND: WINNABLE, EXHAUSTED: UNWINNABLE}.get(proof.status, UNKNOWN)
        yield Finding(verdict, proof.line() if verdict == WINNABLE else [], proof.nodes - before)
