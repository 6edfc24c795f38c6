"""Keep up with a game on a real table, or in another program."""

import dataclasses
import re
from collections.abc import Sequence
from pathlib import Path

from solitaire_cli.table.history import Table, moves_still_copied
from solitaire_cli.table.opening import file_named
from solitaire_cli.table.save_file import SaveFile, free_path_like, saving
from solitaire_cli.terminal.screen import Screen
from solitaire_cli.terminal.session import Reply, Session
from solitaire_cli.terminal.typed_moves import cards_meant
from solitaire_env import Game, InputError, Move, Rules
from solitaire_env.formats import Correction, FollowedGame, corrected, read_game_file, safe_name, swapped
from solitaire_env.game import PLACES, View, get_rules
from solitaire_training.coach import after, standing_of


class FollowedTable(Table[FollowedGame]):
    def __init__(self, followed: FollowedGame, file: SaveFile, is_saved: bool) -> None:
        earlier = [dataclasses.replace(followed, turns=followed.turns[:made]) for made in range(len(followed.turns))]
        super().__init__([*earlier, followed], file, is_saved)
        self._copied_from = followed.copied_from
        self._copied = _places_of(followed)[: followed.copied_moves]
        self._interrupted: list[Move] = []  # the moves of the last entry that wait for a card's name
        self._interrupted_at = 0

    @property
    def followed(self) -> FollowedGame:
        return self.history.now

    @property
    def game(self) -> Game:
        return self.followed.game

    @property
    def moves(self) -> list[Move]:
        return [turn.move for turn in self.followed.turns]

    @property
    def copied_from(self) -> str | None:
        return self._copied_from

    @property
    def forgotten(self) -> Sequence[int]:
        return self.followed.forgotten

    @property
    def view(self) -> View:
        """A card that has turned up in a column shows as ?? until it is named."""
        view = super().view
        question = self.followed.question
        if question is None or question.place == "waste":
            return view
        runs = list(view.face_up)
        runs[PLACES[question.place]] = ("??",)
        return dataclasses.replace(view, face_up=tuple(runs))

    def play(self, moves: Sequence[Move]) -> None:
        """It stops at a card that needs a name, and keeps the other moves as `waiting_moves`."""
        self.check_answered()
        after(self.game, moves)  # an entry that would turn illegal halfway is refused whole
        made_before = len(self.followed.turns)
        followed = self.followed.after(moves)
        self.add(followed)
        self._interrupted_at = len(self.followed.turns)
        self._interrupted = list(moves[self._interrupted_at - made_before :])

    def correct(self, followed: FollowedGame) -> None:
        """Other names for its cards make no new game, so even a finished one is put right in its own file."""
        if self.steps_ahead:
            self.add(followed)
        else:
            self.history.add(followed)

    def save(self) -> None:
        if self.steps_ahead and not self.is_restarted and len(self.moves) == len(self.whole_game[-1].turns):
            self._saved = []  # only corrections were taken back, and the file must lose them too
        super().save()

    @property
    def waiting_moves(self) -> list[Move]:
        """What is left of an entry such as d3, unless its moves have been taken back."""
        return self._interrupted if len(self.followed.turns) == self._interrupted_at else []

    def check_answered(self) -> None:
        if self.followed.question:
            raise InputError("First name what turned up, or undo.")

    def _is_closed(self, last: FollowedGame) -> bool:
        return not (last.question or last.forgotten) and standing_of(last.game).is_over

    def _branch_off(self) -> None:
        self._copied_from, self._copied = self.file.path.name, _places_of(self.followed)
        self.file = SaveFile(free_path_like(self.file.path))

    def _write(self, path: Path) -> None:
        followed = self.whole_game[-1]
        copied = moves_still_copied(_places_of(followed), self._copied)
        dataclasses.replace(followed, copied_from=self._copied_from, copied_moves=copied).save(path)


def _places_of(followed: FollowedGame) -> list[tuple[str | None, str | None]]:
    """Its moves without their cards, so that they stay the same when a card is corrected."""
    return [(turn.move.source, turn.move.target) for turn in followed.turns]


