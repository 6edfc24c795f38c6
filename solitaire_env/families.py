"""What the two families of games share: those of the compiled engine, and Bisley."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from solitaire_env.bisley.batch import BisleyBatch
from solitaire_env.bisley.game import ACTION_COUNT, OBSERVATION_SIZE, BisleyGame
from solitaire_env.bisley.rules import BISLEY
from solitaire_env.engine.records import Floats, Integers
from solitaire_env.game.batch import GameBatch, disguised, options_of, state_of
from solitaire_env.game.game import Game, disguised_game, moves_in_step
from solitaire_env.game.layouts import Layout
from solitaire_env.game.notation import Move
from solitaire_env.game.options import DEFAULT_OPTIONS, action_count, observation_shape
from solitaire_env.game.rules import AnyRules, get_rules, is_bisley

__all__ = [
    "BATCHES",
    "GAMES",
    "AnyBatch",
    "AnyGame",
    "batch_of",
    "move_counts",
    "moves_of_step",
    "new_batch",
    "new_game",
    "reshuffled",
    "rules_of",
    "spaces_of",
]

GAMES = (Game, BisleyGame)
BATCHES = (GameBatch, BisleyBatch)

# What a file holds. A type checker takes it for a `Game`, so that programs which never meet Bisley need no cast.
StoredGame: TypeAlias = Game | Any


class AnyGame(Protocol):
    """`Game` documents each member."""

    deal: int | None

    @property
    def rules(self) -> AnyRules: ...
    @property
    def won(self) -> bool: ...
    @property
    def foundation_cards(self) -> int: ...
    def layout(self) -> dict[str, Any]: ...
    def legal_moves(self) -> list[Move]: ...
    def useful_moves(self) -> list[Move]: ...
    def play(self, move: Move | str) -> None: ...
    def action(self, move: Move | str) -> int: ...
    def move(self, action: int) -> Move: ...
    def key(self) -> int: ...
    def observation(self) -> Floats: ...
    def copy(self) -> "AnyGame": ...
    def resample(self, seed: int = 0) -> "AnyGame": ...


class AnyBatch(Protocol):
    """`GameBatch` documents each member."""

    @property
    def rules(self) -> AnyRules: ...
    @property
    def options(self) -> dict[str, Any]: ...
    @property
    def won(self) -> NDArray[np.bool_]: ...
    @property
    def ended(self) -> NDArray[np.bool_]: ...
    @property
    def endings(self) -> NDArray[np.object_]: ...
    @property
    def foundation_cards(self) -> Integers: ...
    def masks(self) -> NDArray[np.bool_]: ...
    def observations(self) -> Floats: ...
    def step(self, actions: ArrayLike) -> NDArray[np.float64]: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[AnyGame]: ...
    @overload
    def __getitem__(self, rows: int | np.integer[Any]) -> AnyGame: ...
    @overload
    def __getitem__(self, rows: slice | Sequence[int] | NDArray[Any]) -> "AnyBatch": ...
    def __setitem__(self, rows: Any, others: Any) -> None: ...


def rules_of(variant: str | AnyRules) -> AnyRules:
    """As `get_rules`, which refuses Bisley."""
    return BISLEY if is_bisley(variant) else get_rules(variant)


def new_game(variant: str | AnyRules, deal: int = 0) -> AnyGame:
    return BisleyGame(deal) if is_bisley(variant) else Game(get_rules(variant), deal)


def laid_out(variant: str | AnyRules, layout: Layout) -> StoredGame:
    return BisleyGame.from_layout(layout) if is_bisley(variant) else Game.from_layout(get_rules(variant), layout)


def new_batch(variant: str | AnyRules, deals: Iterable[int], **options: Any) -> AnyBatch:
    if is_bisley(variant):
        return BisleyBatch(variant, deals, **options)
    return GameBatch(get_rules(variant), deals, **options)


def batch_of(parts: Sequence[Any], **options: Any) -> AnyBatch:
    """As `GameBatch.of`, for a list of games or batches."""
    if parts and isinstance(parts[0], BisleyGame | BisleyBatch):
        return BisleyBatch.of(parts, **options)
    return GameBatch.of(parts, **options)


def move_counts(games: AnyBatch) -> Integers:
    """What each game has used of its step limit: its moves and its illegal actions."""
    if isinstance(games, BisleyBatch):
        return games.steps
    assert isinstance(games, GameBatch)
    state = state_of(games)
    return np.asarray(state.positions["moves_played"] + state.episodes["illegal_actions"], np.int64)


def moves_of_step(games: AnyBatch, row: int, action: int) -> list[Move]:
    """Every move that a step with this action makes in one game: none if it is illegal."""
    game = games[row]
    if isinstance(game, Game) and isinstance(games, GameBatch):
        return moves_in_step(game, options_of(games), action)
    return [move for move in game.legal_moves() if game.action(move) == action]


def reshuffled(games: Any) -> Any:
    """A copy of a game or a batch that tells nothing of any unseen card. Bisley has none."""
    if isinstance(games, GameBatch):
        return disguised(games)
    return disguised_game(games) if isinstance(games, Game) else games.copy()


def spaces_of(rules: AnyRules, **options: Any) -> tuple[tuple[int, ...], int]:
    """The shape of an observation and the number of actions. Options that the rules do not allow are refused."""
    if is_bisley(rules):
        BisleyBatch(rules, [], **options)
        return (OBSERVATION_SIZE,), ACTION_COUNT
    setups = DEFAULT_OPTIONS.changed(options).setups(get_rules(rules))
    return observation_shape(setups), action_count(setups)
