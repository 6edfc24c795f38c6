"""Shuffle and deal, and handle the cards that the player has not seen."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solitaire_env.engine.cardsets import ACES, DECK, EVERY_CARD, SUITS, only
from solitaire_env.engine.lowlevel.intrinsics import count_ones, record_viewer, short_range, stack_allocator
from solitaire_env.engine.lowlevel.jit import kernel
from solitaire_env.engine.records import MAX_CARDS, UNLIMITED, Position, RulesRecord, copy_to_hidden, copy_to_talon

# SplitMix64 (Steele, Lea and Flood, 2014) and an unbiased shuffle, the same on every machine.

GENERATOR = np.dtype([("random_state", np.uint64)])
Generator: TypeAlias = Any
new_generator = stack_allocator(GENERATOR)

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)
_HALF_WORD = np.uint64(32)
_LOW_HALF = np.uint64(2**32 - 1)


@kernel
def scramble(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(30))) * _FIRST_MULTIPLIER
    word = (word ^ (word >> np.uint64(27))) * _SECOND_MULTIPLIER
    return word ^ (word >> np.uint64(31))


@kernel
def mix_in(digest: np.uint64, value: int | np.uint64) -> np.uint64:
    return scramble((digest ^ np.uint64(value)) + _INCREMENT)


@kernel
def next_word(generator: Generator) -> np.uint64:
    generator.random_state += _INCREMENT
    return scramble(generator.random_state)


@kernel
def random_below(generator: Generator, bound: int) -> int:
    """A uniform integer below `bound` < 2**32, by Lemire's multiply-and-reject method."""
    limit = np.uint64(bound)
    while True:
        product = (next_word(generator) >> _HALF_WORD) * limit
        fraction = product & _LOW_HALF
        if fraction >= limit or fraction >= (np.uint64(1) << _HALF_WORD) % limit:
            return np.int64(product >> _HALF_WORD)  # type: ignore[return-value]


@kernel
def shuffle(generator: Generator, cards: NDArray[np.int8], count: int) -> None:
    for done in short_range(count - 1):
        last = np.uint64(count - 1 - done)
        other = np.uint64(random_below(generator, count - done))
        cards[last], cards[other] = cards[other], cards[last]


# Deal a numbered game, and handle the cards that the player has not seen.

_PACK = np.dtype(
    [
        ("unseen", np.int64),  # the cards of which a copy is unseen
        ("unseen_twice", np.int64),
        ("margin", np.int8, MAX_CARDS),  # a copy to the talon reads up to this far on either side of the cards
        ("cards", np.int8, 2 * MAX_CARDS),
    ]
)
new_pack = stack_allocator(_PACK)
_eight_cards_at = record_viewer(np.dtype([("word", np.int64)]))
_EVERY_BYTE = 0x0101_0101_0101_0101
_TALON_BASE = np.uint64(1_000_003)


def _sorted_aces(once: int, twice: int) -> int:
    """A word with a byte for each copy of these Aces, lowest first."""
    aces = [ace for ace in range(SUITS) for copies in (once, twice) if copies >> ace & 1]
    return int.from_bytes(aces, "little")


_SORTED_ACES = np.array([_sorted_aces(once, twice) for twice in range(ACES + 1) for once in range(ACES + 1)])


@kernel
def deal(position: Position, rules: RulesRecord, number: int) -> None:
    """Overwrite the position with the deal of this number."""
    cards = new_pack().cards
    generator = new_generator()
    for index in short_range(rules.cards):
        cards[index] = index if index < DECK else index - DECK
    generator.random_state = number
    shuffle(generator, cards, rules.cards)
    dealt = 0
    for column in short_range(rules.columns):
        copy_to_hidden(cards, dealt, position.hidden[column], 0, column)
        position.face_down[column] = column
        position.face_up[column] = only(cards[dealt + column])
        dealt += column + 1
    copy_to_talon(cards, dealt, position.talon, 0, rules.dealt_stock)
    position.talon_size = rules.dealt_stock
    position.face_down_total = rules.dealt_face_down
    position.waste_size = position.talon_seen = 0
    position.reserve_size = 0
    position.up = position.up_twice = position.down = 0
    position.moves_played = position.redeals = position.idle_redeals = 0


