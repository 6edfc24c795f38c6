"""The envs that a vector env stands for, as `call`, `get_attr` and `set_attr` reach them."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NoReturn, Protocol

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from solitaire_env.engine.records import Integers
from solitaire_env.envs.options import check_generator, seed_from
from solitaire_env.envs.single import SolitaireEnv
from solitaire_env.errors import InputError
from solitaire_env.game.batch import GameBatch, options_of, state_of
from solitaire_env.game.game import Game
from solitaire_env.game.options import NO_STEP_LIMIT, ObservationPart, Options, action_count, observation_size
from solitaire_env.game.rules import Rules

_CONSTRUCTOR_OPTIONS = {"variant", "autoreset_mode", *(field.name for field in dataclasses.fields(Options))}


class FixedAttributeError(InputError, AttributeError):
    pass


class Owner(Protocol):
    """What its members ask of a vector env."""

    rules: Rules
    num_envs: int
    deals: Any
    spec: Any
    render_mode: str | None
    observation_map: Mapping[str, ObservationPart]
    single_observation_space: gymnasium.Space[Any]
    single_action_space: gymnasium.Space[Any]

    def game(self, index: int, /) -> Game: ...


class Member(SolitaireEnv):
    """One row of a vector env. It answers as a single env does, and leaves playing to the vector env."""

    def __init__(self, envs: Owner, games: GameBatch, row: int) -> None:
        self._envs = envs
        self._games = games
        self._row = row
        self.rules = envs.rules
        self.observation_map = envs.observation_map
        self.render_mode = envs.render_mode
        self.observation_space = envs.single_observation_space
        self.action_space = envs.single_action_space
        self._options = options_of(games)
        self._setups = state_of(games).setups
        self._observation_size = observation_size(self._setups)
        self._action_count = action_count(self._setups)
        self._assigned: set[str] = set()

    @property
    def game(self) -> Game:
        """A copy."""
        return self._envs.game(self._row)

    @property
    def _pool(self) -> Integers:  # type: ignore[override]
        deals = self._envs.deals
        return np.empty(0, np.int64) if deals is None else deals

    @property  # type: ignore[misc]
    def spec(self) -> EnvSpec | None:  # type: ignore[override]
        spec: EnvSpec | None = self._envs.spec
        limit = state_of(self._games).step_limit
        if spec is None:
            return None
        options = {name: spec.kwargs[name] for name in spec.kwargs.keys() & {"variant", "deals", *self.options}}
        if self.render_mode is not None:
            options["render_mode"] = self.render_mode
        return dataclasses.replace(spec, kwargs=options, max_episode_steps=None if limit == NO_STEP_LIMIT else limit)

    def _refuse_to_play(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise InputError("The games of a vector env move together. Call the vector env's own step or reset.")

    step = reset = _refuse_to_play

    def note_seed(self, seed: int) -> None:
        gymnasium.Env.reset(self, seed=seed)

    def check_assignment(self, name: str, value: Any) -> None:
        if name == "np_random":
            check_generator(value)
        elif name not in self._assigned and (name in _CONSTRUCTOR_OPTIONS or name in dir(self)):
            raise FixedAttributeError(
                f"The games of a vector env cannot be given another {name!r}. Pass options to the constructor, "
                "and games or deals to reset."
            )

    def assign(self, name: str, value: Any) -> None:
        setattr(self, name, value)
        self._assigned.add(name)
        if name == "np_random":
            seed_from(self._games, np.array([self._row]), value)


class Members:
    """The `Member` of each row. They are made on first use, since most vector envs never need them."""

    def __init__(self, games: GameBatch) -> None:
        self._games = games
        self._made: dict[int, Member] = {}
        self._seeds: dict[int, int] = {}

    def note_seeds(self, seeds: Mapping[int, int]) -> None:
        self._seeds.update(seeds)

    def get(self, envs: Owner, row: int) -> Member:
        if row not in self._made:
            self._made[row] = Member(envs, self._games, row)
        if row in self._seeds:
            self._made[row].note_seed(self._seeds.pop(row))
        return self._made[row]

    def assign(self, envs: Owner, name: str, values: Mapping[int, Any]) -> None:
        """Set an attribute in some rows, or else in none."""
        if name == "deals":
            pool, *others = values.values()
            if len(values) != envs.num_envs or any(other is not pool for other in others):
                raise InputError("The games of a vector env draw from one pool. Give them all the same deals.")
            envs.deals = pool
            return
        for row, value in values.items():
            self.get(envs, row).check_assignment(name, value)
        for row, value in values.items():
            self.get(envs, row).assign(name, value)
