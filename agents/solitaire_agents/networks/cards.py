"""The network that shares its weights between cards, run in NumPy. `CardPolicy` is the same one in torch.

Each card's row is encoded alike. A move is scored from its card's code, its target's, its relatives' and the table's.
"""

import functools
import itertools
from typing import Any, NamedTuple

import numpy as np

from solitaire_agents.networks.agent import dense
from solitaire_agents.networks.weights import Arrays
from solitaire_env import GameBatch, observation_map
from solitaire_env.engine import (
    CARD_TARGETS,
    DECK,
    DRAW_ACTION,
    FIRST_CARD_ACTION,
    RANKS,
    ROW_WIDTH,
    SUITS,
    Floats,
    Integers,
)

CODE_WIDTH = 32  # of a card
CONTEXT_WIDTH = 64  # of the table
CARD_MOVE_WIDTH = 96  # of a move's first layer
HEAD_WIDTH = 32  # of its second
POOL_GAIN = 4  # a mean over all cards varies little
_NO_ROW = -1
_GAMES_AT_A_TIME = 128  # so that the arrays stay in the cache

# A group's cards, as a step in rank and the bits of the suit that flip. Their codes are summed, twins included.
_SAME_SUIT = (0b00,)
_SAME_COLOUR = (0b00, 0b11)
_OTHER_COLOUR = (0b01, 0b10)
_GROUPS = {
    "alike": (0, _SAME_COLOUR),
    "children": (-1, _OTHER_COLOUR),
    "grandchildren": (-2, _SAME_COLOUR),
    "parents": (1, _OTHER_COLOUR),
    "above": (1, _SAME_SUIT),
    "below": (-1, _SAME_SUIT),
    "two_above": (2, _SAME_SUIT),
    "two_below": (-2, _SAME_SUIT),
}
GROUP_COUNT = len(("card", "target", *_GROUPS))
MOVE_KINDS = ("up", "down", "gap", "card", "draw")
_ON_A_CARD = MOVE_KINDS.index("card")
_A_DRAW = MOVE_KINDS.index("draw")
_CARD_FEATURES = observation_map("gilbert", "cards")["cards"].features  # the same in every variant
_IN_WASTE = _CARD_FEATURES.index("in_waste")
_UNCOVERED = _CARD_FEATURES.index("uncovered")


class Wiring(NamedTuple):
    """For some moves, which rows' codes are summed into each of their groups."""

    games: Integers  # by move
    kinds: Integers
    rows: Integers  # of all games' rows end to end: each move's groups in turn
    sizes: Integers  # of the groups


@functools.cache
def _rows_by_action(cards: int) -> Integers:
    """Shape (card actions + 1, groups, copies). The last entry is for a draw onto an empty waste."""
    table = np.full((cards * len(CARD_TARGETS) + 1, GROUP_COUNT, 2 * cards // DECK), _NO_ROW)
    for action, (row, target) in enumerate(itertools.product(range(cards), CARD_TARGETS)):
        rank, suit = divmod(row % DECK, SUITS)
        groups = {
            name: _rows_of(rank + step, sorted(suit ^ flip for flip in flips), cards)
            for name, (step, flips) in _GROUPS.items()
        }
        parent = CARD_TARGETS.index(target) - _ON_A_CARD
        onto = groups["parents"][parent : parent + 1] if parent >= 0 else []
        for place, rows in enumerate([[row], onto, *groups.values()]):
            table[action, place, : len(rows)] = rows
    return table


@functools.cache
def _group_sizes(cards: int) -> Integers:
    sizes: Integers = (_rows_by_action(cards) != _NO_ROW).sum(axis=2)
    return sizes


def _rows_of(rank: int, suits: list[int], cards: int) -> list[int]:
    if not 0 <= rank < RANKS:
        return []
    return [first + rank * SUITS + suit for first in range(0, cards, DECK) for suit in suits]


def wire_moves(observations: Floats, games: Integers, actions: Integers) -> Wiring:
    """A draw is scored as a move of the card that it buries."""
    cards = observations.shape[1] - 1
    entries = actions - FIRST_CARD_ACTION
    kinds = np.minimum(entries % len(CARD_TARGETS), _ON_A_CARD)
    draws = (actions == DRAW_ACTION).nonzero()[0]
    on_top = observations[games[draws], :cards, _IN_WASTE] * observations[games[draws], :cards, _UNCOVERED]
    buried_entries = on_top.argmax(axis=1) * len(CARD_TARGETS)
    entries[draws] = np.where(on_top.any(axis=1), buried_entries, -1)
    kinds[draws] = _A_DRAW
    table = _rows_by_action(cards)[entries]
    first_rows = games * (cards + 1)  # each game has one more row, for its table
    rows = (table + first_rows[:, np.newaxis, np.newaxis])[table != _NO_ROW]
    return Wiring(games, kinds, rows, _group_sizes(cards)[entries].ravel())


def card_weight_shapes() -> dict[str, tuple[int, int]]:
    """By layer, its outputs and inputs."""
    return {
        "card_layer": (CODE_WIDTH, ROW_WIDTH),
        "context_layer": (CONTEXT_WIDTH, CODE_WIDTH + ROW_WIDTH),
        "broadcast_layer": (CARD_MOVE_WIDTH, CONTEXT_WIDTH),
        "move_layer": (CARD_MOVE_WIDTH, GROUP_COUNT * CODE_WIDTH),
        "kind_layer": (CARD_MOVE_WIDTH, len(MOVE_KINDS)),
        "head_layer": (HEAD_WIDTH, CARD_MOVE_WIDTH),
        "score_layer": (len(MOVE_KINDS), HEAD_WIDTH),
    }


def card_logits(arrays: Arrays, games: GameBatch) -> Floats:
    """The weights suit any variant, whichever one they were trained on."""
    masks = games.masks()
    logits = np.zeros(masks.shape, np.float32)
    for start in range(0, len(games), _GAMES_AT_A_TIME):
        part = slice(start, start + _GAMES_AT_A_TIME)
        rows, actions = masks[part].nonzero()
        logits[start + rows, actions] = _score(arrays, games[part].observations(), rows, actions)
    return logits


def _score(arrays: Arrays, observations: Floats, games: Integers, actions: Integers) -> Any:
    from scipy.sparse import csr_array  # slow to import

    def apply(layer: str, inputs: Floats) -> Any:
        return dense(arrays, f"layers.{layer}", inputs, card_weight_shapes()[layer][0])

    wiring = wire_moves(observations, games, actions)
    codes = _relu(apply("card_layer", observations.reshape(-1, ROW_WIDTH)))
    pooled = codes.reshape(*observations.shape[:2], CODE_WIDTH)[:, :-1].mean(axis=1)
    context = _relu(apply("context_layer", np.hstack([POOL_GAIN * pooled, observations[:, -1]])))
    bounds = np.append(0, wiring.sizes.cumsum())
    members = np.ones(len(wiring.rows), np.float32)
    groups = csr_array((members, wiring.rows, bounds), shape=(len(wiring.sizes), len(codes))) @ codes
    first = apply("move_layer", groups.reshape(len(games), GROUP_COUNT * CODE_WIDTH))
    first += apply("broadcast_layer", context)[games]
    first += apply("kind_layer", np.eye(len(MOVE_KINDS), dtype=np.float32))[wiring.kinds]
    heads = apply("score_layer", _relu(apply("head_layer", _relu(first))))
    return heads[np.arange(len(games)), wiring.kinds]


def _relu(values: Floats) -> Floats:
    return np.maximum(values, 0, out=values)
