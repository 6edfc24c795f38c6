"""The states that a game has been through, for undo and redo."""

from typing import Generic, TypeVar

from solitaire_env import InputError

State = TypeVar("State")


class History(Generic[State]):
    def __init__(self, states: list[State]) -> None:
        self.states, self._undone = states, list[State]()

    def __len__(self) -> int:
        """The steps that can be taken back."""
        return len(self.states) - 1

    @property
    def now(self) -> State:
        return self.states[-1]

    def add(self, state: State) -> None:
        self.states.append(state)
        self._undone.clear()

    def amend(self, state: State) -> None:
        """Replace the last step, so that one undo takes back both."""
        self.states[-1] = state
        self._undone.clear()

    def undo(self, steps: int) -> None:
        """As many of them as there are."""
        _shift(self.states, self._undone, min(steps, len(self)), "There is no move to take back.")

    def redo(self, steps: int) -> None:
        _shift(self._undone, self.states, min(steps, len(self._undone)), "No move has been taken back.")


def _shift(source: list[State], target: list[State], steps: int, if_none: str) -> None:
    if steps == 0:
        raise InputError(if_none)
    target += [source.pop() for _ in range(steps)]
