"""What an environment adds to the rules: action ids, masks, rewards, endings and new deals."""

import copy
import dataclasses
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike
from numpy.typing import NDArray

from solitaire_env.engine.actions import DRAW_ACTION
from solitaire_env.engine.batched import EPISODE, FROM_LAYOUT
from solitaire_env.engine.cardsets import DECK
from solitaire_env.engine.episode import (
    HOME_REWARD,
    NO_MOVES,
    PLAYING,
    STALLED,
    STEP_LIMIT,
    TURN_REWARD,
    WIN_REWARD,
    WON,
)
from solitaire_env.engine.observation import MAX_IDLE_REDEALS
from solitaire_env.engine.records import DOWN, MAX_CARDS, MAX_COLUMNS, MAX_FACE_DOWN, POSITION, UP, Integers, Records
from solitaire_env.errors import InputError, brief
from solitaire_env.formats.pools import Pool, read_pool
from solitaire_env.game import tally
from solitaire_env.game.batch import GameBatch, batch_from, batch_holding, state_of
from solitaire_env.game.options import DEFAULT_OPTIONS, NO_STEP_LIMIT, Options, action_count, observation_shape
from solitaire_env.game.rules import Rules, get_rules
from solitaire_env.jax import rules as play
from solitaire_env.jax.actions import CardActions, PlaceActions
from solitaire_env.jax.observations import observe
from solitaire_env.jax.rules import TALON, Game, Table, cards_of

MAX_POOL = 250_000  # the pool is a constant of the compiled program, at about 300 bytes a deal
_MOST_STEPS = 2**31 - 1
_KNOWN_RULES = ("decks", "columns", "draw", "passes", "fill", "two_way")
_HOST_OPTIONS = ("info", "on_illegal", "num_threads")

Tree = TypeVar("Tree")


class State(NamedTuple):
    """One game. Under `vmap` every field has the batch's axes in front.

    Only `game` peeks: it holds the unseen cards. So does `observation`, if it is "open".
    """

    observation: Array  # float32 [*env.observation_shape]
    legal_action_mask: Array  # bool [env.num_actions]: the moves of the option `moves`, and none once it has ended
    reward: Array  # float32 []: of the last step
    ending: Array  # int8 []: 0 playing, 1 won, 2 no moves, 3 stalled, 4 step limit, 5 given up in a `GameBatch`
    steps: Array  # int32 []
    game: Game

    @property
    def terminated(self) -> Array:
        """bool []: the game is over."""
        return (self.ending != PLAYING) & (self.ending != STEP_LIMIT)

    @property
    def truncated(self) -> Array:
        """bool []: the step limit cut off a game that could go on."""
        return self.ending == STEP_LIMIT

    @property
    def won(self) -> Array:
        """bool []"""
        return self.ending == WON


def make(variant: str | Rules, *, deals: Pool | None = None, **options: Any) -> "Env":
    """A variant as pure functions of a `State`.

    Args:
        variant: a name or a `Rules` record.
        deals: training deals, or a pool file, among which `init` picks. Without it `init` shuffles.
        options: `moves`, `observation`, `actions`, `reward`, `stock`, `forced_moves` and `max_episode_steps`,
            as for `GameBatch`.
    """
    return Env(get_rules(variant), DEFAULT_OPTIONS.changed(options), deals)


