"""An outside model or function as an agent."""

import inspect
import itertools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from solitaire_agents.agent import Actor, Agent
from solitaire_agents.lines import LineMemory
from solitaire_env import Game, GameBatch, InputError, Rules
from solitaire_env.engine import GIVE_UP, Floats, Integers
from solitaire_env.game import (
    ACTION_KINDS,
    DEFAULT_OPTIONS,
    OBSERVATION_LEVELS,
    action_count,
    brief,
    make_setup,
    observation_shape,
    read_actions,
    whole_number,
)

_OBSERVATION_BOUND = 1


class Policy(Agent):
    """An outside model or function, with the options that it was made for. `evaluate` and `compare` take it.

    It plays whichever variant it is given, if its spaces fit. `rules` is the latest of them.

    Args:
        model: a function of (observation, mask) that returns an action, or an object with Stable-Baselines3's
            `predict`. If that returns a state, `play` gives it back at the next step, as recurrent models need.
        batched: whether it takes arrays with a row for each game. By default `predict` does and a function does not.
        normalize: the `VecNormalize` that it was trained under, or a function of a batch of observations.
            A model that still has its env brings its own.
        name: for tables and records.
        options: the env's options, such as `observation="full"`.
    """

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
        defaults = {key: getattr(DEFAULT_OPTIONS, key) for key in ("moves", "observation", "stock", "actions")}
        # Klondike allows every option, so it serves until a game is given.
        super().__init__(name or name_of(model), "klondike", **defaults | options)
        self._given = options
        self.sees_hidden_cards |= bool(getattr(model, "sees_hidden_cards", False))
        self._model, self._scale, self._fitted = model, _scaling_of(model, normalize), False
        self._batched = hasattr(model, "predict") if batched is None else batched
        self._keywords = _keywords_of(model.predict) if hasattr(model, "predict") else None

    def act(self, games: GameBatch) -> Integers:
        own = self._as_it_sees(games)
        actions, rows = np.full(len(own), GIVE_UP), (~own.ended).nonzero()[0]
        asker = _Asker(self._predict, self._batched, rows)
        actions[rows] = asker.actions(own[rows], rows)
        if asker.has_memory:
            raise InputError(f"{self.name} has a memory, which one step cannot carry. Use play(games) or evaluate.")
        return actions

    def __repr__(self) -> str:
        return f"<Policy {self.label}>"

    @property
    def _one_at_a_time(self) -> bool:
        return not self._batched

    def _actor(self, rows: Integers) -> Actor:
        asker = _Asker(self._predict, self._batched, rows)
        return lambda live, live_rows: asker.actions(self._as_it_sees(live), live_rows)

    def _predict(self, observations: Floats, masks: Any, state: Any, starts: Any) -> tuple[Any, Any]:
        observations = self._scale(observations)
        if self._keywords is None:
            return self._model(observations, masks) if self._batched else [self._model(observations[0], masks[0])], None
        known = {"state": state, "episode_start": starts, "deterministic": True, "action_masks": masks}
        if not self._batched:
            observations, known["action_masks"] = observations[0], masks[0]
        actions, state = self._model.predict(observations, **{key: known[key] for key in self._keywords})
        return actions if self._batched else np.reshape(actions, -1), state

    def _checked(self, game: Any) -> Game:
        if isinstance(game, Game):
            self._take_up(game.rules)
        return super()._checked(game)

    def _check_variant(self, games: Any) -> None:
        if isinstance(games, GameBatch):
            self._take_up(games.rules)
        super()._check_variant(games)

    def _take_up(self, rules: Rules) -> None:
        if rules != self.rules or not self._fitted:
            _check_spaces(self._model, rules, self.options)
            self.rules, self._memory, self._fitted = rules, LineMemory(rules), True


