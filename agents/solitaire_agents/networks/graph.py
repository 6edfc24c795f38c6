"""A graph network over the cards. It is written once, for NumPy here and for JAX in training.

Shapes: B games, N cards, W values for each card. No weight depends on the rules, so one set plays every game.
"""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from solitaire_agents.networks.agent import dense
from solitaire_agents.networks.weights import Arrays
from solitaire_env import GameBatch, observation_map
from solitaire_env.engine import DECK, MAX_COLUMNS, RANKS, SUITS, Floats

Array: TypeAlias = Any  # NumPy's or JAX's
Dense: TypeAlias = Callable[[str, Array, int], Array]  # a layer's name, its input and its number of outputs

DETOUR_BIAS = -3.0  # on a move outside the useful mask. Without it, learning under moves="all" hardly starts.
VALUE_HEADS = ("win", "progress")

_LAYOUT = observation_map("klondike", "cards")
_PAIR_WIDTH = 8
_FIXED_TARGETS = 3  # up, down and a gap, which come before a card's four parents
_TALON_SLOTS = (MAX_COLUMNS + 1) * (RANKS + 1)  # they start after those of the columns
_GAMES_AT_A_TIME = 64  # so that NumPy's arrays stay in the cache


class Wiring(NamedTuple):
    """Which cards lie together, in this position."""

    piles: Array  # [B, N, piles]: 1 for a card's column, or the waste or the stock
    above: Array  # [B, N]: the row of the card on it, or after it in the talon; N if there is none
    below: Array  # [B, N]


def graph_outputs(xp: ModuleType, dense: Dense, observations: Array, width: int, depth: int) -> tuple[Array, Array]:
    """Logits [B, actions] for `actions="cards"`, and values [B, 2], from `observation="cards"` [B, N + 1, 32]."""
    card_rows = observations[:, :-1]
    table_row = observations[:, -1]
    wiring = _wire(xp, card_rows, table_row)
    cards = dense("card_input", card_rows, width)
    table = dense("table_input", table_row, 2 * width)
    for block in range(depth):
        cards, table = _block(xp, dense, f"block{block}", cards, table, wiring)
    cards = _normalised(xp, cards)
    table = _normalised(xp, table)
    table = xp.maximum(dense("summary", xp.concatenate([table, cards.mean(1)], -1), 2 * width), 0)
    return _logits(xp, dense, card_rows, cards, table), dense("value_output", table, len(VALUE_HEADS))


def _block(xp: ModuleType, dense: Dense, name: str, cards: Array, table: Array, wiring: Wiring) -> tuple[Array, Array]:
    """Each card hears from the cards that bear on it, and from the table."""
    games, count, width = cards.shape
    hidden = 2 * width
    own = _normalised(xp, cards)

    by_suit = own.reshape(games, -1, RANKS, SUITS, width).mean(1)
    from_suit = dense(f"{name}.suit", _with_next_ranks(xp, by_suit, by_suit), hidden)
    # The suits run black, red, red, black, so mirroring pairs the two of a colour.
    by_colour = (by_suit[:, :, :2] + by_suit[:, :, :1:-1]) / 2
    from_colour = dense(f"{name}.colour", _with_next_ranks(xp, by_colour, by_colour[:, :, ::-1]), hidden)
    from_kin = from_suit + xp.concatenate([from_colour, from_colour[:, :, ::-1]], 2)

    padded = xp.pad(own, ((0, 0), (0, 1), (0, 0)))
    game = xp.arange(games)[:, None]
    neighbours = xp.concatenate([own, padded[game, wiring.above], padded[game, wiring.below]], -1)
    from_neighbours = dense(f"{name}.neighbours", neighbours, hidden)

    piles = wiring.piles.astype(own.dtype)
    pile_means = piles.swapaxes(1, 2) @ own / xp.maximum(piles.sum(1), 1)[..., None]
    from_pile = piles @ dense(f"{name}.pile", pile_means, hidden)

    overview = xp.concatenate([_normalised(xp, table), by_suit.mean((1, 2))], -1)
    overview = xp.maximum(dense(f"{name}.overview", overview, hidden), 0)
    from_kin += dense(f"{name}.table", overview, hidden)[:, None, None]

    heard = (from_neighbours + from_pile).reshape(games, -1, RANKS, SUITS, hidden) + from_kin[:, None]
    heard = xp.maximum(heard, 0).reshape(games, count, hidden)
    return cards + dense(f"{name}.card_update", heard, width), table + dense(f"{name}.table_update", overview, hidden)


def _with_next_ranks(xp: ModuleType, own: Array, others: Array) -> Array:
    """[B, ranks, kinds, 3 W] `own`, beside `others` one rank down and one rank up."""
    padded = xp.pad(others, ((0, 0), (1, 1), (0, 0), (0, 0)))
    return xp.concatenate([own, padded[:, :-2], padded[:, 2:]], -1)


