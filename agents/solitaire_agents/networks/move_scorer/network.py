"""The move scorer: its inputs for training, and its compiled network."""

from typing import Any

import numpy as np

from solitaire_agents.networks.move_scorer.features import (
    MOVE_WIDTH,
    TABLE_WIDTH,
    describe_move,
    describe_table,
    move_features_at,
    new_move_features,
    new_table_features,
    table_features_at,
)
from solitaire_agents.networks.move_scorer.summary import new_summary, summarize
from solitaire_agents.scoring import Player, score_moves
from solitaire_env.engine import (
    CARD_WIDTH,
    COLUMN_WIDTH,
    DECK,
    NO_CARD,
    RANKS,
    SUITS,
    TALON_CARD_WIDTH,
    UNLIMITED,
    Floats,
    Integers,
    MoveList,
    Position,
    Records,
    RulesRecord,
    Setup,
    action_of,
    card_at,
    column_at,
    counts_at,
    list_moves,
    new_move_list,
    new_position,
    only,
    talon_card_at,
)
from solitaire_env.engine.lowlevel import entry, implement, kernel, linear_layer, short_range, stack_allocator


@kernel
def _count(share: np.float32, whole: int) -> int:
    """The count behind a share. It is clamped, so that no array of floats can lead outside the position."""
    if 0 < share <= 1:
        return min(int(share * whole + 0.5), whole)
    return 0


@kernel
def _card_in(code: Any) -> int:
    """The card behind a `CARD` record, or NO_CARD."""
    rank = _count(code.rank, RANKS) - 1
    suit = 2 * (code.suit > 0) + (code.suit != code.colour)
    return int(rank * SUITS + suit) if rank >= 0 else NO_CARD


@kernel
def _read_reserve(observation: Floats, setup: Setup, position: Position) -> None:
    position.reserve_size = 0
    for slot in short_range(setup.rules.reserve):
        card = _card_in(card_at(observation, setup.observation.reserve + slot * CARD_WIDTH))
        position.reserve[position.reserve_size] = card
        position.reserve_size += card != NO_CARD


@kernel
def _read_columns(observation: Floats, setup: Setup, position: Position) -> None:
    plan = setup.observation
    columns = setup.rules.columns
    position.face_up[:] = 0
    position.face_down[:] = 0
    position.face_down_total = 0
    for column in short_range(columns):
        cards = observation[plan.face_up + column * DECK :]
        run = 0
        for card in range(DECK):
            run |= (cards[card] > 0) << card
        beneath = column_at(observation, plan.columns + column * COLUMN_WIDTH).beneath
        face_down = _count(beneath.face_down, columns - 1)
        position.face_up[column] = run
        position.face_down[column] = face_down
        position.face_down_total += face_down


@kernel
def _read_foundations(observation: Floats, setup: Setup, position: Position) -> None:
    heights = observation[setup.observation.foundations :]
    up = 0
    second = 0  # the King piles, or the lower Ace piles
    for suit in short_range(SUITS):
        for rank in short_range(_count(heights[suit], RANKS)):
            up |= only(rank * SUITS + suit)
        for depth in short_range(_count(heights[SUITS + suit], RANKS)):
            rank = RANKS - 1 - depth if setup.rules.two_way else depth
            second |= only(rank * SUITS + suit)
    position.up = up
    position.up_twice = 0 if setup.rules.two_way else second
    position.down = second if setup.rules.two_way else 0


@kernel
def _read_talon(observation: Floats, setup: Setup, position: Position) -> None:
    rules = setup.rules
    counts = counts_at(observation, setup.observation.counts)
    waste = _count(counts.waste, rules.dealt_stock)
    stock = min(_count(counts.stock, rules.dealt_stock), rules.dealt_stock - waste)
    position.waste_size = waste
    position.talon_size = waste + stock
    position.talon_seen = 0
    for slot in short_range(waste + stock):
        turn = slot + stock if slot < waste else slot - waste  # the observation lists the stock first
        card = _card_in(talon_card_at(observation, setup.observation.talon + turn * TALON_CARD_WIDTH).card)
        position.talon[slot] = card
        position.talon_seen += card != NO_CARD
    position.redeals = 0
    if rules.passes != UNLIMITED:
        allowed = rules.passes - 1
        position.redeals = allowed - _count(counts.redeals_left, allowed)


@entry
def describe_observations(
    setups: Records, observations: Floats, tables: Floats, counts: Integers, moves_out: Floats, actions: Integers
) -> int:
    """Fill a row of `tables` and `counts` for each observation, and of `moves_out` and `actions` for each move.

    Return the number of moves. If that exceeds `len(actions)`, the rest were not written.
    """
    setup = setups[0]
    position = new_position()
    summary = new_summary()
    moves = new_move_list()
    total = 0
    for row in range(len(observations)):
        _read_columns(observations[row], setup, position)
        _read_foundations(observations[row], setup, position)
        _read_talon(observations[row], setup, position)
        _read_reserve(observations[row], setup, position)
        list_moves(position, setup.rules, setup.useful, setup.direct, moves)
        summarize(position, setup.rules, summary)
        describe_table(summary, setup.rules, table_features_at(tables[row], 0))
        counts[row] = moves.count
        for index in short_range(min(moves.count, len(actions) - total)):
            describe_move(summary, setup.rules, moves.items[index], move_features_at(moves_out[total + index], 0))
            actions[total + index] = action_of(setup.actions, position, moves.items[index])
        total += moves.count
    return total


FIRST_WIDTH = 64
SECOND_WIDTH = 32

# Matrices have a row for each input.
MOVE_SCORER_WEIGHTS = np.dtype(
    [
        ("table_weights", np.float32, (TABLE_WIDTH, FIRST_WIDTH)),
        ("table_bias", np.float32, (FIRST_WIDTH,)),
        ("move_weights", np.float32, (MOVE_WIDTH, FIRST_WIDTH)),
        ("second_weights", np.float32, (FIRST_WIDTH, SECOND_WIDTH)),
        ("second_bias", np.float32, (SECOND_WIDTH,)),
        ("score_weights", np.float32, (SECOND_WIDTH,)),
    ]
)

_new_layers = stack_allocator(
    np.dtype(
        [("table", np.float32, FIRST_WIDTH), ("first", np.float32, FIRST_WIDTH), ("second", np.float32, SECOND_WIDTH)]
    )
)


@kernel
def _score(player: Player, position: Position, rules: RulesRecord, moves: MoveList, scores: Floats) -> None:
    """Score each move by the network, in the context of the table."""
    summary = new_summary()
    table = new_table_features()
    move = new_move_features()
    layers = _new_layers()
    summarize(position, rules, summary)
    describe_table(summary, rules, table)
    linear_layer(table, player.table_weights, player.table_bias, layers.table, rectify=False)
    for index in short_range(moves.count):
        describe_move(summary, rules, moves.items[index], move)
        linear_layer(move, player.move_weights, layers.table, layers.first, rectify=True)
        linear_layer(layers.first, player.second_weights, player.second_bias, layers.second, rectify=True)
        score = np.float32(0)
        for unit in range(SECOND_WIDTH):
            score += layers.second[unit] * player.score_weights[unit]
        scores[index] = score


implement(score_moves, MOVE_SCORER_WEIGHTS, _score)
