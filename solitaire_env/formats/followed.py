"""A game that is played elsewhere, and typed in. Its cards are named as they turn up."""

import copy
import dataclasses
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from solitaire_env.errors import InputError
from solitaire_env.formats.files import JsonFormat
from solitaire_env.formats.records import GameRecord, record_of
from solitaire_env.formats.turning import TALON, Turn, Turning
from solitaire_env.game.checks import brief
from solitaire_env.game.game import Game
from solitaire_env.game.layouts import UNKNOWN
from solitaire_env.game.notation import CARD_NAMES, Move, parse_card
from solitaire_env.game.rules import Rules, get_rules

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
            return cls(rules, content.get("layout"), read).checked()  # type: ignore[arg-type]
        except InputError as error:
            raise InputError(f"{path} does not replay. {error}") from None

    def save(self, path: Path) -> None:
        turns = [" ".join([str(move), *shows]) for move, shows in self.turns]
        FOLLOWED_FORMAT.write(path, {"variant": self.rules.name, "layout": self.layout, "turns": turns}, indent=None)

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
        return record_of(self._replay.start, [turn.move for turn in self.turns], PERSON)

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
