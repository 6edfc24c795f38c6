"""The rules, as comparisons and sums over the cards of one game."""

import functools
import operator
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike
from numpy.typing import NDArray

from solitaire_env.engine.cardsets import DECK, NO_CARD, RANKS, SUITS
from solitaire_env.engine.records import DOWN, MAX_COLUMNS, UP, WASTE
from solitaire_env.game.rules import ANY_CARD, RANK_NAMES, Rules

# Facts about cards. Each function works on whole arrays.
#
# A card is `4 * rank + suit`, with Ace = 0 and the suits in the order clubs, diamonds, hearts, spades.

DIAMONDS = 1
HEARTS = 2


def cards_of(rules: Rules) -> NDArray[np.int8]:
    """[N] The card in each row: one deck in order, and then its twins."""
    return np.tile(np.arange(DECK, dtype=np.int8), rules.decks)


def rank_of(card: ArrayLike) -> Array:
    return jnp.right_shift(card, 2)


def suit_of(card: ArrayLike) -> Array:
    return jnp.bitwise_and(card, SUITS - 1)


def is_red(card: ArrayLike) -> Array:
    return (suit_of(card) == DIAMONDS) | (suit_of(card) == HEARTS)


def builds_on(card: ArrayLike, parent: ArrayLike) -> Array:
    """Whether `card` may lie on `parent` in a column. NO_CARD fits nowhere and takes nothing."""
    one_lower = rank_of(card) + 1 == rank_of(parent)
    return one_lower & (is_red(card) != is_red(parent)) & jnp.less(parent, NO_CARD)


def may_fill(rules: Rules, card: ArrayLike) -> Array:
    """Whether an empty column takes the card."""
    if rules.fill == ANY_CARD:
        return jnp.less(card, NO_CARD)
    return rank_of(card) == RANK_NAMES.index(rules.fill)


def look_up(values: Array | NDArray[np.signedinteger], index: ArrayLike) -> Array:
    """`values[index]` in a short table, and 0 past its end. Unlike a gather, it fuses into vector code."""
    found = jnp.zeros(jnp.shape(index), values.dtype)
    for position, value in enumerate(values):
        found = jnp.where(jnp.equal(index, position), value, found)
    return found


# The rules, as comparisons and sums over the cards of one game.
#
# Shapes: N cards and C columns. A set of places is an int16 with a bit for each place.

TALON = WASTE  # the waste and the stock are one place, in drawing order
_ROWS_COUNTED_AT_ONCE = DECK // 2
_ROW_BITS = 7


class Game(NamedTuple):
    """A position, with a row for each card. `place` and `index` peek: they say where the unseen cards are."""

    place: Array  # int8 [N]: a column's number, TALON, UP or DOWN
    # int8 [N]: the cards before it in the talon, the cards under it if face down, or its Ace pile; else 0
    index: Array  # type: ignore[assignment]
    seen: Array  # bool [N]
    waste_size: Array  # int32 []: the talon's first cards are the waste, and the rest the stock
    redeals: Array  # int32 []
    idle_redeals: Array  # int32 []: redeals since a card last moved
    moves_played: Array  # int32 []


class Table(NamedTuple):
    """The piles of a game as the player sees them. A pile that the rules lack counts as full."""

    top: Array  # int8 [C]: each column's uncovered card, or NO_CARD
    lead: Array  # int8 [C]: its first face-up card, or NO_CARD
    face_down: Array  # int8 [C]
    up: Array  # int8 [SUITS]: the height of the higher Ace pile
    second_up: Array  # int8 [SUITS]: of the lower one
    down: Array  # int8 [SUITS]: of the King pile
    talon_size: Array  # int32 []


class Talon(NamedTuple):
    """Which cards draws alone can bring to the top of the waste."""

    this_pass: Array  # bool [N]
    after_redeal: Array  # bool [N]: only in the next pass
    draws: Array  # int32 [N]: the fewest that do it, with a redeal counted as one


def only(place: ArrayLike) -> Array:
    """The set that holds one place."""
    return jnp.left_shift(jnp.int16(1), jnp.asarray(place, jnp.int16))


def column_set(chosen: Array | list[Array]) -> Array:
    """The set of the columns that are marked along the first axis of `chosen`."""
    return functools.reduce(operator.or_, [jnp.where(marks, only(column), 0) for column, marks in enumerate(chosen)])


