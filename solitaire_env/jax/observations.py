"""The observations, value for value as `SolitaireEnv` documents them. `observation_map` gives their order."""

from collections.abc import Callable, Mapping

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from solitaire_env.engine.cardsets import DECK, NO_CARD, RANKS, SUITS
from solitaire_env.engine.observation import CARD_CODES, MAX_IDLE_REDEALS
from solitaire_env.engine.records import DOWN, MAX_COLUMNS, UP
from solitaire_env.game.options import ObservationPart, observation_map
from solitaire_env.game.rules import ANY_CARD, Rules
from solitaire_env.jax.rules import (
    TALON,
    Game,
    Table,
    builds_on,
    cards_of,
    columns_taking,
    goes_down,
    goes_up,
    is_face_up,
    is_home,
    is_uncovered,
    look_up,
    may_fill,
    rank_of,
    reach_into_talon,
    suit_of,
)

Features = Mapping[str, ArrayLike]

_ONE_DECK = np.arange(DECK, dtype=np.int8)
_TENTH = np.float32(1 / 10)


def observe(rules: Rules, game: Game, table: Table, observation: str) -> Array:
    layout = observation_map(rules, observation)
    if observation == "cards":
        card_rows = _stack(layout["cards"], _card_rows(rules, game, table))
        return jnp.vstack([card_rows, _stack(layout["table"], _table_row(rules, game, table))])
    parts: dict[str, Callable[[], Mapping[str, ArrayLike] | Array]] = {
        "counts": lambda: _counts(rules, game, table),
        "foundations": lambda: _foundations(rules, table),
        "waste": lambda: _waste(rules, game, table),
        "columns": lambda: _columns(rules, game, table),
        "face_up": lambda: _face_up(rules, game),
        "talon": lambda: _talon(rules, game, table, peeks=observation == "open"),
        "unseen": lambda: (~game.seen).reshape(rules.decks, DECK).mean(0, dtype=jnp.float32),
        "hidden": lambda: _hidden(rules, game, table),
    }
    return jnp.concatenate([_stack(part, parts[name]()).ravel() for name, part in layout.items()])


def _stack(part: ObservationPart, values: Features | Array) -> Array:
    """A part's values as float32, with its named features along the last axis."""
    if not isinstance(values, Mapping):
        return values.astype(jnp.float32)
    return jnp.stack([jnp.asarray(values[name], jnp.float32) for name in part.features], axis=-1)


def _share(part: Array, whole: int) -> Array:
    return jnp.minimum(part.astype(jnp.float32) / max(whole, 1), 1)


def _code(card: ArrayLike) -> Features:
    return {name: jnp.asarray(CARD_CODES[name])[card] for name in ("rank", "colour", "suit")}


def _card_where(rules: Rules, found: Array) -> Array:
    """[...] The card of the row that is marked in `found` [..., N], or NO_CARD."""
    return jnp.where(found, cards_of(rules), NO_CARD).min(-1)


def _talon_card(rules: Rules, game: Game, index: Array, peeks: bool = False) -> Array:
    shown = (game.place == TALON) & (game.seen | peeks)
    return _card_where(rules, shown & (game.index == index.astype(jnp.int8)[..., None]))


def _takes_any(card: ArrayLike, children: ArrayLike, chosen: ArrayLike = True) -> Array:
    """[...] Whether one of the chosen `children` could be built on each card."""
    return (builds_on(children, jnp.expand_dims(card, -1)) & chosen).any(-1)


def _card_features(rules: Rules, game: Game, table: Table, card: ArrayLike) -> Features:
    """What holds for a card wherever it is."""
    in_play = (~is_home(game)).reshape(rules.decks, DECK).any(0)
    return {
        **_code(card),
        "goes_up": goes_up(table, card),
        "goes_down": goes_down(table, card),
        "unneeded": jnp.less(card, NO_CARD) & ~_takes_any(card, _ONE_DECK, in_play),
        "takes_run": _takes_any(card, table.lead),
    }


def _counts(rules: Rules, game: Game, table: Table) -> Features:
    redeals_left = 1.0 if rules.passes is None else _share(rules.passes - 1 - game.redeals, rules.passes - 1)
    return {
        "stock": _share(table.talon_size - game.waste_size, rules.stock_size),
        "waste": _share(game.waste_size, rules.stock_size),
        "redeals_left": redeals_left,
        "idle_redeals": _share(game.idle_redeals, MAX_IDLE_REDEALS),
        "face_down": _share(table.face_down.sum(), rules.cards - rules.stock_size - rules.columns),
        "home": _share(is_home(game).sum(), rules.cards),
    }


def _foundations(rules: Rules, table: Table) -> Array:
    second = jnp.zeros(SUITS, jnp.int8)
    if rules.decks == 2:
        second = table.second_up
    if rules.two_way:
        second = table.down
    return _share(jnp.stack([table.up, second]), RANKS)


def _waste(rules: Rules, game: Game, table: Table) -> Features:
    top = game.waste_size - 1
    after_draw = jnp.minimum(game.waste_size + rules.draw, table.talon_size) - 1
    coming = jnp.where(after_draw > top, after_draw, -1)
    cards = _talon_card(rules, game, jnp.stack([top, top - 1, coming]))
    return {**_card_features(rules, game, table, cards), "fits_column": columns_taking(rules, table, cards) != 0}


