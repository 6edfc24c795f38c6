"""Entry points that let a compiled player choose a move or play a whole game."""

import numpy as np

from solitaire_agents.players.scoring import Player, new_scores, score_moves
from solitaire_env.engine import (
    DRAW,
    GAVE_UP,
    NO_MOVE,
    PLAYING,
    STEP_LIMIT,
    Floats,
    Integers,
    MoveList,
    PackedMove,
    Position,
    Records,
    RulesRecord,
    Setup,
    draws_of,
    ending_of,
    list_moves,
    mix_in,
    new_generator,
    new_move_list,
    play,
    random_below,
    visible_digest,
    without_draws,
)
from solitaire_env.engine.lowlevel import entry, kernel, short_range


@kernel
def _best(position: Position, rules: RulesRecord, moves: MoveList, scores: Floats, seed: np.uint64) -> PackedMove:
    """Ties fall by a hash of the seed, the visible position and the move number, so a player keeps no state."""
    best, ties = -np.inf, 0
    for index in short_range(moves.count):
        if scores[index] > best:
            best, ties = scores[index], 0
        if scores[index] == best:
            moves.items[ties] = moves.items[index]
            ties += 1
    if ties <= 1:
        return int(moves.items[0])
    generator = new_generator()
    generator.random_state = mix_in(visible_digest(position, rules, seed), position.moves_played)
    return int(moves.items[random_below(generator, ties)])


@kernel
def _decide(player: Player, position: Position, setup: Setup, seed: np.uint64) -> PackedMove:
    if setup.direct and position.talon_seen < position.talon_size:
        return DRAW  # looking is free
    moves, scores = new_move_list(), new_scores().values
    list_moves(position, setup.rules, setup.useful, setup.direct, moves)
    if moves.count <= 1:
        return int(moves.items[0]) if moves.count else NO_MOVE
    score_moves(player, position, setup.rules, moves, scores)
    return _best(position, setup.rules, moves, scores, seed)


@entry
def decide(players: Records, setups: Records, positions: Records, seed: np.uint64) -> PackedMove:
    return _decide(players[0], positions[0], setups[0], seed)


@entry
def score_game_moves(players: Records, setups: Records, positions: Records, out: Integers, scores: Floats) -> int:
    setup, moves = setups[0], new_move_list()
    list_moves(positions[0], setup.rules, setup.useful, setup.direct, moves)
    if moves.count:
        score_moves(players[0], positions[0], setup.rules, moves, scores)
    for index in short_range(moves.count):
        out[index] = moves.items[index]
    return int(moves.count)


@entry
def play_game(
    players: Records, setups: Records, positions: Records, seed: np.uint64, played: Integers
) -> tuple[int, int]:
    """Play to an ending, or until the plain moves fill `played`. Return the ending and the number of moves."""
    setup, position, moves, count = setups[0], positions[0], new_move_list(), 0
    while True:
        list_moves(position, setup.rules, setup.useful, False, moves)
        ending = ending_of(position, setup.rules, moves.count)
        if ending != PLAYING:
            return ending, count
        if count == len(played):
            return STEP_LIMIT, count
        move = _decide(players[0], position, setup, seed)
        if move == NO_MOVE:
            return GAVE_UP, count
        for draws in short_range(min(draws_of(move) + 1, len(played) - count)):
            played[count] = DRAW if draws < draws_of(move) else without_draws(move)
            play(position, setup.rules, played[count])
            count += 1
