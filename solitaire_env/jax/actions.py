"""Number the moves as the compiled env does. `moves` [N] is the set of places to which each card may go."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from solitaire_env.engine.actions import BY_DRAWS, BY_PILE, BY_RANK, BY_SUIT, CARD_TARGETS, FIRST_CARD_ACTION, SINGLE
from solitaire_env.engine.cardsets import NO_CARD, SUITS
from solitaire_env.engine.records import DOWN, PLACES, UP
from solitaire_env.game.rules import Rules
from solitaire_env.jax.rules import (
    Game,
    Table,
    cards_of,
    column_set,
    is_face_up,
    look_up,
    only,
    rank_of,
    reach_into_talon,
    suit_of,
)


class PlaceActions:
    """`actions="places"`, from the engine's action table.

    An id stands for a target and a slot. A slot is a source, and an offset that tells its cards apart, such as a suit.
    """

    def __init__(self, rules: Rules, action_table: np.void) -> None:
        self._rules = rules
        self._count = int(action_table["count"])
        source = action_table["source"][: self._count]
        self._target = action_table["target"][: self._count]  # [ids]
        self._numbering = action_table["numbering"][source, self._target]  # [ids]
        offset = np.arange(self._count) - action_table["first"][source, self._target]
        self._slot = (offset * PLACES + source).astype(np.int16)  # [ids]; no card is ever in that of `draw`
        # For each way of numbering, and each source, the set of targets that are numbered that way.
        self._targets_under = {int(kind): np.zeros(PLACES, np.int16) for kind in self._numbering}
        for kind, each_source, target in zip(self._numbering, source, self._target, strict=True):
            self._targets_under[kind][each_source] |= 1 << int(target)

    def moves_of(self, game: Game, table: Table, action: Array) -> Array:
        """[N] The moves that have this id, if they are legal."""
        numbering = jnp.asarray(self._numbering)[action]
        slot = jnp.asarray(self._slot)[action]
        in_slot = jnp.zeros(self._rules.cards, bool)
        for kind in self._targets_under:
            in_slot |= (numbering == kind) & (self._slots(game, table, kind) == slot)
        in_space = (action >= 0) & (action < self._count)
        return jnp.where(in_slot & in_space, only(jnp.asarray(self._target)[action]), 0)

    def mask(self, game: Game, table: Table, moves: Array) -> Array:
        """[ids] No two moves share an id, so adding up a slot's sets of targets joins them."""
        targets = jnp.zeros(self._count, jnp.int16)
        for kind, targets_of_source in self._targets_under.items():
            slots = np.unique(self._slot[self._numbering == kind])
            in_slot = self._slots(game, table, kind) == slots[:, None]  # [slots, N]
            targets_of_slot = in_slot.astype(jnp.int16) @ (moves & look_up(targets_of_source, game.place))
            slot_of_id = (self._slot[:, None] == slots).argmax(1).astype(np.int32)
            targets = jnp.where(self._numbering == kind, targets_of_slot[slot_of_id], targets)
        return (targets & only(self._target)) != 0

    def _slots(self, game: Game, table: Table, numbering: int) -> Array:
        """[N] The slot that each card is in, under one way of numbering."""
        cards = cards_of(self._rules)
        on_lower_pile = rank_of(cards) != look_up(table.up, suit_of(cards)) - 1
        offsets = {
            SINGLE: jnp.zeros_like(cards),
            BY_SUIT: suit_of(cards),
            BY_RANK: rank_of(cards),
            BY_PILE: suit_of(cards) + SUITS * on_lower_pile,
            BY_DRAWS: reach_into_talon(self._rules, game, table).draws,
        }
        return offsets[numbering].astype(jnp.int16) * PLACES + game.place


class CardActions:
    """`actions="cards"`: an id stands for a card's row and one of `CARD_TARGETS`. Twins must be in order."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules

    def moves_of(self, game: Game, table: Table, action: Array) -> Array:
        """[N] The moves that have this id, if they are legal. Moves to different gaps share one."""
        row, target = jnp.divmod(action - FIRST_CARD_ACTION, len(CARD_TARGETS))
        return jnp.where(np.arange(self._rules.cards) == row, self._places(game, table)[target], 0)

    def mask(self, game: Game, table: Table, moves: Array) -> Array:
        """[ids]"""
        by_card = (moves[:, None] & self._places(game, table)) != 0
        return jnp.pad(by_card.ravel(), (FIRST_CARD_ACTION, 0))

    def _places(self, game: Game, table: Table) -> Array:
        """[7] The set of places that each of `CARD_TARGETS` stands for."""
        gap = table.top == NO_CARD
        first_twin = is_face_up(game)[table.top] & (game.place[table.top] == np.arange(self._rules.columns))
        first_suit = suit_of(table.top) < SUITS // 2  # clubs and diamonds come before hearts and spades
        places = {
            "up": only(UP),
            "down": only(DOWN),
            "gap": column_set(gap),
            "parent_1": column_set(~gap & first_twin & first_suit),
            "parent_2": column_set(~gap & first_twin & ~first_suit),
            "twin_of_parent_1": column_set(~gap & ~first_twin & first_suit),
            "twin_of_parent_2": column_set(~gap & ~first_twin & ~first_suit),
        }
        return jnp.stack([places[name] for name in CARD_TARGETS])