def deal(rules: Rules, key: Array) -> Game:
    """Shuffle, and lay out columns of 1, 2, 3, ... cards and the stock."""
    order = _ranking(_random_keys(key, rules.cards)).astype(jnp.int8)
    pile_starts = np.cumsum(np.arange(rules.columns + 1), dtype=np.int8)  # the columns, and then the stock
    pile = (order >= pile_starts[1:, None]).sum(0, dtype=jnp.int8)
    index = order - look_up(pile_starts, pile)
    place = jnp.where(pile < rules.columns, pile, TALON)
    seen = (place != TALON) & (index == place)
    zero = jnp.int32(0)
    return Game(place, jnp.where(seen, 0, index), seen, zero, zero, zero, zero)


def resample(rules: Rules, game: Game, key: Array) -> Game:
    """Shuffle the unseen cards over their places. The result does not depend on where they were."""
    game = order_twins(rules, game)
    last = jnp.uint32(2**32 - 1)
    location = game.place.astype(jnp.uint32) * rules.cards + game.index.astype(jnp.uint32)
    slot = _ranking(jnp.where(game.seen, last, location))
    new_slot = _ranking(jnp.where(game.seen, last, _random_keys(key, rules.cards)))
    takes_over = new_slot[:, None] == slot  # [N, N]: a card, and whose place it takes
    return game._replace(
        place=jnp.where(game.seen, game.place, jnp.where(takes_over, game.place, 0).max(1)),
        index=jnp.where(game.seen, game.index, jnp.where(takes_over, game.index, 0).max(1)),
    )


def _random_keys(key: Array, count: int) -> Array:
    """[count] Random numbers to sort by. The lowest bits are the row's number, so that no two are equal."""
    return (jax.random.bits(key, (count,), jnp.uint32) << _ROW_BITS) | np.arange(count, dtype=np.uint32)


def _ranking(keys: Array) -> Array:
    """[N] How many keys are lower than each. On a CPU, counting in pieces is several times as fast as a sort."""
    pieces = keys.reshape(-1, _ROWS_COUNTED_AT_ONCE, 1)
    counts: list[Array] = [(piece < keys).sum(0, dtype=jnp.int32) for piece in pieces]
    return functools.reduce(operator.add, counts)


def look_at(rules: Rules, game: Game) -> Table:
    cards = cards_of(rules)
    in_column = game.place == np.arange(rules.columns, dtype=np.int8)[:, None]  # [C, N]
    face_up = in_column & game.seen
    top, lead, face_down = _min_max_and_sum(
        jnp.where(face_up, cards, NO_CARD),
        jnp.where(face_up, cards, 0),
        (in_column & ~game.seen).astype(jnp.int8),
    )

    def heights(in_pile: Array) -> Array:
        return in_pile.reshape(-1, SUITS).sum(0, dtype=jnp.int8)

    full = jnp.full(SUITS, RANKS, jnp.int8)
    return Table(
        top=top,
        lead=jnp.where(top == NO_CARD, NO_CARD, lead),
        face_down=face_down,
        up=heights((game.place == UP) & (game.index == 0)),
        second_up=heights((game.place == UP) & (game.index == 1)) if rules.decks == 2 else full,
        down=heights(game.place == DOWN) if rules.two_way else full,
        talon_size=(game.place == TALON).sum(dtype=jnp.int32),
    )


def _min_max_and_sum(for_min: Array, for_max: Array, for_sum: Array) -> tuple[Array, ...]:
    """[C] each, from [C, N]. One pass over the three is faster than a pass over each."""

    def join(left: tuple[Array, ...], right: tuple[Array, ...]) -> tuple[Array, ...]:
        return jnp.minimum(left[0], right[0]), jnp.maximum(left[1], right[1]), left[2] + right[2]

    start = (np.int8(NO_CARD), np.int8(0), np.int8(0))
    return tuple(jax.lax.reduce((for_min, for_max, for_sum), start, join, dimensions=(1,)))


def goes_up(table: Table, card: ArrayLike) -> Array:
    """Whether an Ace pile accepts the card."""
    rank = rank_of(card)
    suit = suit_of(card)
    return ((rank == look_up(table.up, suit)) | (rank == look_up(table.second_up, suit))) & (rank < RANKS)


def goes_down(table: Table, card: ArrayLike) -> Array:
    """Whether a King pile accepts the card."""
    return rank_of(card) == RANKS - 1 - look_up(table.down, suit_of(card))


def goes_home(table: Table, card: ArrayLike) -> Array:
    return goes_up(table, card) | goes_down(table, card)