class _Asker:
    """Asks a policy about the games of some rows, step after step, and keeps its state for them."""

    def __init__(self, predict: Callable[..., tuple[Any, Any]], batched: bool, rows: Integers) -> None:
        self._predict, self._batched, self._rows = predict, batched, rows
        self._states: dict[int | None, Any] = {}  # by row, or under None for a whole batch

    @property
    def has_memory(self) -> bool:
        return any(state is not None for state in self._states.values())

    def actions(self, games: GameBatch, rows: Integers) -> Integers:
        observations, masks = games.observations(), games.masks()
        actions, asked = np.full(len(rows), GIVE_UP), np.flatnonzero(masks.any(axis=1))
        if not self._batched:
            for index in asked.tolist():
                actions[index] = self._ask(rows[index], observations[index, np.newaxis], masks[index, np.newaxis])[0]
        elif len(asked):
            # A state's shape is the model's own affair, so with one every game keeps its row to the last step.
            keeps_rows = self.has_memory or not self._states
            places, size = (
                (self._rows.searchsorted(rows[asked]), len(self._rows)) if keeps_rows else (slice(None), len(asked))
            )
            seen, allowed = (
                np.zeros((size, *observations.shape[1:]), np.float32),
                np.ones((size, masks.shape[1]), np.bool_),
            )
            seen[places], allowed[places] = observations[asked], masks[asked]
            actions[asked] = self._ask(None, seen, allowed)[places]
        return actions

    def _ask(self, key: int | None, observations: Floats, masks: Any) -> Integers:
        starts = np.full(len(masks), key not in self._states)
        actions, self._states[key] = self._predict(observations, masks, self._states.get(key), starts)
        if not self._batched:
            return np.array([whole_number("The action that the policy returns", actions[0], 0, masks.shape[1] - 1)])
        return read_actions(actions, len(masks), 0, masks.shape[1])


class Chooser(Agent):
    """Any object with `choose(game)`."""

    def __init__(self, chooser: Any, rules: Rules, **options: Any) -> None:
        super().__init__(name_of(chooser), rules, **options)
        self._chooser, self.sees_hidden_cards = chooser, bool(getattr(chooser, "sees_hidden_cards", False))

    def choose(self, game: Game) -> Any:
        return self._chooser.choose(game)


def name_of(outsider: Any) -> str:
    return str(getattr(outsider, "__name__", type(outsider).__name__))


def _keywords_of(predict: Callable[..., Any]) -> list[str]:
    """Those of Stable-Baselines3's that it takes. Only some models take a mask, and they name it."""
    parameters = inspect.signature(predict).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    usual = [name for name in ("state", "episode_start", "deterministic") if takes_any or name in parameters]
    return [*usual, "action_masks"] if "action_masks" in parameters else usual


def _scaling_of(model: Any, normalize: Any) -> Callable[[Floats], Any]:
    if normalize is None and hasattr(model, "get_vec_normalize_env"):
        normalize = model.get_vec_normalize_env()
    if normalize is not None:
        scale: Callable[[Floats], Any] = getattr(normalize, "normalize_obs", normalize)
        if not callable(scale):
            raise InputError(f"normalize must be a VecNormalize or a function of observations, not {brief(normalize)}")
        return scale
    last_seen = getattr(model, "_last_obs", None)  # a saved model keeps it, but not its env
    if isinstance(last_seen, np.ndarray) and np.abs(last_seen).max() > _OBSERVATION_BOUND:
        raise InputError(
            "The model was trained on scaled observations, and has lost the scaling. "
            "Give it as Policy(model, normalize=VecNormalize.load(path, env))."
        )
    return np.asarray


def _check_spaces(model: Any, rules: Rules, options: Mapping[str, Any]) -> None:
    shape = getattr(getattr(model, "observation_space", None), "shape", None)
    count = getattr(getattr(model, "action_space", None), "n", None)

    def fits(observation: str, stock: str, actions: str) -> bool:
        setups = make_setup(rules, observation=observation, stock=stock, actions=actions)
        return shape in (None, observation_shape(setups)) and count in (None, action_count(setups))

    def named(observation: str, stock: str, actions: str) -> str:
        return f"observation={observation!r}, stock={stock!r}" + f", actions={actions!r}" * (actions != "places")

    given = options["observation"], options["stock"], options["actions"]
    if fits(*given):
        return
    stocks = (options["stock"], "draw", "direct") if rules.passes is None else ("draw",)
    others = itertools.product((options["observation"], *OBSERVATION_LEVELS), stocks, ACTION_KINDS)
    fitting = next((each for each in others if fits(*each)), None)
    remedy = (
        f"Pass the options that it was trained with: {named(*fitting)}."
        if fitting
        else "No option makes them fit, so it was trained on another game."
    )
    raise InputError(
        f"The model has observations of shape {shape} and {count} actions, which are not those of {rules.name} with "
        f"{named(*given)}. {remedy}"
    )
