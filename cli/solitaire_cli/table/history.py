"""The states that a game has been through, for undo and redo."""

from typing import Generic, TypeVar

from solitaire_env import InputError

State = TypeVar("State")


class History(Generic[State]):
    def __init__(self, states: list[State]) -> None:
        self.states = states
        self._undone: list[State] = []

    def __len__(self) -> int:
        """The steps that can be taken back."""
        return len(self.states) - 1

    @property
    def now(self) -> State:
        return self.states[-1]

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def add(self, state: State) -> None:
        self.states.append(state)
        self._undone.clear()

    def amend(self, state: State) -> None:
        """Replace the last step, so that one undo takes back both."""
        self.states[-1] = state
        self._undone.clear()

    def undo(self, steps: int) -> None:
        """Take back that many steps, or as many as there are."""
        if len(self) == 0:
            raise InputError("There is no move to take back.")
        for _ in range(min(steps, len(self))):
            self._undone.append(self.states.pop())

    def redo(self, steps: int) -> None:
        if not self.can_redo:
            raise InputError("No move has been taken back.")
        for _ in range(min(steps, len(self._undone))):
            self.states.append(self._undone.pop())
