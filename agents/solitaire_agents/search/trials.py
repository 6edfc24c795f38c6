"""Trials, from which a network learns: its likely moves in a position, each played out in the same reshuffle."""

from typing import Any

import numpy as np

from solitaire_agents.networks.move_scorer.features import (
    describe_move,
    describe_table,
    move_features_at,
    table_features_at,
)
from solitaire_agents.networks.move_scorer.summary import new_summary, summarize
from solitaire_agents.scoring import Player, new_scores, score_moves
from solitaire_agents.search.playouts import (
    Determinization,
    best_index,
    new_determinization,
    outcome_of,
    play_out,
    reshuffle,
    start_sampling,
)
from solitaire_env.engine import (
    POSITION,
    UNLIMITED,
    Floats,
    Integers,
    MoveList,
    Records,
    RulesRecord,
    deal,
    list_moves,
    look_through_stock,
    new_move_list,
    new_position,
    play,
)
from solitaire_env.engine.lowlevel import copy_record, entry, kernel, short_range

MOVES_TRIED = 5
_PARTIAL_CREDIT = 0.2
# Trials in one reshuffle share the policy's own playout, which saves time. Many would share too much of their luck.
_PLAYOUTS_IN_A_RESHUFFLE = 4

TRIAL = np.dtype(
    [
        ("position", POSITION),
        ("count", np.int32),
        ("moves", np.int32, MOVES_TRIED),
        ("outcomes", np.float32, MOVES_TRIED),
    ],
    align=True,
)


@kernel
def _choose_moves(moves: MoveList, scores: Floats, score_range: float, trial: Any) -> None:
    """Put the best-scored moves in the trial. It spoils `scores`."""
    best = best_index(scores, moves.count)
    lowest_score = scores[best] - score_range
    most = min(moves.count, MOVES_TRIED)
    trial.count = 0
    while True:
        trial.moves[trial.count] = moves.items[best]
        trial.count += 1
        scores[best] = -np.inf
        best = best_index(scores, moves.count)
        if trial.count == most or scores[best] < lowest_score:
            return


@kernel
def _try_moves(policy: Player, sample: Determinization, rules: RulesRecord, trial: Any) -> bool:
    """Return whether the choice made a difference. The first move's ending is known: it is the game's own."""
    differs = False
    copy_record(trial.position, sample.position)
    for place in short_range(trial.count):
        if place > 0:
            play_out(policy, sample, rules, trial.moves[place], place)
        trial.outcomes[place] = outcome_of(sample.endings[place], rules, _PARTIAL_CREDIT)
        differs |= trial.outcomes[place] != trial.outcomes[0]
    return differs


@kernel
def _redraw(policy: Player, sample: Determinization, rules: RulesRecord, trial: Any, number: int) -> None:
    """Reshuffle the trial's unseen cards, and record the positions that the policy's own playout visits."""
    position = trial.position
    # With no card face down it must not stop early, or it would never learn to finish.
    start_sampling(sample, position, rules, np.uint64(number), position.face_down_total > 0)
    reshuffle(sample, rules)
    copy_record(sample.position, position)
    play_out(policy, sample, rules, trial.moves[0], 0)
    sample.records_visits = False


@entry
def try_game(policies: Records, setups: Records, number: int, score_range: float, trials: Records) -> int:
    """Play from a deal, and fill `trials` with those in which the choice made a difference. Return how many did."""
    policy = policies[0]
    rules = setups[0].rules
    moves = new_move_list()
    scores = new_scores().values
    sample = new_determinization()
    count = 0
    playouts = _PLAYOUTS_IN_A_RESHUFFLE  # so the first trial reshuffles
    position = new_position()
    position.face_up[:] = 0
    position.face_down[:] = 0
    deal(position, rules, number)
    if rules.passes == UNLIMITED:
        look_through_stock(position, rules)
    while count < len(trials) and (position.face_down_total or position.talon_size):
        list_moves(position, rules, useful=True, direct=rules.passes == UNLIMITED, moves=moves)
        if moves.count == 0:
            break
        trial = trials[count]
        copy_record(position, trial.position)
        score_moves(policy, position, rules, moves, scores)
        _choose_moves(moves, scores, score_range, trial)
        if trial.count > 1:
            is_used_up = playouts >= _PLAYOUTS_IN_A_RESHUFFLE
            if is_used_up or (sample.stops_early and position.face_down_total == 0):
                _redraw(policy, sample, rules, trial, number)
                copy_record(trial.position, position)
                playouts = 0
            if _try_moves(policy, sample, rules, trial):
                count += 1
            playouts += trial.count - 1
        play(position, rules, trial.moves[0])
    return count


@entry
def describe_trials(setups: Records, trials: Records, rows: Integers, tables: Floats, moves: Floats) -> None:
    """Fill a row of `tables`, and a row of `moves` for each move tried, for each of the trials in `rows`."""
    rules = setups[0].rules
    summary = new_summary()
    total = 0
    for index in range(len(rows)):
        trial = trials[rows[index]]
        summarize(trial.position, rules, summary)
        describe_table(summary, rules, table_features_at(tables[index], 0))
        for place in short_range(trial.count):
            describe_move(summary, rules, trial.moves[place], move_features_at(moves[total], 0))
            total += 1