class Env:
    """What `make` returns. Each method but `from_batch` and `to_batch` takes one game, and goes under `jit` and `vmap`.

    Attributes:
        rules: the variant's `Rules`.
        num_actions: the number of action ids.
        observation_shape: the shape of one observation.
    """

    def __init__(self, rules: Rules, options: Options, deals: Pool | None) -> None:
        _refuse_what_it_cannot_play(rules, options)
        self.rules = rules
        self._options = options
        self._direct = options.stock == "direct"
        self._step_limit = options.step_limit(rules)
        setups = options.setups(rules)
        by_card = options.actions == "cards"
        self._actions = CardActions(rules) if by_card else PlaceActions(rules, setups[0]["actions"])
        self.num_actions = action_count(setups)
        self.observation_shape = observation_shape(setups)
        self._deals = read_pool(rules, deals)
        self._pool = None if deals is None else self._deal_pool(self._deals)

    def init(self, key: Array) -> State:
        """A new game."""
        return self._judged(self._new_game(key), jnp.int32(0), jnp.float32(0))

    def step(self, state: State, action: ArrayLike) -> State:
        """Play any legal move. Any other id moves no card, earns 0 and counts as a step. An ended game stays put."""
        _check_one_game(state)
        tally.note(tally.UNCOUNTED_STEPS)  # under `jit` this runs once, when the step is traced
        tally.count_steps(0, self.rules, self._options)
        playing = state.ending == PLAYING
        game, legal = self._play(state.game, jnp.where(playing, _as_id(action), -1))
        if self._options.forced_moves == "skip":
            game = self._play_forced_moves(game, legal)
        stepped = self._judged(game, state.steps + playing, self._reward(state.game, game))
        return stepped._replace(
            ending=jnp.where(playing, stepped.ending, state.ending),
            legal_action_mask=stepped.legal_action_mask & playing,
        )

    def reset_if_ended(self, state: State, key: Array) -> State:
        """A new game in place of an ended one. Read the step's reward and ending first."""
        _check_one_game(state)
        ended = state.ending != PLAYING
        game = _choose(ended, self._new_game(key), state.game)
        return self._judged(game, jnp.where(ended, 0, state.steps), jnp.where(ended, 0, state.reward))

    def resample(self, state: State, key: Array) -> State:
        """The game with its unseen cards reshuffled. It depends only on the key and on what has been seen."""
        _check_one_game(state)
        game = play.resample(self.rules, state.game, key)
        if self._options.observation == "open":
            state = state._replace(observation=observe(self.rules, game, play.look_at(self.rules, game), "open"))
        return with_own_buffers(state._replace(game=game))

    def from_batch(self, games: GameBatch) -> State:
        """The states of a batch's games under this env's options, with a leading axis. It runs on the host."""
        if not isinstance(games, GameBatch):
            raise InputError(f"Give a GameBatch, such as GameBatch.of([game]), not {brief(games)}")
        games = batch_from(self.rules, self._options, [games])
        held = state_of(games)
        state = State(
            observation=jnp.asarray(games.observations()),
            legal_action_mask=jnp.asarray(games.masks()),
            reward=jnp.zeros(len(games), jnp.float32),
            ending=jnp.asarray(held.episodes["ending"], jnp.int8),
            steps=jnp.asarray(held.episodes["steps"], jnp.int32),
            game=games_from(self.rules, held.positions),
        )
        return with_own_buffers(state)

    def to_batch(self, states: State) -> GameBatch:
        """A batch of these games, in the order of their flattened axes, with no deal numbers. It runs on the host."""
        if not isinstance(states, State) or states.legal_action_mask.shape[-1] != self.num_actions:
            raise InputError(f"Give states that this env made, not {brief(states)}")
        axes = states.ending.ndim
        states = jax.tree.map(lambda values: np.asarray(values).reshape(-1, *values.shape[axes:]), states)
        episodes = np.zeros(len(states.ending), EPISODE)
        episodes["deal"] = FROM_LAYOUT
        episodes["steps"] = states.steps
        episodes["ending"] = states.ending
        _check_fits(self.rules, states.game)
        return batch_holding(self.rules, self._options, positions_from(self.rules, states.game), episodes)

    def _deal_pool(self, numbers: Integers) -> Game:
        if len(numbers) > MAX_POOL:
            raise InputError(
                f"In JAX a pool holds at most {MAX_POOL:,} deals, not {len(numbers):,}. Give fewer, or none."
            )
        with tally.paused():  # the pool is noted when a game is drawn from it
            games = GameBatch(self.rules, numbers, stock=self._options.stock)
        return games_from(self.rules, state_of(games).positions)

    def _new_game(self, key: Array) -> Game:
        tally.note_pool(self._deals)
        if self._pool is not None:
            chosen = jax.random.randint(key, (), 0, len(self._pool.place), jnp.int32)
            return Game(*(jnp.asarray(values)[chosen] for values in self._pool))
        game = play.deal(self.rules, key)
        return play.look_through_stock(self.rules, game) if self._direct else game

    def _can_draw(self, game: Game, table: Table) -> Array:
        return play.can_draw(self.rules, game, table) & (not self._direct)

    def _play(self, game: Game, action: Array) -> tuple[Game, Array]:
        """The game after an action, and whether that was legal."""
        table = play.look_at(self.rules, game)
        chosen = play.legal_moves(self.rules, game, table, self._direct) & self._actions.moves_of(game, table, action)
        draws = (action == DRAW_ACTION) & self._can_draw(game, table)
        return self._play_first(game, table, chosen, draws)

    def _play_first(self, game: Game, table: Table, moves: Array, draws: Array) -> tuple[Game, Array]:
        """Draw, or else play the first of `moves` [N]. Also say whether there was anything to play."""
        row = jnp.where(moves != 0, np.arange(len(moves), dtype=np.int8), len(moves)).min()
        found = row < len(moves)
        targets = jnp.bitwise_or.reduce(moves)
        first_target = jax.lax.population_count(~targets & (targets - 1)).astype(jnp.int8)
        moved = play.move(self.rules, game, table, row, first_target)
        return _choose(draws, play.draw(self.rules, game, table), _choose(found, moved, game)), draws | found

    def _play_forced_moves(self, game: Game, legal: Array) -> Game:
        """After a legal action, play on while the mask's only move is useful. Finish if only runs are left."""

        def play_if_forced(carry: tuple[Game, Array]) -> tuple[Game, Array]:
            game, _ = carry
            table = play.look_at(self.rules, game)
            useful = play.useful_moves(self.rules, game, table, self._direct)
            draws = self._can_draw(game, table)
            forced = jax.lax.population_count(self._masked_moves(game, table)).sum() + draws == 1
            forced &= (game.idle_redeals < MAX_IDLE_REDEALS) & ~play.only_runs_left(game)
            return self._play_first(game, table, jnp.where(forced, useful, 0), draws & forced)

        game, _ = jax.lax.while_loop(lambda carry: carry[1], play_if_forced, (game, legal))
        # Under `vmap` the loop lasts as long as its slowest game, so a finish is one jump.
        return _choose(legal & play.only_runs_left(game), play.finish(self.rules, game), game)

    def _masked_moves(self, game: Game, table: Table) -> Array:
        moves = play.useful_moves if self._options.moves == "useful" else play.legal_moves
        return moves(self.rules, game, table, self._direct)

    def _reward(self, before: Game, after: Game) -> Array:
        reward = WIN_REWARD * (play.is_won(after) & ~play.is_won(before)).astype(jnp.float32)
        if self._options.reward == "progress":
            sent_home = play.is_home(after).sum() - play.is_home(before).sum()
            turned = _face_down_cards(before) - _face_down_cards(after)
            dealt_face_down = self.rules.cards - self.rules.stock_size - self.rules.columns
            reward += HOME_REWARD * sent_home.astype(jnp.float32) / self.rules.cards
            reward += TURN_REWARD * turned.astype(jnp.float32) / dealt_face_down
        return reward

    def _judged(self, game: Game, steps: Array, reward: Array) -> State:
        """The state of a game: its observation, its mask, and whether it has ended."""
        if "cards" in (self._options.observation, self._options.actions):
            game = play.order_twins(self.rules, game)
        table = play.look_at(self.rules, game)
        moves = self._masked_moves(game, table)
        draws = self._can_draw(game, table)
        endings = {
            WON: play.is_won(game),
            NO_MOVES: ~(draws | moves.any()),
            STALLED: game.idle_redeals >= MAX_IDLE_REDEALS,
            STEP_LIMIT: self._step_limit != NO_STEP_LIMIT and steps >= self._step_limit,
        }
        ending = jnp.int8(PLAYING)
        for number, reached in reversed(endings.items()):  # the first that applies is written last
            ending = jnp.where(reached, number, ending)
        mask = self._actions.mask(game, table, moves)
        mask |= draws & (np.arange(self.num_actions) == DRAW_ACTION)
        observation = observe(self.rules, game, table, self._options.observation)
        return with_own_buffers(State(observation, mask & (ending == PLAYING), reward, ending, steps, game))


