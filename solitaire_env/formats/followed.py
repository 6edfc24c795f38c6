"""A game that is played elsewhere, and typed in. Its cards are named as they turn up."""

import copy
import dataclasses
import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from solitaire_env.errors import InputError, brief
from solitaire_env.formats.files import JsonFormat
from solitaire_env.formats.records import GameRecord, check_origin, origin_in, record_of, stored_origin
from solitaire_env.game.game import Game, game_holding, positions_of
from solitaire_env.game.layouts import UNKNOWN, Source, read_layout
from solitaire_env.game.notation import CARD_NAMES, Move, parse_card
from solitaire_env.game.rules import Rules, get_rules

# Replay moves on a start with unnamed cards, and name each as it turns up.

TALON = -1

Spot: TypeAlias = tuple[int, int]  # where a card lay at the start: a column and a depth, or TALON and a place in it


class Turn(NamedTuple):
    move: Move
    shows: tuple[str, ...] = ()  # the cards that it shows and that had no name. The one that can be played is last.


class Turning:
    """A followed game being replayed. Each card with no name is played by a stand-in: a card that is not yet seen."""

    def __init__(self, rules: Rules, layout: Mapping[str, Any]) -> None:
        self._rules = rules
        self._made = list[Move]()
        self._layout: Any = copy.deepcopy(layout)
        self.start = self._with_stand_ins()
        self.game = self.start.copy()
        self._talon = [*layout.get("waste", ()), *layout["stock"]]
        self._left_in_talon = list(range(len(self._talon)))
        self.unnamed: list[Spot] = []  # of those that the last move showed
        if UNKNOWN in layout.get("waste", ())[-1:]:
            raise InputError("The waste's top card needs a name.")

    def take(self, turn: Turn) -> None:
        if self.unnamed:
            raise InputError("the card that turned up before it has no name.")
        before = self._record.copy()
        self.game.play(turn.move)
        self._made.append(turn.move)
        if turn.move.source == "w":
            del self._left_in_talon[before["waste_size"] - 1]
        self.unnamed = [spot for spot in self._shown(turn.move, before) if self._pile(spot)[spot[1]] == UNKNOWN]
        if turn.shows:
            self.name(turn.shows)

    @property
    def forgotten(self) -> tuple[int, ...]:
        seen = self._left_in_talon[: self._record["talon_seen"]]
        return tuple(place for place, slot in enumerate(seen) if self._talon[slot] == UNKNOWN)

    @property
    def is_fully_known(self) -> bool:
        return sum(cards.count(UNKNOWN) for cards in (self._talon, *self._layout["tableau"])) <= 1

    @property
    def _record(self) -> Any:
        return positions_of(self.game)[0]

    def _pile(self, spot: Spot) -> list[str]:
        return self._talon if spot[0] == TALON else self._layout["tableau"][spot[0]]

    def _shown(self, move: Move, before: Any) -> list[Spot]:
        now = self._record
        if move.card is None or move.source == "w":
            waste = self._left_in_talon[: now["waste_size"]]
            if not waste or self._talon[waste[-1]] != UNKNOWN:
                return []
            shown = waste[-1:] if move.card else waste[before["waste_size"] :]
            return [(TALON, slot) for slot in shown]
        turned = (now["face_down"] < before["face_down"]).nonzero()[0].tolist()
        return [(column, int(now["face_down"][column])) for column in turned]

    def name(self, cards: Sequence[str]) -> None:
        if len(cards) != len(self.unnamed) or cards[-1] == UNKNOWN:
            raise InputError(f"it shows {len(self.unnamed)} new cards, of which the last needs a name.")
        for spot, card in zip(self.unnamed, cards, strict=True):
            self._pile(spot)[spot[1]] = card
        waste = len(self._layout.get("waste", ()))
        self._layout["stock"] = self._talon[waste:]
        if waste:
            self._layout["waste"] = self._talon[:waste]
        try:
            self.start = self._with_stand_ins()
            self.unnamed = []
        except InputError:
            raise _named_too_often(self._rules, cards) from None
        self.game = self.start.copy()
        for move in self._made:
            self.game.play(move)

    def _with_stand_ins(self) -> Game:
        return game_holding(self._rules, read_layout(self._rules, self._layout, Source(allows_unknown=True)), None)


def _named_too_often(rules: Rules, cards: Sequence[str]) -> InputError:
    what = cards[0] if len(cards) == 1 else f"One of {' '.join(cards)}"
    seen = "seen twice" if rules.decks == 2 else "seen"
    return InputError(f"{what} has been {seen} already. Check it, or correct the earlier card with: fix WRONG RIGHT")


FOLLOWED_FORMAT = JsonFormat("followed game", 1)
MOST_TURNS = 2000
PERSON = "human"


class Question(NamedTuple):
    place: str  # "waste", or a column such as "t3"
    cards: int