def columns_taking(rules: Rules, table: Table, card: ArrayLike) -> Array:
    """The set of the columns that accept the card."""
    return column_set([jnp.where(top == NO_CARD, may_fill(rules, card), builds_on(card, top)) for top in table.top])


def is_face_up(game: Game) -> Array:
    """[N] Whether the card is face up in a column."""
    return game.seen & (game.place < MAX_COLUMNS)


def is_home(game: Game) -> Array:
    """[N] Whether the card is on a foundation."""
    return (game.place == UP) | (game.place == DOWN)


def is_uncovered(rules: Rules, game: Game, table: Table) -> Array:
    """[N] Whether the card is on top of a column, a foundation or the waste."""
    cards = cards_of(rules)
    rank = rank_of(cards)
    suit = suit_of(cards)
    own_ace_pile = jnp.where(game.index == 0, look_up(table.up, suit), look_up(table.second_up, suit))
    tops_column: Array = is_face_up(game) & (cards == look_up(table.top, game.place))
    tops_waste = (game.place == TALON) & (game.index == game.waste_size - 1)
    tops_ace_pile = (game.place == UP) & (rank == own_ace_pile - 1)
    tops_king_pile = (game.place == DOWN) & (rank == RANKS - look_up(table.down, suit))
    return tops_column | tops_waste | tops_ace_pile | tops_king_pile


def can_redeal(rules: Rules, game: Game) -> Array:
    pass_left = True if rules.passes is None else game.redeals + 1 < rules.passes
    return (game.waste_size > 0) & pass_left


def can_draw(rules: Rules, game: Game, table: Table) -> Array:
    return (game.waste_size < table.talon_size) | can_redeal(rules, game)