@kernel
def count_unseen(position: Position, rules: RulesRecord, pack: Any) -> None:
    """Set `pack.unseen` and `pack.unseen_twice`. They are all that is not seen, which takes fewer loops to find."""
    seen = position.up | position.down
    seen_once = seen ^ position.up_twice
    for column in short_range(rules.columns):
        seen |= position.face_up[column]
        seen_once ^= position.face_up[column]
    for slot in short_range(position.reserve_size):
        seen |= only(position.reserve[slot])
        seen_once ^= only(position.reserve[slot])
    for slot in short_range(position.talon_seen):
        seen |= only(position.talon[slot])
        seen_once ^= only(position.talon[slot])
    never_seen = EVERY_CARD & ~seen
    pack.unseen = never_seen | seen_once if rules.decks == 2 else never_seen
    pack.unseen_twice = never_seen if rules.decks == 2 else 0


@kernel
def sort_unseen(pack: Any) -> int:
    """Lay out the unseen cards in `pack.cards`, in order, and return how many there are."""
    once = pack.unseen
    twice = pack.unseen_twice
    count = 0
    for club in range(0, DECK, SUITS):  # a rank at a time
        copies = ((once >> club) & ACES) | (((twice >> club) & ACES) << SUITS)
        _eight_cards_at(pack.cards, count).word = _SORTED_ACES[copies] + club * _EVERY_BYTE
        count += count_ones(copies)
    return count


@kernel
def place_unseen(position: Position, rules: RulesRecord, pack: Any) -> None:
    """Lay `pack.cards` on the face-down places, and then on the unseen part of the stock."""
    dealt = 0
    for column in short_range(rules.columns):
        count = position.face_down[column]
        copy_to_hidden(pack.cards, dealt, position.hidden[column], 0, count)
        dealt += count
    copy_to_talon(pack.cards, dealt, position.talon, position.talon_seen, position.talon_size)


@kernel
def resample(position: Position, rules: RulesRecord, generator: Generator) -> None:
    """Shuffle the unseen cards. Sorting them first makes the result independent of where they were."""
    pack = new_pack()
    count_unseen(position, rules, pack)
    shuffle(generator, pack.cards, sort_unseen(pack))
    place_unseen(position, rules, pack)


@kernel
def _talon_digest(position: Position, seed: np.uint64) -> np.uint64:
    digest = mix_in(np.uint64(0), seed)
    for slot in short_range(position.talon_seen):
        digest = digest * _TALON_BASE + np.uint64(position.talon[slot])
    return digest


@kernel
def mix_in_reserve(digest: np.uint64, position: Position) -> np.uint64:
    for slot in short_range(position.reserve_size):
        digest = mix_in(digest, position.reserve[slot])
    return digest


@kernel
def _mix_in_table(digest: np.uint64, position: Position, rules: RulesRecord) -> np.uint64:
    for column in short_range(rules.columns):
        digest = mix_in(digest, position.face_up[column] | (position.face_down[column] << DECK))
    digest = mix_in(digest, position.up)
    digest = mix_in(digest, position.up_twice | position.down)
    digest = mix_in_reserve(digest, position)
    redeals = 0 if rules.passes == UNLIMITED else position.redeals
    return mix_in(digest, position.waste_size | (redeals << 8))


@kernel
def visible_digest(position: Position, rules: RulesRecord, seed: np.uint64) -> np.uint64:
    """A hash of a seed and of all that the player has seen of the position."""
    return _mix_in_table(scramble(_talon_digest(position, seed)), position, rules)


@kernel
def visible_seed(position: Position, rules: RulesRecord, seed: np.uint64) -> np.uint64:
    """A random seed that does not depend on unseen cards. The shipped agents' games depend on its exact value.

    Do not use it as a key: two positions can share one, as the talon's last card can cancel one of the first column.
    """
    return _mix_in_table(_talon_digest(position, seed), position, rules)
