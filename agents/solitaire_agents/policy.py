"""An outside model or function as an agent."""

import inspect
import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from solitaire_agents.agent import Actor, Agent
from solitaire_agents.models import InputMaker, scaling_of
from solitaire_agents.terms import Terms
from solitaire_env import Game, GameBatch, InputError
from solitaire_env.engine import GIVE_UP, Floats, Integers
from solitaire_env.game import (
    AnyRules,
    brief,
    read_actions,
    whole_number,
)


class Policy(Agent, trusted=True):
    """An outside model or function, with the options that it was made for. `evaluate` and `compare` take it.

    It plays whichever variant it is given, if its spaces fit. `rules` is the latest of them.

    Args:
        model: a function of (observation, mask) that returns an action, or an object with Stable-Baselines3's
            `predict`. If that returns a state, `play` gives it back at the next step, as recurrent models need.
        batched: whether it takes arrays with a row for each game. By default `predict` does and a function does not.
        normalize: the `VecNormalize` that it was trained under, or a function of a batch of observations.
            A model that still has its env brings its own, and one that has lost it is refused.
        name: for tables and records.
        options: the env's options, such as `observation="full"`.
    """

    may_look_ahead = False
    _input_maker: InputMaker | None  # made once the variant is known

    def __init__(
        self, model: Any, batched: bool | None = None, *, normalize: Any = None, name: str | None = None, **options: Any
    ) -> None:
        if not (hasattr(model, "predict") or callable(model)):
            raise InputError(
                f"Cannot play {brief(model)}. Give an agent's name, an object with choose(game), "
                "a Stable-Baselines3 model, or a function of (observation, mask)."
            )
        if not isinstance(batched, bool | None):
            raise InputError(f"batched must be True or False, not {brief(batched)}")
        # Klondike allows every option, so it serves until a game is given.
        super().__init__(name or name_of(model), "klondike", **options)
        self.sees_hidden_cards |= bool(getattr(model, "sees_hidden_cards", False))
        self._model = model
        self._normalize = scaling_of(model, normalize)
        self._batched = hasattr(model, "predict") if batched is None else batched
        self._keywords = keywords_of(model.predict) if hasattr(model, "predict") else None

    def act(self, games: GameBatch) -> Integers:
        own = self._as_it_sees(games)
        actions = np.full(len(own), GIVE_UP)
        rows = (~own.ended).nonzero()[0]
        caller = _Caller(self._predict, self._batched, rows)
        actions[rows] = caller.actions(own[rows], rows)
        if caller.has_memory:
            raise InputError(f"{self.name} has a memory, which one step cannot carry. Use play(games) or evaluate.")
        return actions

    def __repr__(self) -> str:
        return f"<Policy {self.label}>"

    @property
    def gains_from_batches(self) -> bool:
        return self._batched or not self.imported_as

    def take_up(self, rules: AnyRules) -> None:
        if rules != self.rules or self._input_maker is None:
            input_maker = InputMaker(self._model, self._normalize, rules, self.options)
            self.rules = rules
            self._settle(self.play_terms)
            self._input_maker = input_maker

    def actor_for_rows(self, rows: Integers) -> Actor:
        return _Caller(self._predict, self._batched, rows).actions

    def _terms_with(self, named: Mapping[str, Any]) -> Terms:
        return Terms.of(named).bound_to("moves", "observation", "stock", "actions")

    def _settle(self, terms: Terms) -> None:
        super()._settle(terms)
        self._input_maker = None

    def _predict(self, observations: Floats, masks: Any, state: Any, starts: Any) -> tuple[Any, Any]:
        """A batch's actions, and the model's next state. Unless it is `batched`, the batch has one game."""
        assert self._input_maker is not None
        inputs = self._input_maker(observations, masks)
        if not self._batched:
            inputs = {key: part[0] for key, part in inputs.items()} if isinstance(inputs, dict) else inputs[0]
            masks = masks[0]
        if self._keywords is None:
            actions = self._model(inputs, masks)
            return actions if self._batched else [actions], None
        arguments = {"state": state, "episode_start": starts, "deterministic": True, "action_masks": masks}
        actions, state = self._model.predict(inputs, **{key: arguments[key] for key in self._keywords})
        return actions if self._batched else np.reshape(actions, -1), state


class _Caller:
    """Calls a policy for the games of some rows, step after step, and keeps its state for them."""

    def __init__(self, predict: Callable[..., tuple[Any, Any]], batched: bool, rows: Integers) -> None:
        self._predict = predict
        self._batched = batched
        self._rows = rows
        self._states: dict[int | None, Any] = {}  # by row, or under None for a whole batch

    @property
    def has_memory(self) -> bool:
        return any(state is not None for state in self._states.values())

    def actions(self, games: GameBatch, rows: Integers) -> Integers:
        """`rows` says which of its rows these games are."""
        observations = games.observations()
        masks = games.masks()
        actions = np.full(len(rows), GIVE_UP)
        live = np.flatnonzero(masks.any(axis=1))
        if len(live) == 0:
            return actions
        if not self._batched:
            for index in live.tolist():
                (actions[index],) = self._ask(rows[index], observations[[index]], masks[[index]])
        elif self.has_memory or not self._states:
            actions[live] = self._ask_with_every_row(rows[live], observations[live], masks[live])
        else:
            padded = np.resize(live, self._size_for(len(live)))
            actions[live] = self._ask(None, observations[padded], masks[padded])[: len(live)]
        return actions

    def _size_for(self, games: int) -> int:
        """JAX compiles a function anew for each batch size, so where it is in use, rows repeat up to a power of 2."""
        return min(1 << (games - 1).bit_length(), len(self._rows)) if "jax" in sys.modules else games

    def _ask_with_every_row(self, rows: Integers, observations: Floats, masks: Any) -> Integers:
        """A state's shape is the model's own affair, so with one, a game that has ended keeps a blank row."""
        places = self._rows.searchsorted(rows)
        all_observations = np.zeros((len(self._rows), *observations.shape[1:]), np.float32)
        all_observations[places] = observations
        all_masks = np.ones((len(self._rows), masks.shape[1]), np.bool_)
        all_masks[places] = masks
        return self._ask(None, all_observations, all_masks)[places]

    def _ask(self, key: int | None, observations: Floats, masks: Any) -> Integers:
        starts = np.full(len(masks), key not in self._states)
        actions, self._states[key] = self._predict(observations, masks, self._states.get(key), starts)
        if not self._batched:
            return np.array([whole_number("The action that the policy returns", actions[0], 0, masks.shape[1] - 1)])
        return read_actions(actions, len(masks), 0, masks.shape[1])


class Chooser(Agent):
    """Any object with `choose(game)`."""

    def __init__(self, chooser: Any, rules: AnyRules) -> None:
        super().__init__(name_of(chooser), rules)
        self._chooser = chooser
        self.sees_hidden_cards = bool(getattr(chooser, "sees_hidden_cards", False))

    def choose(self, game: Game) -> Any:
        return self._chooser.choose(game)


def name_of(outsider: Any) -> str:
    return str(getattr(outsider, "__name__", type(outsider).__name__))


def keywords_of(predict: Callable[..., Any]) -> list[str]:
    """Those of Stable-Baselines3's that it takes. Only some models take a mask, and they name it."""
    parameters = inspect.signature(predict).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    usual = [name for name in ("state", "episode_start", "deterministic") if takes_any or name in parameters]
    return [*usual, "action_masks"] if "action_masks" in parameters else usual
