"""Keep up with a game on a real table, or in another program."""

import re
from collections.abc import Sequence
from pathlib import Path

from solitaire_cli.table.followed import FollowedTable
from solitaire_cli.table.opening import file_named
from solitaire_cli.table.save_file import save_file_for
from solitaire_cli.terminal.screen import Screen
from solitaire_cli.terminal.session import Reply, Session
from solitaire_cli.terminal.typed_moves import cards_meant
from solitaire_env import InputError, Move, Rules
from solitaire_env.formats import FollowedGame, safe_name
from solitaire_env.game import get_rules


class Following(Session[FollowedTable]):
    command = "follow"
    reminder = "Type each move: Enter draws, or 7h, 7h 3, 2 5, w. Also: undo, fix, hint, help, quit."
    more_help = "fix 7h 8h    the card typed as 7H was 8H (fix 7h 8h 12: the one at move 12)"

    def __init__(self, table: FollowedTable) -> None:
        super().__init__(table)
        self._with_words["fix"] = self._fix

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

    def _fix(self, words: str) -> str:
        numbered = re.fullmatch(r"(.*)\s([0-9]{1,4})", words)
        typed_cards = numbered[1] if numbered else words
        cards = cards_meant(typed_cards) if typed_cards else []
        if len(cards) != 2 or "??" in cards:
            raise InputError("Give the card as you typed it, and then as it is: fix 7h 8h")
        wrong, right = cards
        corrected, number = self._table.followed.corrected(wrong, right, int(numbered[2]) if numbered else None)
        self._table.history.add(corrected)
        when = f"of move {number}" if number else "at the start"
        return f"The {wrong} {when} is now {right}.{self._changed()}"

    def _state(self) -> str:
        question = self._table.followed.question
        if question is None:
            return super()._state()
        if question.cards > 1:
            return f"Which {question.cards} cards were drawn? Name the top one last, or only that one."
        where = "on the waste" if question.place == "waste" else f"in {question.place}"
        return f"Which card turned up {where}?"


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


def open_followed(target: str, variant: str | None, save: Path | None, overwrite: bool) -> Following | None:
    """Start from a new deal or a deal file, or go on from a followed game. None if the player left at once."""
    file = file_named(target, variant, None)
    if file and not file.followed:
        raise InputError(
            f"{target} knows every card, so there is nothing to type in. Go on with: solitaire play {target}"
        )
    rules = file.game.rules if file else get_rules(target)
    resumed = file.path if file and file.record else None
    usual_path = Path(f"{safe_name(rules.name)}-followed.json")
    saved = save_file_for(Following.command, usual_path, resumed, save, overwrite)
    followed = file.followed if file else _ask_for_deal(rules)
    return Following(FollowedTable(followed, saved)) if followed else None