def with_own_buffers(arrays: Tree) -> Tree:
    """Outside `jit` two fields may be one array, which cannot be donated. Under `jit` this costs nothing."""
    copied: Tree = jax.tree.map(jnp.copy, arrays)
    return copied


def without_step_limit(env: Env) -> tuple[Env, int]:
    """A copy of the env that never truncates, and the limit that it had."""
    unlimited = copy.copy(env)
    unlimited._step_limit = NO_STEP_LIMIT
    return unlimited, min(env._step_limit, _MOST_STEPS)


def _face_down_cards(game: Game) -> Array:
    return (~game.seen & (game.place < MAX_COLUMNS)).sum()


def _choose(condition: Array, if_true: Tree, if_false: Tree) -> Tree:
    chosen: Tree = jax.tree.map(lambda a, b: jnp.where(condition, a, b), if_true, if_false)
    return chosen


def _as_id(action: ArrayLike) -> Array:
    """An action as int32. One that does not fit becomes -1, and not some other id."""
    if isinstance(action, int | np.integer) and not isinstance(action, bool):
        action = int(action) if 0 <= action <= _MOST_STEPS else -1
    action = jnp.asarray(action)
    if action.shape != () or not jnp.issubdtype(action.dtype, jnp.integer):
        raise InputError(
            f"An action is one whole number, not {action.dtype} of shape {action.shape}. For many, use jax.vmap."
        )
    narrow = action.astype(jnp.int32)
    return jnp.where(narrow.astype(action.dtype) == action, narrow, -1)