def reach_into_talon(rules: Rules, game: Game, table: Table) -> Talon:
    """A card not yet seen counts as out of reach."""
    known = (game.place == TALON) & game.seen
    waste_size = game.index.astype(jnp.int32) + 1  # that puts the card on top
    ahead = waste_size - game.waste_size
    this_pass = known & (ahead >= 0) & ((ahead % rules.draw == 0) | (waste_size == table.talon_size))
    after_redeal = known & ~this_pass & (waste_size % rules.draw == 0) & can_redeal(rules, game)
    rest_of_pass = _draws_to_turn(rules, table.talon_size - game.waste_size)
    draws = jnp.where(this_pass, _draws_to_turn(rules, ahead), rest_of_pass + 1 + waste_size // rules.draw)
    return Talon(this_pass, after_redeal, draws)


def _draws_to_turn(rules: Rules, cards: Array) -> Array:
    return (cards + rules.draw - 1) // rules.draw


def legal_moves(rules: Rules, game: Game, table: Table, direct: bool) -> Array:
    """[N] The set of places to which each card may move. With `direct`, after the draws that reach the card."""
    cards = cards_of(rules)
    free = is_uncovered(rules, game, table) & ~is_won(game)
    if direct:
        talon = reach_into_talon(rules, game, table)
        free |= talon.this_pass | talon.after_redeal
    if rules.decks == 2:  # two equal Ace piles offer one card, that of the second
        free &= ~((game.place == UP) & (game.index == 0) & look_up(table.up == table.second_up, suit_of(cards)))
    return (
        jnp.where(free | is_face_up(game), columns_taking(rules, table, cards), 0)
        | jnp.where(free & goes_up(table, cards) & (game.place != UP), only(UP), 0)
        | jnp.where(free & goes_down(table, cards), only(DOWN), 0)
    )


def useful_moves(rules: Rules, game: Game, table: Table, direct: bool) -> Array:
    """[N] The legal moves, less the five kinds that `SolitaireEnv` lists under "Action mask"."""
    cards = cards_of(rules)
    leads = is_face_up(game) & (cards == look_up(table.lead, game.place))
    whole_column = leads & (look_up(table.face_down, game.place) == 0)
    part_of_run = is_face_up(game) & ~leads
    columns = only(rules.columns) - 1
    gaps = column_set(table.top == NO_CARD)
    later_gaps = gaps & (gaps - 1)
    homeward_tops = column_set(goes_home(table, table.top))
    needless_splits = jnp.where(_uncovers_homeward_card(rules, game, table), homeward_tops, columns)
    useless = (
        later_gaps
        | jnp.where(whole_column, gaps, 0)
        | jnp.where(part_of_run, needless_splits, 0)
        | jnp.where(whole_column & may_fill(rules, cards), homeward_tops, 0)
    )
    return jnp.where(is_home(game), 0, legal_moves(rules, game, table, direct) & ~useless)


def _uncovers_homeward_card(rules: Rules, game: Game, table: Table) -> Array:
    """[N] For a card in a run, whether the face-up card beneath it can go home."""
    cards = cards_of(rules)
    homeward = game.seen & goes_home(table, cards)
    in_column = game.place == np.arange(rules.columns, dtype=np.int8)[:, None]
    rank_bit = jnp.int16(1) << rank_of(cards)
    homeward_ranks = jnp.where(in_column & homeward, rank_bit, 0).sum(1, dtype=jnp.int16)  # [C], a bit for each rank
    rank_beneath: Array = rank_bit << 1
    return (look_up(homeward_ranks, game.place) & rank_beneath) != 0


def draw(rules: Rules, game: Game, table: Table) -> Game:
    """Turn cards onto the waste, or on an empty stock turn the waste over."""
    redeal = game.waste_size == table.talon_size
    waste_size = jnp.where(redeal, 0, jnp.minimum(game.waste_size + rules.draw, table.talon_size))
    return game._replace(
        seen=game.seen | ((game.place == TALON) & (game.index < waste_size)),
        waste_size=waste_size,
        redeals=game.redeals + redeal,
        idle_redeals=game.idle_redeals + redeal,
        moves_played=game.moves_played + 1,
    )


def look_through_stock(rules: Rules, game: Game) -> Game:
    """On a new deal, draw the whole stock and turn the waste over."""
    return game._replace(
        seen=game.seen | (game.place == TALON),
        redeals=game.redeals + 1,
        idle_redeals=game.idle_redeals + 1,
        moves_played=_draws_to_turn(rules, jnp.int32(rules.stock_size)) + 1,
    )


def move(rules: Rules, game: Game, table: Table, row: Array, target: Array) -> Game:
    """Make a legal move of the card in `row` to the place `target`, after any draws that it needs."""
    cards = jnp.asarray(cards_of(rules))
    source = game.place[row]
    from_talon = source == TALON
    in_source = game.place == source
    lies_on_it = in_source & is_face_up(game) & (cards < cards[row])
    lifted = (np.arange(rules.cards) == row) | lies_on_it

    lifts_whole_run = (source < MAX_COLUMNS) & (cards[row] == table.lead[source])
    turned = lifts_whole_run & in_source & ~game.seen & (game.index == table.face_down[source] - 1)
    closes_up = from_talon & in_source & (game.index > game.index[row])
    to_second_pile = (target == UP) & (rank_of(cards[row]) < table.up[suit_of(cards[row])])
    talon = reach_into_talon(rules, game, table)
    return Game(
        place=jnp.where(lifted, target, game.place),
        index=jnp.where(lifted | turned, lifted & to_second_pile, game.index - closes_up),
        seen=game.seen | turned,
        waste_size=jnp.where(from_talon, game.index[row], game.waste_size),
        redeals=game.redeals + talon.after_redeal[row],
        idle_redeals=jnp.int32(0),
        moves_played=game.moves_played + jnp.where(from_talon, talon.draws[row], 0) + 1,
    )


def only_runs_left(game: Game) -> Array:
    """Then the lowest card in play can always go home, so the game is as good as won."""
    return (is_face_up(game) | is_home(game)).all()


def finish(rules: Rules, game: Game) -> Game:
    """Send every card home from a position with only runs left."""
    in_play = ~is_home(game)
    return game._replace(
        place=jnp.where(in_play, UP, game.place),
        index=jnp.asarray(np.arange(rules.cards) // DECK, jnp.int8),
        moves_played=game.moves_played + in_play.sum(dtype=jnp.int32),
    )


def is_won(game: Game) -> Array:
    return is_home(game).all()


def order_twins(rules: Rules, game: Game) -> Game:
    """Put twins in the rows that card observations and actions give them.

    The first row goes to the one met first among the Ace piles, the columns, the talon and the unseen cards.
    """
    if rules.decks == 1:
        return game
    order = jnp.where(game.place == UP, -2, game.place) + game.index.astype(jnp.int32)
    first, second = jnp.where(game.seen, order, TALON + rules.cards).reshape(2, DECK)

    def ordered(values: Array) -> Array:
        twins = values.reshape(2, DECK)
        return jnp.where(first > second, twins[::-1], twins).ravel()

    return game._replace(place=ordered(game.place), index=ordered(game.index), seen=ordered(game.seen))
