"""Put right the cards of a followed game that were named wrongly, wherever they have gone since."""

import copy
import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from solitaire_env.errors import InputError
from solitaire_env.formats.followed import FollowedGame
from solitaire_env.formats.turning import Turn, Turning
from solitaire_env.game.notation import Move


class Naming(NamedTuple):
    """One time that a card was named."""

    card: str
    number: int  # of the move that showed it, or 0 for the start
    keys: tuple[Any, ...]  # that lead to it in the starting layout, or in the cards that the move showed


Changes: TypeAlias = Mapping[Naming, str]  # the new name for each


class Correction(NamedTuple):
    followed: FollowedGame
    changes: Changes


def corrected(followed: FollowedGame, wrong: str, right: str, at: int | None = None) -> Correction:
    """Rename a card: of twins the later, or the one that move `at` showed.

    If every copy of `right` has been named already, one of them must be the `wrong` card, so the two are swapped.
    """
    namings = _namings(followed, wrong, at)
    taken = list(_all_namings(followed, right))
    if len(taken) == followed.rules.decks:
        return _first_that_replays(followed, _swaps(namings, taken), f"With {wrong} and {right} swapped")
    return _first_that_replays(followed, [{naming: right} for naming in namings], f"With {right} for {wrong}")


def swapped(followed: FollowedGame, one: str, other: str) -> Correction:
    """Give each of two cards the other's name."""
    swaps = _swaps(_namings(followed, one), _namings(followed, other))
    return _first_that_replays(followed, swaps, f"With {one} and {other} swapped")


def _swaps(ones: Iterable[Naming], others: Iterable[Naming]) -> list[Changes]:
    """Of twins, those that were named closest together come first."""
    pairs = sorted(itertools.product(ones, others), key=lambda pair: abs(pair[0].number - pair[1].number))
    return [{one: other.card, other: one.card} for one, other in pairs]


def _namings(followed: FollowedGame, card: str, at: int | None = None) -> list[Naming]:
    namings = [naming for naming in _all_namings(followed, card) if at in (None, naming.number)]
    if not namings:
        when = "" if at is None else f" at move {at}"
        raise InputError(f"{card} has not been named{when}.")
    return namings


def _all_namings(followed: FollowedGame, card: str) -> Iterator[Naming]:
    """The latest first."""
    for number, cards in reversed(list(enumerate(_named_cards(followed)))):
        for keys in _keys_to(card, cards):
            yield Naming(card, number, keys)


def _named_cards(followed: FollowedGame) -> list[Any]:
    """A copy of the starting layout, and then of the cards that each move showed."""
    return [copy.deepcopy(followed.layout), *(list(turn.shows) for turn in followed.turns)]


def _keys_to(card: str, part: Any, keys: tuple[Any, ...] = ()) -> Iterator[tuple[Any, ...]]:
    if part == card:
        yield keys
    elif isinstance(part, Mapping | list):
        for key, item in part.items() if isinstance(part, Mapping) else enumerate(part):
            yield from _keys_to(card, item, (*keys, key))


def _first_that_replays(followed: FollowedGame, candidates: Iterable[Changes], description: str) -> Correction:
    errors = []
    for changes in candidates:
        try:
            return Correction(_changed(followed, changes), changes)
        except InputError as error:
            errors.append(error)
    raise InputError(f"{description} the game does not replay. {errors[0]} You can also undo.")


def _changed(followed: FollowedGame, changes: Changes) -> FollowedGame:
    named = _named_cards(followed)
    for naming, card in changes.items():
        pile = named[naming.number]
        for key in naming.keys[:-1]:
            pile = pile[key]
        pile[naming.keys[-1]] = card
    layout, *shown = named

    new_names = {naming.card: card for naming, card in changes.items()}
    replay = Turning(followed.rules, layout)
    turns = []
    for number, (turn, cards) in enumerate(zip(followed.turns, shown, strict=True), 1):
        turns.append(Turn(_as_now_named(turn.move, new_names, replay), tuple(cards)))
        try:
            replay.take(turns[-1])
        except InputError as error:
            raise InputError(f"Move {number}: {error}") from None
    return FollowedGame(followed.rules, layout, tuple(turns))


def _as_now_named(move: Move, new_names: Mapping[str, str], replay: Turning) -> Move:
    """A move that is still legal as it stands was made by the card's twin."""
    if move.card is None or move.card not in new_names or move in replay.game.legal_moves():
        return move
    return dataclasses.replace(move, card=new_names[move.card])
