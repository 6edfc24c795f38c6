"""The search agent: try the likely moves in many reshuffles of the unseen cards, and let a guide play each out."""

from typing import Any

import numpy as np

from solitaire_agents.players.heuristic import HEURISTIC
from solitaire_agents.players.network import NETWORK
from solitaire_agents.players.scoring import Player, new_scores, score_moves
from solitaire_env.engine.chance import new_generator
from solitaire_env.engine.dealing import resample, visible_digest
from solitaire_env.engine.intrinsics import copy_record, stack_allocator
from solitaire_env.engine.jit import entry, implement, kernel
from solitaire_env.engine.listing import list_moves
from solitaire_env.engine.loops import short_range
from solitaire_env.engine.moves import PackedMove
from solitaire_env.engine.play import look_through_stock, play
from solitaire_env.engine.records import (
    UNLIMITED,
    Floats,
    Integers,
    MoveList,
    Position,
    Records,
    RulesRecord,
    new_move_list,
    new_position,
)

MAX_CANDIDATES = 8

SETTINGS = np.dtype(
    [
        ("seed", np.uint64),
        ("budget", np.int64),  # simulated moves for one decision
        ("candidates", np.int64),  # the most moves to try
        ("score_range", np.float64),  # try only moves that the guide scores within this of its favourite
        ("trust", np.float64),  # wins that a move must make up for each point by which the guide scores it lower
        ("partial_credit", np.float64),  # for a lost game, times the share of cards turned
        ("doubt", np.float64),  # standard errors by which a move must trail before it is dropped
        ("easy_wins", np.int64),  # stop once the leading move has won this many reshuffles and lost none
    ]
)


def search_record(guide: np.dtype[np.void]) -> np.dtype[np.void]:
    return np.dtype([("guide", guide), ("settings", SETTINGS)], align=True)


_CANDIDATE = np.dtype(
    [
        ("index", np.int64),
        ("alive", np.bool_),
        ("total", np.float64),  # of its outcomes, less its handicap
        ("outcome", np.float64),  # in the latest reshuffle
        ("losses", np.int64),
        ("spread", np.float64, MAX_CANDIDATES),  # summed squared differences from each other candidate
    ],
    align=True,
)
_new_race = stack_allocator(np.dtype([("count", np.int64), ("runners", _CANDIDATE, MAX_CANDIDATES)], align=True))


@kernel
def _favourite(scores: Floats, count: int) -> int:
    best = 0
    for index in short_range(count):
        best = index if scores[index] > scores[best] else best
    return best


@kernel
def _play_out(guide: Player, start: Position, rules: RulesRecord, move: PackedMove) -> tuple[bool, int, int]:
    """Make the move, then the guide's. Return whether that won, the cards left face down, and the moves made."""
    position, moves, scores, direct = new_position(), new_move_list(), new_scores().values, rules.passes == UNLIMITED
    copy_record(start, position)
    play(position, rules, move)
    if direct:
        look_through_stock(position, rules)
    made = 1
    while position.face_down_total or position.talon_size:
        list_moves(position, rules, True, direct, moves)
        if moves.count == 0:
            return False, position.face_down_total, made
        if moves.count > 1:
            score_moves(guide, position, rules, moves, scores)
        play(position, rules, moves.items[_favourite(scores, moves.count)])
        made += 1
    return True, 0, made


@kernel
def _enter_candidates(settings: Any, scores: Floats, count: int, race: Any) -> None:
    best_score, race.count = scores[_favourite(scores, count)], 0
    while race.count < min(count, settings.candidates):
        index = _favourite(scores, count)
        if scores[index] < best_score - settings.score_range:
            break
        runner = race.runners[race.count]
        runner.index, runner.alive, runner.losses = index, True, 0
        runner.total = settings.trust * (scores[index] - best_score)
        runner.spread[:] = 0
        scores[index] = -np.inf
        race.count += 1


@kernel
def _run_lap(player: Player, world: Position, rules: RulesRecord, moves: MoveList, race: Any) -> int:
    spent = 0
    for runner in race.runners[: race.count]:
        if runner.alive:
            won, face_down, made = _play_out(player.guide, world, rules, moves.items[runner.index])
            runner.outcome = 1 if won else player.settings.partial_credit * (1 - face_down / rules.dealt_face_down)
            runner.total += runner.outcome
            runner.losses += not won
            spent += made
    for runner in race.runners[: race.count]:
        for other in short_range(race.count):
            runner.spread[other] += (runner.outcome - race.runners[other].outcome) ** 2
    return spent


@kernel
def _drop_stragglers(settings: Any, race: Any) -> tuple[int, int]:
    """Return the leader and the number still in the race."""
    leader, alive = -1, 0
    for place in short_range(race.count):
        if race.runners[place].alive and (leader < 0 or race.runners[place].total > race.runners[leader].total):
            leader = place
    for runner in race.runners[: race.count]:
        if runner.alive:
            runner.alive = (
                race.runners[leader].total - runner.total < settings.doubt * (runner.spread[leader] + 2) ** 0.5
            )
            alive += runner.alive
    return leader, alive


@kernel
def _score(player: Player, position: Position, rules: RulesRecord, moves: MoveList, scores: Floats) -> None:
    """The race's winner scores 0, and every other move below that."""
    settings, race, world, generator = player.settings, _new_race(), new_position(), new_generator()
    score_moves(player.guide, position, rules, moves, scores)
    _enter_candidates(settings, scores, moves.count, race)
    generator.random_state = visible_digest(position, rules, settings.seed)
    copy_record(position, world)
    certain = position.face_down_total + position.talon_size - position.talon_seen <= 1
    leader, alive, spent, laps = 0, race.count, 0, 0
    while alive > 1 and spent < settings.budget:
        resample(world, rules, generator)
        spent += _run_lap(player, world, rules, moves, race)
        if certain:  # more laps would only repeat this one
            for runner in race.runners[: race.count]:
                runner.total += runner.outcome * settings.budget
        laps += 1
        leader, alive = _drop_stragglers(settings, race)
        if certain or (laps >= settings.easy_wins and race.runners[leader].losses == 0):
            break
    scores[: moves.count] = -1
    scores[race.runners[leader].index] = 0


for _guide in (HEURISTIC, NETWORK):
    implement(score_moves, search_record(_guide), _score)


@entry
def count_wins(
    guides: Records, setups: Records, positions: Records, moves: Integers, seed: np.uint64, laps: int, wins: Integers
) -> None:
    """Add to `wins` how often the guide wins after each move, over the same `laps` reshuffles."""
    world, generator, rules = new_position(), new_generator(), setups[0].rules
    generator.random_state = visible_digest(positions[0], rules, seed)
    copy_record(positions[0], world)
    for _ in range(laps):
        resample(world, rules, generator)
        for index in range(len(moves)):
            wins[index] += _play_out(guides[0], world, rules, moves[index])[0]