@dataclass(frozen=True)
class FollowedGame:
    """A starting layout, with ?? for each card that was not known then, and the turns that have been taken since."""

    rules: Rules
    layout: Mapping[str, Any]
    turns: tuple[Turn, ...] = ()
    copied_from: str | None = None  # these two are as in a `GameRecord`
    copied_moves: int = 0

    @classmethod
    def dealt(cls, rules: Rules, face_up: Sequence[str]) -> "FollowedGame":
        tableau = [[UNKNOWN] * depth + [card] for depth, card in enumerate(face_up)]
        return cls(rules, {"tableau": tableau, "stock": [UNKNOWN] * rules.stock_size}).checked()

    @classmethod
    def from_json(cls, content: Mapping[str, Any], path: Path) -> "FollowedGame":
        try:
            rules = get_rules(content.get("variant", ""))
            turns = content.get("turns")
            if not isinstance(turns, list) or not all(isinstance(turn, str) and turn.strip() for turn in turns):
                raise InputError(f"its turns are {brief(turns)}")
            parts = (turn.split() for turn in turns)
            read = tuple(Turn(Move.parse(move), tuple(map(card_or_unknown, shows))) for move, *shows in parts)
            followed = cls(rules, content.get("layout"), read, **origin_in(content)).checked()  # type: ignore[arg-type]
            check_origin(followed.copied_from, followed.copied_moves, len(read))
            return followed
        except InputError as error:
            raise InputError(f"{path} does not replay. {error}") from None

    def save(self, path: Path) -> None:
        turns = [" ".join([str(move), *shows]) for move, shows in self.turns]
        origin = stored_origin(vars(self), len(turns))
        content = {"variant": self.rules.name, **origin, "layout": self.layout, "turns": turns}
        FOLLOWED_FORMAT.write(path, content, indent=None)

    def checked(self) -> "FollowedGame":
        """Replay the game to check it, and return it."""
        if len(self.turns) > MOST_TURNS:
            raise InputError(f"A followed game has at most {MOST_TURNS:,} moves. Start anew from this position.")
        _ = self._replay
        return self

    @functools.cached_property
    def _replay(self) -> Turning:
        replay = Turning(self.rules, self.layout)
        for number, turn in enumerate(self.turns, 1):
            try:
                replay.take(turn)
            except InputError as error:
                if number == len(self.turns):
                    raise
                raise InputError(f"Move {number}: {error}") from None
        return replay

    @property
    def game(self) -> Game:
        """The last position. Each card that has no name is one of those that have not been seen."""
        return self._replay.game.copy()

    @property
    def record(self) -> GameRecord:
        """The game as a record, in which unnamed cards are filled in as in `game`."""
        record = record_of(self._replay.start, [turn.move for turn in self.turns], PERSON)
        return dataclasses.replace(record, copied_from=self.copied_from, copied_moves=self.copied_moves)

    @property
    def forgotten(self) -> tuple[int, ...]:
        """The places in the waste and the stock of drawn cards that have no name."""
        return self._replay.forgotten

    @property
    def is_fully_known(self) -> bool:
        return self._replay.is_fully_known

    @property
    def question(self) -> Question | None:
        """The cards to name before the next move."""
        unnamed = self._replay.unnamed
        if not unnamed:
            return None
        pile, _ = unnamed[0]
        return Question("waste" if pile == TALON else f"t{pile + 1}", len(unnamed))

    def after(self, moves: Sequence[Move]) -> "FollowedGame":
        """The game after these moves. It stops at the first that shows a card with no name."""
        replay = copy.deepcopy(self._replay)
        turns = list(self.turns)
        for turn in map(Turn, moves):
            replay.take(turn)
            turns.append(turn)
            if replay.unnamed:
                break
        return self._going_on(turns, replay)

    def showing(self, cards: Sequence[str]) -> "FollowedGame":
        """The game once these cards answer its question. Covered cards that are left out stay without a name."""
        count = len(self._replay.unnamed)
        if not 0 < len(cards) <= count or cards[-1] == UNKNOWN:
            raise InputError(
                "Name the card, such as 7h." if count == 1 else f"Name up to {count} cards, the top one last."
            )
        shown = Turn(self.turns[-1].move, (UNKNOWN,) * (count - len(cards)) + tuple(cards))
        replay = copy.deepcopy(self._replay)
        replay.name(shown.shows)
        return self._going_on([*self.turns[:-1], shown], replay)

    def _going_on(self, turns: Sequence[Turn], replay: Turning) -> "FollowedGame":
        """The game after these turns, which need not be replayed from the start."""
        followed = dataclasses.replace(self, turns=tuple(turns))
        vars(followed)["_replay"] = replay
        return followed.checked()


def card_or_unknown(text: str) -> str:
    return UNKNOWN if text in (UNKNOWN, "?") else CARD_NAMES[parse_card(text)]


# Put right the cards of a followed game that were named wrongly, wherever they have gone since.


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
