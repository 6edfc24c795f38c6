"""Let a compiled player choose moves, score them or play whole games; and random and greedy play."""

import numpy as np

from solitaire_agents.lines import UNDECIDED, action_towards, after_first_plain_move, first_plain_move
from solitaire_agents.maxims.narrowing import narrow
from solitaire_agents.scoring import Player, new_scores, score_moves
from solitaire_env.engine import (
    DRAW,
    GAVE_UP,
    NO_COLUMN,
    NO_MOVE,
    PLAYING,
    WASTE,
    BatchState,
    Floats,
    Integers,
    MoveList,
    PackedMove,
    Position,
    Records,
    RulesRecord,
    Setup,
    card_of,
    is_column,
    is_foundation,
    judge,
    lead_of,
    list_moves,
    mix_in,
    new_generator,
    new_move_list,
    only,
    play,
    random_below,
    source_of,
    target_of,
    turning_column,
    visible_seed,
)
from solitaire_env.engine.lowlevel import entry, implement, kernel, short_range


@kernel
def _best(position: Position, rules: RulesRecord, moves: MoveList, scores: Floats, seed: np.uint64) -> PackedMove:
    """Ties fall by a hash of the seed, the visible position and the move number, so a player keeps no state."""
    best = -np.inf
    ties = 0  # the moves with the best score are gathered at the front of the list
    for index in short_range(moves.count):
        if scores[index] > best:
            best = scores[index]
            ties = 0
        if scores[index] == best:
            moves.items[ties] = moves.items[index]
            ties += 1
    if ties <= 1:
        return int(moves.items[0])
    generator = new_generator()
    generator.random_state = mix_in(visible_seed(position, rules, seed), position.moves_played)
    return int(moves.items[random_below(generator, ties)])


@kernel
def _must_see_stock(position: Position, setup: Setup) -> bool:
    return bool(setup.direct and position.talon_seen < position.talon_size)


@kernel
def _decide(player: Player, maxims: Records, position: Position, setup: Setup, seed: np.uint64) -> PackedMove:
    """The move that the player makes, with any draws that come first, or NO_MOVE."""
    if _must_see_stock(position, setup):
        return DRAW  # looking is free
    moves = new_move_list()
    scores = new_scores().values
    list_moves(position, setup.rules, setup.useful, setup.direct, moves)
    if len(maxims):
        narrow(maxims, position, setup.rules, moves, last_resort=True)
    if moves.count == 0:
        return NO_MOVE
    if moves.count == 1:
        return int(moves.items[0])
    score_moves(player, position, setup.rules, moves, scores)
    return _best(position, setup.rules, moves, scores, seed)


@entry
def decide_rows(
    players: Records,
    maxims: Records,
    setups: Records,
    seed: np.uint64,
    positions: Records,
    moves: Integers,
    start: int,
    stop: int,
) -> None:
    for row in range(start, stop):
        moves[row] = _decide(players[0], maxims, positions[row], setups[0], seed)


@entry
def score_rows(
    players: Records, maxims: Records, setups: Records, batch_setups: Records, positions: Records, out: Floats
) -> None:
    """Raise each action's entry in `out` to the best score among the moves that it makes or begins."""
    setup = setups[0]
    moves = new_move_list()
    scores = new_scores().values
    for row in range(len(positions)):
        position = positions[row]
        list_moves(position, setup.rules, setup.useful, setup.direct, moves)
        if len(maxims):
            narrow(maxims, position, setup.rules, moves, last_resort=True)
        if moves.count and not _must_see_stock(position, setup):
            score_moves(players[0], position, setup.rules, moves, scores)
            for index in short_range(moves.count):
                action = action_towards(position, batch_setups[0], moves.items[index])
                out[row, action] = max(out[row, action], scores[index])


@entry
def play_rows(
    players: Records,
    maxims: Records,
    setups: Records,
    seed: np.uint64,
    games: BatchState,
    planned: Integers,
    start: int,
    stop: int,
) -> None:
    """Play games to their end. `planned` has the move that is due in each, or UNDECIDED."""
    batch_setup = games.setups[0]
    for row in range(start, stop):
        position = games.positions[row]
        episode = games.episodes[row]
        move = planned[row]
        while episode.ending == PLAYING:
            if move == UNDECIDED:
                move = _decide(players[0], maxims, position, setups[0], seed)
            if move == NO_MOVE:
                episode.ending = GAVE_UP
                break
            if batch_setup.direct:
                play(position, batch_setup.rules, move)
                move = UNDECIDED
            else:
                play(position, batch_setup.rules, first_plain_move(move))
                move = after_first_plain_move(move)
            episode.steps += 1
            judge(position, episode, batch_setup, games.step_limit)


BASELINE = np.dtype([("greedy", np.bool_)])

# Greedy's priorities, the lowest first.
_OTHER, _DRAW, _EMPTIES_COLUMN, _FROM_WASTE, _TURNS_CARD, _HOME, _HOME_AND_TURNS_CARD = range(7)


@kernel
def _greedy_priority(position: Position, rules: RulesRecord, move: PackedMove) -> int:
    if move == DRAW:
        return _DRAW
    source = source_of(move)
    whole_run = is_column(source) and only(card_of(move)) == lead_of(position.face_up[source])
    turns_card = whole_run and turning_column(position, rules, source) != NO_COLUMN
    if is_foundation(target_of(move)):
        return _HOME_AND_TURNS_CARD if turns_card else _HOME
    if turns_card:
        return _TURNS_CARD
    if source == WASTE:
        return _FROM_WASTE
    return _EMPTIES_COLUMN if whole_run else _OTHER


@kernel
def _score(player: Player, position: Position, rules: RulesRecord, moves: MoveList, scores: Floats) -> None:
    for index in short_range(moves.count):
        scores[index] = _greedy_priority(position, rules, moves.items[index]) if player.greedy else 0


implement(score_moves, BASELINE, _score)