def _columns(rules: Rules, game: Game, table: Table) -> Features:
    waste = _talon_card(rules, game, game.waste_size - 1)
    empty = table.top == NO_CARD
    lead = _code(table.lead)
    return {
        **_card_features(rules, game, table, table.top),
        "takes_waste": jnp.where(empty, may_fill(rules, waste), builds_on(waste, table.top)),
        "empty": empty,
        "lead_fits_column": columns_taking(rules, table, table.lead) != 0,
        "lead_fits_waste": builds_on(table.lead, waste),
        "lead_rank": lead["rank"],
        "lead_colour": lead["colour"],
        "face_up": _share(jnp.where(empty, 0, rank_of(table.lead) - rank_of(table.top) + 1), RANKS),
        "face_down": _share(table.face_down, rules.columns - 1),
        "any_face_down": table.face_down > 0,
    }


def _face_up(rules: Rules, game: Game) -> Array:
    in_column = game.seen & (game.place == np.arange(rules.columns, dtype=np.int8)[:, None])
    return in_column.reshape(rules.columns, rules.decks, DECK).any(1)


def _talon(rules: Rules, game: Game, table: Table, peeks: bool) -> Features:
    """The stock from its next card on, and then the waste from its bottom."""
    turn = np.arange(rules.stock_size, dtype=np.int32)
    stock_size = table.talon_size - game.waste_size
    index = jnp.where(turn < stock_size, game.waste_size + turn, turn - stock_size)
    present = turn < table.talon_size
    cards = _talon_card(rules, game, jnp.where(present, index, -1), peeks)
    return {**_code(cards), "in_waste": present & (turn >= stock_size)}


def _hidden(rules: Rules, game: Game, table: Table) -> Features:
    """Each column's face-down cards, the next to turn first."""
    columns = np.arange(rules.columns, dtype=np.int8)
    index = table.face_down[:, None] - 1 - columns[:-1]  # [C, C - 1]
    return _code(
        _card_where(rules, ~game.seen & (game.place == columns[:, None, None]) & (game.index == index[..., None]))
    )


def _nearness(steps: Array) -> Array:
    return jnp.where(steps >= 0, 1 / (1 + jnp.abs(steps).astype(jnp.float32)), 0)


def _card_rows(rules: Rules, game: Game, table: Table) -> Features:
    cards = cards_of(rules)
    rank = rank_of(cards)
    suit = suit_of(cards)
    talon = reach_into_talon(rules, game, table)
    reachable = talon.this_pass | talon.after_redeal
    kinds = {
        **_card_features(rules, game, table, _ONE_DECK),
        "fits_card": builds_on(_ONE_DECK[:, None], table.top).any(-1),
        "fits_gap": may_fill(rules, _ONE_DECK) & (table.top == NO_CARD).any(),
        "may_fill": may_fill(rules, _ONE_DECK),
        "takes_talon_card": _takes_any(_ONE_DECK, _ONE_DECK, reachable.reshape(rules.decks, DECK).any(0)),
    }
    face_up = is_face_up(game)
    face_down = jnp.where(face_up, look_up(table.face_down, game.place), 0)
    leads_run = face_up & (cards == look_up(table.lead, game.place))
    in_talon = game.seen & (game.place == TALON)
    talon_place = jnp.where(in_talon, game.index + 1, 0)
    return {
        **{name: jnp.tile(values, rules.decks) for name, values in kinds.items()},
        "near_up": _nearness(rank - look_up(table.up, suit)),
        "near_second_up": _nearness(rank - look_up(table.second_up, suit)),
        "near_down": _nearness(RANKS - 1 - rank - look_up(table.down, suit)),
        "unseen": ~game.seen,
        "on_up": game.place == UP,
        "on_down": game.place == DOWN,
        "in_column": face_up,
        "in_waste": in_talon & (game.index < game.waste_size),
        "in_stock": in_talon & (game.index >= game.waste_size),
        "uncovered": is_uncovered(rules, game, table),
        "leads_run": leads_run,
        "covers_face_down": leads_run & (face_down > 0),
        "column": jnp.where(face_up, game.place + 1, 0) * _TENTH,
        "face_down": face_down * _TENTH,
        "cards_on_it": _share(jnp.where(face_up, rank - rank_of(look_up(table.top, game.place)), 0), RANKS),
        "this_pass": talon.this_pass,
        "after_redeal": talon.after_redeal,
        "near_draw": _nearness(jnp.where(reachable, talon.draws, -1)),
        "on_beat": in_talon & (talon_place % rules.draw == 0),
        "talon_place": talon_place.astype(jnp.float32) / jnp.maximum(table.talon_size, 1),
        "ends_talon": in_talon & (talon_place == table.talon_size),
    }


def _table_row(rules: Rules, game: Game, table: Table) -> Features:
    heights = _foundations(rules, table)
    face_down = jnp.pad(table.face_down, (0, MAX_COLUMNS - rules.columns)) * _TENTH
    suits = ("clubs", "diamonds", "hearts", "spades")
    return {
        "zero": 0,
        **_counts(rules, game, table),
        **{f"up_{name}": heights[0, suit] for suit, name in enumerate(suits)},
        **{f"second_{name}": heights[1, suit] for suit, name in enumerate(suits)},
        "gaps": (table.top == NO_CARD).sum() * _TENTH,
        "columns": rules.columns * _TENTH,
        "second_deck": rules.decks == 2,
        "two_way": rules.two_way,
        "draw": rules.draw * _TENTH,
        "any_fill": rules.fill == ANY_CARD,
        "unlimited": rules.passes is None,
        **{f"face_down_{column + 1}": face_down[column] for column in range(MAX_COLUMNS)},
    }