def _check_one_game(state: State) -> None:
    if jnp.ndim(state.ending):
        raise InputError(f"This takes one game, and the state holds {state.ending.shape}. For many, use jax.vmap.")


def _check_fits(rules: Rules, game: Game) -> None:
    in_missing_column = (rules.columns <= game.place) & (game.place < MAX_COLUMNS)
    if game.place.shape[-1] != rules.cards or in_missing_column.any():
        raise InputError(f"These states are not games of {rules.name}. Use the env that made them.")


def _refuse_what_it_cannot_play(rules: Rules, options: Options) -> None:
    for field in dataclasses.fields(rules):
        if field.name not in _KNOWN_RULES and getattr(rules, field.name) != field.default:
            raise InputError(f"The JAX env lacks the rule {field.name!r} of {rules.name}. Use gymnasium.make_vec.")
    for name in _HOST_OPTIONS:
        if getattr(options, name) != getattr(DEFAULT_OPTIONS, name):
            raise InputError(
                f"The JAX env has no {name}={getattr(options, name)!r}, which needs the host. Leave it out."
            )
    if _MOST_STEPS < options.step_limit(rules) < NO_STEP_LIMIT:
        raise InputError(f"In JAX max_episode_steps is at most {_MOST_STEPS:,}. For no limit, give -1.")


# Turn the compiled engine's positions into rows of cards and back, on the host.

_COUNTERS = ("waste_size", "redeals", "idle_redeals", "moves_played")
_BITS = np.arange(DECK)


def games_from(rules: Rules, positions: Records) -> Game:
    """A `Game` of NumPy arrays, with a leading axis over the positions."""
    shape = len(positions), rules.cards
    fields: dict[str, Any] = {name: positions[name].astype(np.int32) for name in _COUNTERS}
    fields["place"] = np.zeros(shape, np.int8)
    fields["index"] = np.zeros(shape, np.int8)
    fields["seen"] = np.zeros(shape, bool)
    copies_met = np.zeros((len(positions), DECK), np.int64)

    def put(games: NDArray[Any], cards: NDArray[Any], place: int, index: int, seen: Any) -> None:
        rows = cards + DECK * copies_met[games, cards]
        fields["place"][games, rows] = place
        fields["index"][games, rows] = index
        fields["seen"][games, rows] = seen
        copies_met[games, cards] += 1

    # The order is that in which twins take their rows.
    piles = [(UP, 0, positions["up"]), (UP, 1, positions["up_twice"]), (DOWN, 0, positions["down"])]
    piles += [(column, 0, positions["face_up"][:, column]) for column in range(rules.columns)]
    for place, index, card_sets in piles:
        games, cards = np.nonzero((card_sets[:, None] >> _BITS) & 1)
        put(games, cards, place, index, seen=True)
    for index in range(MAX_CARDS):
        games = np.flatnonzero(index < positions["talon_size"])
        put(games, positions["talon"][games, index], TALON, index, index < positions["talon_seen"][games])
    for column in range(rules.columns):
        for index in range(MAX_FACE_DOWN):
            games = np.flatnonzero(index < positions["face_down"][:, column])
            put(games, positions["hidden"][games, column, index], column, index, seen=False)
    return Game(**fields)


def positions_from(rules: Rules, game: Game) -> Records:
    """The positions of a `Game` with one leading axis."""
    place = np.asarray(game.place)
    index = np.asarray(game.index)
    seen = np.asarray(game.seen)
    cards = cards_of(rules)
    bits = np.int64(1) << cards.astype(np.int64)
    positions = np.zeros(len(place), POSITION)
    for name in _COUNTERS:
        positions[name] = getattr(game, name)

    positions["up"] = ((place == UP) & (index == 0)) @ bits
    positions["up_twice"] = ((place == UP) & (index == 1)) @ bits
    positions["down"] = (place == DOWN) @ bits
    for column in range(rules.columns):
        positions["face_up"][:, column] = ((place == column) & seen) @ bits
        face_down = (place == column) & ~seen
        games, rows = np.nonzero(face_down)
        positions["hidden"][games, column, index[games, rows]] = cards[rows]
        positions["face_down"][:, column] = face_down.sum(1)
    positions["face_down_total"] = positions["face_down"].sum(1)

    in_talon = place == TALON
    games, rows = np.nonzero(in_talon)
    positions["talon"][games, index[games, rows]] = cards[rows]
    positions["talon_size"] = in_talon.sum(1)
    positions["talon_seen"] = (in_talon & seen).sum(1)
    return positions