class Following(Session[FollowedTable]):
    command = "follow"
    reminder = "Type each move: Enter draws, or 7h, 7h 3, 2 5, w. Also: undo, fix, hint, help, quit."
    more_help = (
        "fix 7h 8h    the card typed as 7H was 8H (fix 7h 8h 12: the one at move 12)\n"
        "swap 7h 8h   each of the two was typed in the other's place"
    )

    def __init__(self, table: FollowedTable) -> None:
        super().__init__(table)
        self._with_words["fix"] = self._fix
        self._with_words["swap"] = self._swap

    def run(self) -> None:
        if not self._table.file.exists:
            self._changed()  # the first cards have been typed already
        super().run()

    def _move(self, typed: str) -> str:
        if not self._table.followed.question:
            return super()._move(typed)
        cards = cards_meant(typed)
        self._table.history.amend(self._table.followed.showing(cards))
        waiting = self._table.waiting_moves
        sequel = f" {self._play(waiting)}" if waiting else self._changed()
        return f"Turned up {' '.join(cards)}.{sequel}"

    def _advise(self, asked: Sequence[Move]) -> Reply:
        self._table.check_answered()
        return super()._advise(asked)

    def _earlier_try(self, path: Path) -> FollowedTable | None:
        """Its cards may differ, as a correction reaches only the try in which it is made."""
        followed = read_game_file(path).followed
        if followed is None or followed.rules != self._table.followed.rules:
            return None
        return FollowedTable(followed, SaveFile(path, replaces=True), is_saved=True)

    def _fix(self, words: str) -> str:
        numbered = re.fullmatch(r"(.*)\s([0-9]{1,4})", words)
        usage = "Give the card as you typed it, and then as it is: fix 7h 8h"
        wrong, right = _two_cards(numbered[1] if numbered else words, usage)
        return self._correct(corrected(self._table.followed, wrong, right, int(numbered[2]) if numbered else None))

    def _swap(self, words: str) -> str:
        one, other = _two_cards(words, "Give the two cards that you typed in each other's place: swap 7h 8h")
        return self._correct(swapped(self._table.followed, one, other))

    def _correct(self, correction: Correction) -> str:
        self._table.correct(correction.followed)
        sentences = []
        for naming, card in correction.changes.items():
            when = f"of move {naming.number}" if naming.number else "at the start"
            sentences.append(f"The {naming.card} {when} is now {card}.")
        return " ".join(sentences) + self._changed()

    def _state(self) -> str:
        question = self._table.followed.question
        if question is None:
            return super()._state()
        if question.cards > 1:
            return f"Which {question.cards} cards were drawn? Name the top one last, or only that one."
        where = "on the waste" if question.place == "waste" else f"in {question.place}"
        return f"Which card turned up {where}?"


def _two_cards(typed: str, usage: str) -> list[str]:
    cards = cards_meant(typed) if typed else []
    if len(cards) != 2 or "??" in cards or cards[0] == cards[1]:
        raise InputError(usage)
    return cards


def _ask_for_deal(rules: Rules) -> FollowedGame | None:
    screen = Screen()
    cards: list[str] = []
    print(f"Which {rules.columns} cards lie face up, from left to right? Such as: 7h 10s ac")
    try:
        while (typed := screen.read()) != "quit":
            try:
                cards += cards_meant(typed)
                if len(cards) >= rules.columns:
                    return FollowedGame.dealt(rules, cards)
                print(f"And the other {rules.columns - len(cards)}?")
            except InputError as error:
                cards = []
                print(f"{str(error).rstrip('.')}. Type all {rules.columns} again.")
    except (KeyboardInterrupt, EOFError):
        print()
    return None


def follow_game(target: str, variant: str | None, save: Path | None, overwrite: bool) -> None:
    """Start from a new deal or a deal file, or go on from a followed game."""
    file = file_named(target, variant, None)
    if file and not file.followed:
        raise InputError(
            f"{target} knows every card, so there is nothing to type in. Go on with: solitaire play {target}"
        )
    rules = file.game.rules if file else get_rules(target)
    source = file.path if file else None
    in_place = bool(file and file.record)
    usual_path = Path(f"{safe_name(rules.name)}-followed.json")
    with saving(Following.command, usual_path, source, in_place, save, overwrite) as save_file:
        followed = file.followed if file else _ask_for_deal(rules)
        if followed:
            Following(FollowedTable(followed, save_file, is_saved=save_file.path == source)).run()