def _normalised(xp: ModuleType, values: Array) -> Array:
    return values * (1 / xp.sqrt((values * values).mean(-1, keepdims=True) + 1e-6))


def _logits(xp: ModuleType, dense: Dense, card_rows: Array, cards: Array, table: Array) -> Array:
    """A move onto a card pairs the two cards. A draw is judged by the table, and by the card that it would bury."""
    games, count, _ = cards.shape
    outputs = dense("move_output", cards, _FIXED_TARGETS + 3)
    to_fixed, as_mover, as_parent, if_buried = xp.split(outputs, _FIXED_TARGETS + np.arange(3), -1)
    parents = _parent_rows(count)
    pairs = dense("mover", cards, _PAIR_WIDTH)[:, :, None] * dense("parent_output", cards, _PAIR_WIDTH)[:, parents]
    to_parents = pairs.sum(-1) + as_mover + as_parent[:, parents, 0]
    waste_top = _card_feature(card_rows, "in_waste") * _card_feature(card_rows, "uncovered")
    draw = dense("draw_output", table, 1) + (waste_top[..., None] * if_buried).sum(1)
    return xp.concatenate([draw, xp.concatenate([to_fixed, to_parents], -1).reshape(games, -1)], -1)


def _parent_rows(count: int) -> Array:
    """[N, 4] In the order of the card actions. Where a parent does not exist, the row is one of no account."""
    rank, suit = np.divmod(np.arange(count) % DECK, SUITS)
    is_red = np.isin(suit, (1, 2))[:, None]
    first_twins = SUITS * (rank[:, None] + 1) + np.where(is_red, (0, 3), (1, 2))
    return (np.hstack([first_twins, first_twins + DECK]) % count).astype(np.int32)


def _card_feature(card_rows: Array, name: str) -> Array:
    return card_rows[..., _LAYOUT["cards"].features.index(name)]


def _table_feature(table_row: Array, name: str) -> Array:
    return table_row[:, _LAYOUT["table"].features.index(name), None]


def _wire(xp: ModuleType, card_rows: Array, table_row: Array) -> Wiring:
    """Read the places back from the observation's scaled values."""
    count = card_rows.shape[1]
    column = xp.round(10 * _card_feature(card_rows, "column"))  # from 1, and 0 for none
    in_waste = _card_feature(card_rows, "in_waste")
    in_stock = _card_feature(card_rows, "in_stock")
    pile = column + (MAX_COLUMNS + 1) * in_waste + (MAX_COLUMNS + 2) * in_stock
    piles = pile[..., None] == np.arange(1, MAX_COLUMNS + 3, dtype=np.float32)

    columns = xp.round(10 * _table_feature(table_row, "columns"))
    dealt_stock = count - columns * (columns + 1) / 2
    talon_size = dealt_stock * (_table_feature(table_row, "stock") + _table_feature(table_row, "waste"))
    in_talon = _TALON_SLOTS + xp.round(talon_size * _card_feature(card_rows, "talon_place"))
    in_column = (column + 1) * (RANKS + 1) - 2 - xp.round(RANKS * _card_feature(card_rows, "cards_on_it"))
    slot = xp.where(column > 0, in_column, xp.where(pile > 0, in_talon, -1))

    return Wiring(piles, *_rows_in_next_slots(xp, slot.astype(np.int32)))


def _rows_in_next_slots(xp: ModuleType, slot: Array) -> tuple[Array, Array]:
    """[B, N] each: the row of the card one slot higher, and of the one a slot lower. N where there is none."""
    count = slot.shape[1]
    rows = xp.sort(slot * count + np.arange(count, dtype=np.int32)) % count  # by slot; faster than `argsort`
    place = xp.sort(rows * count + np.arange(count, dtype=np.int32)) % count  # of each card, in that order
    game = xp.arange(len(slot))[:, None]
    higher = rows[game, (place + 1) % count]
    lower = rows[game, (place - 1) % count]
    above = xp.where(slot[game, higher] == slot + 1, higher, count)
    below = xp.where(slot[game, lower] == slot - 1, lower, count)
    return above, below


def graph_shape(arrays: Arrays) -> tuple[int, int]:
    """The width and the depth of stored weights."""
    return len(arrays["card_input.bias"]), sum(key.endswith(".card_update.bias") for key in arrays)


def graph_logits(arrays: Arrays, games: GameBatch) -> Floats:
    """Run the weights in NumPy, in any variant."""
    layers = functools.partial(dense, arrays)
    logits = np.empty(games.masks().shape, np.float32)
    for start in range(0, len(games), _GAMES_AT_A_TIME):
        rows = slice(start, start + _GAMES_AT_A_TIME)
        logits[rows], _ = graph_outputs(np, layers, games[rows].observations(), *graph_shape(arrays))
    if games.options["moves"] == "all":
        logits += np.float32(DETOUR_BIAS) * ~GameBatch.of(games, moves="useful").masks()
    return logits
