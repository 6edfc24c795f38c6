"""What an agent plays under."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from solitaire_env.game import DEFAULT_OPTIONS, Options

__all__ = ["PLAYING_OPTIONS"]

PLAYING_OPTIONS = ("moves", "observation", "stock", "actions", "forced_moves")  # those that change an agent's games


@dataclass(frozen=True)
class Terms:
    """One frozen value, settled when the agent is made.

    Attributes:
        options: the task that its games rest on. One that reads the game itself has `observation="full"`.
        binding: the options in which it cannot follow a batch that has others.
        settled: the options that a task may not fill in.
        makes_draws: though made for `stock="direct"`, it plays a plain batch too, by making the draws one by one.
    """

    options: Options
    binding: frozenset[str]
    settled: frozenset[str]
    makes_draws: bool = False

    @classmethod
    def of(cls, named: Mapping[str, Any], *, is_final: bool = False, **usual: Any) -> "Terms":
        """`usual` are its options where none is named. A task adds nothing to terms that are final."""
        options = DEFAULT_OPTIONS.changed({**usual, **named})
        return cls(options, frozenset(named), frozenset(vars(options) if is_final else named))

    def bound_to(self, *options: str) -> "Terms":
        return dataclasses.replace(self, binding=self.binding.union(options))

    def for_task(self, options: Mapping[str, Any]) -> "Terms":
        added = {option: value for option, value in options.items() if option not in self.settled}
        return dataclasses.replace(self, options=self.options.changed(added)).bound_to(*added)

    @property
    def for_batch(self) -> dict[str, Any]:
        shown = {"moves", "stock", *self.binding}
        options = {option: value for option, value in vars(self.options).items() if option in shown}
        return options | {"stock": "draw"} if self.makes_draws else options

    @property
    def task(self) -> dict[str, Any]:
        """The options as a report gives them."""
        limit = () if self.options.max_episode_steps is None else ("max_episode_steps",)
        return {option: getattr(self.options, option) for option in (*PLAYING_OPTIONS, *limit)}

    def differences(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Its own value for each binding option in which a batch has another."""
        own = vars(self.options)
        return {option: own[option] for option in self.binding if own[option] != given[option]}

    def fit(self, given: Mapping[str, Any]) -> bool:
        """Whether a batch with these options can express its moves."""
        own = self.differences(given)
        stock_differs = "stock" in own and not (self.makes_draws and given["stock"] == "draw")
        return not (stock_differs or "actions" in own or own.get("moves") == "all")
