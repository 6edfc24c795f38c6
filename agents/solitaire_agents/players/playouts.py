"""Let a guide play a position to its end, in one reshuffle of the unseen cards."""

from typing import Any, TypeAlias

import numpy as np

from solitaire_agents.players.scoring import Player, new_scores, score_moves
from solitaire_env.engine.chance import new_generator, next_word
from solitaire_env.engine.dealing import resample, visible_digest
from solitaire_env.engine.intrinsics import copy_record, stack_allocator
from solitaire_env.engine.jit import entry, kernel
from solitaire_env.engine.listing import list_moves
from solitaire_env.engine.loops import short_range
from solitaire_env.engine.moves import PackedMove
from solitaire_env.engine.play import is_won, look_through_stock, play
from solitaire_env.engine.records import (
    POSITION,
    UNLIMITED,
    Floats,
    Integers,
    Position,
    Records,
    RulesRecord,
    new_move_list,
    new_position,
)

MAX_CANDIDATES = 8
_FOOTPRINTS = 1024

ENDING = np.dtype([("won", np.bool_), ("face_down", np.int64)], align=True)
# Many moves only change the order of play. A playout that steps on another's footprint will end as that one did.
_WORLD = np.dtype(
    [
        ("position", POSITION),
        ("random_state", np.uint64),
        ("salt", np.uint64),  # makes the footprints of earlier reshuffles void
        ("spent", np.int64),  # moves simulated, in all reshuffles
        ("rushes", np.bool_),  # whether a playout counts as won as soon as `wins_in_a_rush`
        ("leaves_footprints", np.bool_),
        ("endings", ENDING, MAX_CANDIDATES),
        ("footprints", [("digest", np.uint64), ("candidate", np.int64)], _FOOTPRINTS),
    ],
    align=True,
)
World: TypeAlias = Any
new_world = stack_allocator(_WORLD)


@kernel
def favourite(scores: Floats, count: int) -> int:
    best = 0
    for index in short_range(count):
        best = index if scores[index] > scores[best] else best
    return best


@kernel
def enter_world(world: World, position: Position, rules: RulesRecord, seed: np.uint64, rushes: bool) -> None:
    copy_record(position, world.position)
    world.random_state = world.salt = visible_digest(position, rules, seed)
    world.spent, world.rushes, world.leaves_footprints = 0, rushes, True
    for footprint in world.footprints:
        footprint.digest = 0


@kernel
def reshuffle(world: World, rules: RulesRecord) -> None:
    generator = new_generator()
    generator.random_state = world.random_state
    resample(world.position, rules, generator)
    world.salt = next_word(generator)
    world.random_state = generator.random_state


@kernel
def wins_in_a_rush(start: Position, rules: RulesRecord) -> bool:
    """Whether always making the first useful move wins. It mostly does once no card is face down, at little cost."""
    position, moves = new_position(), new_move_list()
    copy_record(start, position)
    while True:
        list_moves(position, rules, True, rules.passes == UNLIMITED, moves)
        if moves.count == 0:
            return is_won(position, rules)
        play(position, rules, moves.items[0])


@kernel
def _first_to_come(world: World, position: Position, rules: RulesRecord, candidate: int) -> int:
    digest = visible_digest(position, rules, world.salt)
    footprint = world.footprints[digest % np.uint64(_FOOTPRINTS)]
    if footprint.digest == digest:
        return int(footprint.candidate)
    if world.leaves_footprints:
        footprint.digest, footprint.candidate = digest, candidate
    return candidate


@kernel
def play_out(guide: Player, world: World, rules: RulesRecord, move: PackedMove, candidate: int) -> None:
    """Make the move, then the guide's, and fill in `world.endings[candidate]`."""
    position, moves, scores, direct = new_position(), new_move_list(), new_scores().values, rules.passes == UNLIMITED
    copy_record(world.position, position)
    play(position, rules, move)
    if direct:
        look_through_stock(position, rules)
    ending, rushed_at = world.endings[candidate], -1
    ending.won, ending.face_down = True, 0
    world.spent += 1
    while position.face_down_total or position.talon_size:
        if world.rushes and position.face_down_total == 0 and position.talon_size != rushed_at:
            rushed_at = position.talon_size
            if wins_in_a_rush(position, rules):
                return
        list_moves(position, rules, True, direct, moves)
        if moves.count == 0:
            ending.won, ending.face_down = False, position.face_down_total
            return
        if moves.count > 1:
            first = _first_to_come(world, position, rules, candidate)
            if first != candidate:
                copy_record(world.endings[first], ending)
                return
            score_moves(guide, position, rules, moves, scores)
        play(position, rules, moves.items[favourite(scores, moves.count)])
        world.spent += 1


@kernel
def worth(ending: Any, rules: RulesRecord, partial_credit: float) -> float:
    return 1.0 if ending.won else float(partial_credit * (1 - ending.face_down / rules.dealt_face_down))


@entry
def count_wins(
    guides: Records, setups: Records, positions: Records, moves: Integers, seed: np.uint64, laps: int, wins: Integers
) -> None:
    """Add to `wins` how often the guide wins after each move, over the same `laps` reshuffles."""
    world, rules = new_world(), setups[0].rules
    enter_world(world, positions[0], rules, seed, False)
    for _ in range(laps):
        reshuffle(world, rules)
        for index in range(len(moves)):
            candidate = index % MAX_CANDIDATES
            world.salt += np.uint64(candidate == 0)
            play_out(guides[0], world, rules, moves[index], candidate)
            wins[index] += world.endings[candidate].won


@entry
def weigh_plan(guides: Records, setups: Records, positions: Records, plan: Integers, seed: np.uint64, laps: int) -> int:
    """How often the guide wins after some moves, of which only the last may show an unseen card."""
    world, before, rules, wins = new_world(), new_position(), setups[0].rules, 0
    copy_record(positions[0], before)
    for move in plan[:-1]:
        play(before, rules, move)
    enter_world(world, before, rules, seed, True)
    world.random_state = seed  # the same reshuffles for every plan
    for _ in range(laps):
        reshuffle(world, rules)
        play_out(guides[0], world, rules, plan[-1], 0)
        wins += world.endings[0].won
    return wins
