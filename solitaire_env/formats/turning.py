"""Replay moves on a start with unnamed cards, and name each as it turns up."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from solitaire_env.errors import InputError
from solitaire_env.game.game import Game, game_holding, positions_of
from solitaire_env.game.layouts import UNKNOWN, Source, read_layout
from solitaire_env.game.notation import Move
from solitaire_env.game.rules import Rules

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
