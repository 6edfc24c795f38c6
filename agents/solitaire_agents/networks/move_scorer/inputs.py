"""The move scorer's inputs for a batch of full observations, so that torch can train it from any env."""

import numpy as np

from solitaire_agents.networks.move_scorer.features import (
    describe_move,
    describe_table,
    move_features_at,
    table_features_at,
)
from solitaire_agents.networks.move_scorer.summary import make_survey, new_survey
from solitaire_env.engine import (
    COLUMN_WIDTH,
    DECK,
    NO_CARD,
    RANKS,
    SUITS,
    TALON_CARD_WIDTH,
    Floats,
    Integers,
    Position,
    Records,
    Setup,
    action_of,
    column_at,
    counts_at,
    list_moves,
    new_move_list,
    new_position,
    only,
    talon_card_at,
)
from solitaire_env.engine.lowlevel import entry, kernel, short_range


@kernel
def _count(share: np.float32, whole: int) -> int:
    """Clamped, so that no array of floats can lead outside the position."""
    return min(int(share * whole + 0.5), whole) if 0 < share <= 1 else 0


@kernel
def _read_columns(observation: Floats, setup: Setup, position: Position) -> None:
    plan, columns = setup.observation, setup.rules.columns
    position.face_up[:], position.face_down[:], position.face_down_total = 0, 0, 0
    for column in short_range(columns):
        cards, run = observation[plan.face_up + column * DECK :], 0
        for card in range(DECK):
            run |= (cards[card] > 0) << card
        beneath = column_at(observation, plan.columns + column * COLUMN_WIDTH).beneath
        face_down = _count(beneath.face_down, columns - 1)
        position.face_up[column], position.face_down[column] = run, face_down
        position.face_down_total += face_down


@kernel
def _read_foundations(observation: Floats, setup: Setup, position: Position) -> None:
    up = second = 0
    for suit in short_range(SUITS):
        for rank in short_range(_count(observation[setup.observation.foundations + suit], RANKS)):
            up |= only(rank * SUITS + suit)
        for rank in short_range(_count(observation[setup.observation.foundations + SUITS + suit], RANKS)):
            second |= only((RANKS - 1 - rank if setup.rules.two_way else rank) * SUITS + suit)
    position.up = up
    position.up_twice, position.down = (0, second) if setup.rules.two_way else (second, 0)


@kernel
def _read_talon(observation: Floats, setup: Setup, position: Position) -> None:
    rules, counts = setup.rules, counts_at(observation, setup.observation.counts)
    waste = _count(counts.waste, rules.dealt_stock)
    stock = min(_count(counts.stock, rules.dealt_stock), rules.dealt_stock - waste)
    position.waste_size, position.talon_size, position.talon_seen = waste, waste + stock, 0
    for slot in short_range(waste + stock):
        turn = slot + stock if slot < waste else slot - waste
        code = talon_card_at(observation, setup.observation.talon + turn * TALON_CARD_WIDTH).card
        rank, suit = _count(code.rank, RANKS) - 1, 2 * (code.suit > 0) + (code.suit != code.colour)
        position.talon[slot] = rank * SUITS + suit if rank >= 0 else NO_CARD
        position.talon_seen += rank >= 0
    position.redeals = rules.passes - 1 - _count(counts.redeals_left, rules.passes - 1) if rules.passes else 0


@entry
def describe_observations(
    setups: Records, observations: Floats, tables: Floats, counts: Integers, moves_out: Floats, actions: Integers
) -> int:
    """Fill a row of `tables` and `counts` for each observation, and of `moves_out` and `actions` for each move.

    Return the number of moves. If that exceeds `len(actions)`, the rest were not written.
    """
    setup, position, survey, moves, total = setups[0], new_position(), new_survey(), new_move_list(), 0
    for row in range(len(observations)):
        _read_columns(observations[row], setup, position)
        _read_foundations(observations[row], setup, position)
        _read_talon(observations[row], setup, position)
        list_moves(position, setup.rules, setup.useful, setup.direct, moves)
        make_survey(position, setup.rules, survey)
        describe_table(survey, setup.rules, table_features_at(tables[row], 0))
        counts[row] = moves.count
        for index in short_range(min(moves.count, len(actions) - total)):
            describe_move(survey, setup.rules, moves.items[index], move_features_at(moves_out[total + index], 0))
            actions[total + index] = action_of(setup.actions, position, moves.items[index])
        total += moves.count
    return total
