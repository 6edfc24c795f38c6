"""The search agent: try the likely moves in many reshuffles of the unseen cards, and let a guide play each out."""

from typing import Any

import numpy as np

from solitaire_agents.players.heuristic import HEURISTIC
from solitaire_agents.players.network import NETWORK
from solitaire_agents.players.scoring import Player, score_moves
from solitaire_agents.search.playouts import (
    MAX_CANDIDATES,
    Determinization,
    best_index,
    first_moves_win,
    new_determinization,
    outcome_of,
    play_out,
    reshuffle,
    start_sampling,
)
from solitaire_env.engine import Floats, MoveList, Position, RulesRecord
from solitaire_env.engine.lowlevel import implement, kernel, short_range, stack_allocator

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

# With the stock unseen, playouts are long and mostly luck. The time does more good later.
_THRIFT_BEFORE_STOCK_IS_SEEN = 5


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
def _enter_candidates(settings: Any, scores: Floats, count: int, race: Any) -> None:
    best_score, race.count = scores[best_index(scores, count)], 0
    while race.count < min(count, settings.candidates):
        index = best_index(scores, count)
        if scores[index] < best_score - settings.score_range:
            break
        runner = race.runners[race.count]
        runner.index, runner.alive, runner.losses = index, True, 0
        runner.total = settings.trust * (scores[index] - best_score)
        runner.spread[:] = 0
        scores[index] = -np.inf
        race.count += 1


@kernel
def _run_sample(player: Player, sample: Determinization, rules: RulesRecord, moves: MoveList, race: Any) -> None:
    reshuffle(sample, rules)
    for place in short_range(race.count):
        runner, ending = race.runners[place], sample.endings[place]
        if runner.alive:
            play_out(player.guide, sample, rules, moves.items[runner.index], place)
            runner.outcome = outcome_of(ending, rules, player.settings.partial_credit)
            runner.total += runner.outcome
            runner.losses += not ending.won
    for runner in race.runners[: race.count]:
        for other in short_range(race.count):
            runner.spread[other] += (runner.outcome - race.runners[other].outcome) ** 2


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
def _winner(player: Player, position: Position, rules: RulesRecord, moves: MoveList, scores: Floats) -> int:
    settings, race, sample = player.settings, _new_race(), new_determinization()
    certain = position.face_down_total + position.talon_size - position.talon_seen <= 1
    if certain and position.face_down_total == 0 and first_moves_win(position, rules):
        return 0
    score_moves(player.guide, position, rules, moves, scores)
    _enter_candidates(settings, scores, moves.count, race)
    start_sampling(sample, position, rules, settings.seed, True)
    leader, alive, samples = 0, race.count, 0
    budget = settings.budget / (_THRIFT_BEFORE_STOCK_IS_SEEN if position.talon_seen < position.talon_size else 1)
    while alive > 1 and sample.spent < budget:
        _run_sample(player, sample, rules, moves, race)
        if certain:  # more samples would only repeat this one
            for runner in race.runners[: race.count]:
                runner.total += runner.outcome * settings.budget
        samples += 1
        leader, alive = _drop_stragglers(settings, race)
        if certain or (samples >= settings.easy_wins and race.runners[leader].losses == 0):
            break
    return int(race.runners[leader].index)


@kernel
def _score(player: Player, position: Position, rules: RulesRecord, moves: MoveList, scores: Floats) -> None:
    winner = _winner(player, position, rules, moves, scores)
    scores[: moves.count] = -1
    scores[winner] = 0


for _guide in (HEURISTIC, NETWORK):
    implement(score_moves, search_record(_guide), _score)
