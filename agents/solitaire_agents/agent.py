"""What every agent has in common, and the one way in which a game is played to its end."""

import copy
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, SupportsIndex, TypeAlias

import numpy as np

from solitaire_agents.cycles import lines_that_leave_cycles
from solitaire_agents.lines import FindLines, LineMemory, lines_that_end_a_pass, padded
from solitaire_agents.references import Reference
from solitaire_env import Game, GameBatch, InputError, Move, Rules
from solitaire_env.engine import DRAW, GIVE_UP, MAX_IDLE_REDEALS, NO_MOVE, Floats, Integers, Records
from solitaire_env.game import (
    DEFAULT_OPTIONS,
    batch_from,
    brief,
    check_game,
    game_holding,
    get_rules,
    moves_of_action,
    moves_of_step,
    options_of,
    pack_move,
    plain_moves,
    positions_of,
    read_actions,
    state_of,
)

__all__ = ["Agent", "labelled", "play_and_record", "plays_one_at_a_time", "reference_of"]

NOT_CONSIDERED = np.float32(-1e9)  # the score of a move in the batch's mask that the agent would never make

Actor: TypeAlias = Callable[[GameBatch, Integers], Any]  # given the live games and their rows, it gives actions
Watcher: TypeAlias = Callable[[GameBatch, Integers, Any], None]  # given those and the actions, before each step


def labelled(name: str, sees_hidden_cards: bool) -> str:
    """An agent's name as every table, plot and record gives it."""
    return f"{name} (sees hidden cards)" if sees_hidden_cards else name


class Origin(NamedTuple):
    """Where an agent named as `module:function` came from, and the call that makes it again in another process."""

    reference: Reference
    make: Callable[..., "Agent"]
    arguments: tuple[Any, ...]


class Agent:
    """A player for one variant. Get one from `load`, or write a subclass with one of `choose`, `act` and `scores`.

    Args:
        name: for tables and records.
        rules: a variant's name or its `Rules`.
        moves, stock, options: the env options that it is made for. A batch that does not suit those given is refused.
            Without `moves`, an agent that writes only `choose` may make any legal move.

    Attributes:
        name: as given, or the name or path that it was loaded by.
        rules: the variant that it plays.
        sees_hidden_cards: set it if the agent looks at them. `observation="open"` does.
    """

    sees_hidden_cards = False
    _takes_options = True  # of a task, where it names none itself
    _plans_lines = False  # of several moves of cards
    _origin: Origin | None = None

    def __init__(
        self, name: str, rules: str | Rules, moves: str | None = None, stock: str | None = None, **options: Any
    ) -> None:
        if not any(map(self._writes, ("choose", "act", "scores"))):
            raise InputError(f"{type(self).__name__} needs a method choose(game), act(games) or scores(games).")
        self.name = str(name)
        self.rules = get_rules(rules)
        options = {"moves": moves, "stock": stock, **options}
        self._given = {key: value for key, value in options.items() if value}
        self._made_for = dict(self._given)  # with any that a task adds
        DEFAULT_OPTIONS.changed(self._made_for).setups(self.rules)  # refuses wrong ones
        self._memory = LineMemory(self.rules)
        if options.get("observation") == "open":
            self.sees_hidden_cards = True

    @property
    def options(self) -> dict[str, Any]:
        """The env options that it plays under: `GameBatch(variant, deals, **agent.options)` always suits it."""
        return {"moves": "all" if self._only_chooses else "useful", "stock": "draw"} | self._made_for

    @property
    def label(self) -> str:
        """The name, with a note if it sees hidden cards."""
        return labelled(self.name, self.sees_hidden_cards)

    def choose(self, game: Game) -> Move | None:
        """The move to make, or None to give up. The game is not changed."""
        (move,) = self._next_moves(positions_of(self._checked(game)), self._find_lines).tolist()
        return None if move == NO_MOVE else plain_moves(move)[0]

    def act(self, games: GameBatch) -> Integers:
        """An action id for each game, under the batch's options. -1 gives up, or marks a game that has ended."""
        own = self._as_it_sees(games)
        if self._only_chooses:
            actions = np.full(len(own), GIVE_UP, np.int64)
            for row in np.flatnonzero(~own.ended).tolist():
                actions[row] = self._chosen_action(own, row)
            return actions
        scores = np.asarray(self.scores(own))
        masks = own.masks()
        if scores.shape != masks.shape or np.isnan(scores[masks]).any():
            raise InputError(
                f"{self.name}.scores must give an array of shape {masks.shape} with no NaN, not {brief(scores)}"
            )
        scores = np.where(masks, scores, -np.inf)
        return np.where(scores.max(axis=1) > -np.inf, scores.argmax(axis=1), GIVE_UP)

    def scores(self, games: GameBatch) -> Floats:
        """Shape (games, actions), and -inf outside the mask. Higher is better, and the highest is what `act` does.

        An agent that ranks no moves gives 0 to its choice, and -1 to the rest.
        """
        actions = np.asarray(self.act(games))
        masks = games.masks()
        is_chosen = np.arange(masks.shape[1]) == actions[:, np.newaxis]
        scores = np.where(is_chosen, 0, -1)
        return np.where(masks, scores, -np.inf).astype(np.float32)

    def play(self, games: GameBatch) -> None:
        """Play every game to its end, in place."""
        self._play(games, None)

    def __repr__(self) -> str:
        return f"<Agent {self.label} for {self.rules.name}>"

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        if self._origin:
            return self._origin.make, self._origin.arguments
        return super().__reduce_ex__(protocol)

    def _play(self, games: GameBatch, watcher: Watcher | None) -> None:
        self._check_fit(games)
        rows = (~games.ended).nonzero()[0]
        # Code that is given one game at a time may keep notes on it, so it gets the games one after another.
        groups = rows[:, np.newaxis] if self._only_chooses else [rows]
        for group in groups:
            _play_rows(games, group, self._actor(group), watcher)

    def _actor(self, rows: Integers) -> Actor:
        """What plays these rows of a batch from now to their end."""
        return lambda live, _: self.act(self._as_it_sees(live))

    def _writes(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Agent, method)

    @property
    def _only_chooses(self) -> bool:
        return not (self._writes("act") or self._writes("scores"))

    @property
    def _one_at_a_time(self) -> bool:
        return self._only_chooses

    def _checked(self, game: Any) -> Game:
        if isinstance(game, Game) and game.rules != self.rules:
            raise InputError(f"This agent plays {self.rules.name}. Load one for {game.rules.name}.")
        return check_game(game, self.rules)

    def _check_variant(self, games: Any) -> None:
        if not isinstance(games, GameBatch):
            raise InputError(f"Give a GameBatch, such as GameBatch.of([game]) or envs.games, not {brief(games)}")
        if games.rules != self.rules:
            raise InputError(f"This agent plays {self.rules.name}. Load one for {games.rules.name}.")

    def _check_fit(self, games: GameBatch) -> None:
        self._check_variant(games)
        given = options_of(games)
        mask_is_too_narrow = self._made_for.get("moves") == "all" and given.moves == "useful"
        ids_differ = not self._only_chooses and self._made_for.get("actions", given.actions) != given.actions
        if mask_is_too_narrow or ids_differ or not self._can_play_under(given.stock):
            raise self._misfit(games)

    def _can_play_under(self, stock: str) -> bool:
        if "stock" in self._made_for:
            return bool(stock == self._made_for["stock"])
        return stock == "draw" or not self._only_chooses

    def _misfit(self, games: GameBatch) -> InputError:
        keys = [key for key in ("moves", "stock", "actions") if key in self.options]
        given = ", ".join(f"{key}={games.options[key]!r}" for key in keys)
        wanted = ", ".join(f"{key}={self.options[key]!r}" for key in keys)
        return InputError(f"A batch with {given} cannot express the moves of {self.name}. Use {wanted}: its `options`.")

    def _as_it_sees(self, games: GameBatch) -> GameBatch:
        """The batch, or a copy of it with the mask and the observation that the agent is made for."""
        self._check_fit(games)
        given = games.options
        changes = {
            key: self._made_for[key]
            for key in ("moves", "observation")
            if self._made_for.get(key, given[key]) != given[key]
        }
        return GameBatch.of(games, **changes) if changes else games

    def _chosen_action(self, games: GameBatch, row: int) -> int:
        move = self.choose(games[row])
        if move is None:
            return GIVE_UP
        action = games[row].action(move)
        may_leave_mask = self.options["moves"] == "all" and options_of(games).moves != "all"
        if may_leave_mask and not games[[row]].masks()[0, action]:
            raise self._misfit(games)
        if options_of(games).actions == "cards" and pack_move(games[row].move(action)) != pack_move(move):
            raise InputError(f"Under actions='cards' a card goes to the first gap, so {move} has no id. Use 'places'.")
        return action

    def _next_moves(self, positions: Records, find_lines: FindLines) -> Integers:
        """For each position, the next move of its line: one from the cache, or else a new one."""
        if self._made_for.get("stock") == "direct":
            find_lines = functools.partial(lines_that_end_a_pass, find_lines, self.rules)
        may_be_mid_line = self._plans_lines and self._memory.is_unused
        if not may_be_mid_line:
            return self._memory.next_moves(positions, find_lines)
        moves = self._memory.next_moves(positions, functools.partial(lines_that_leave_cycles, find_lines, self.rules))
        self._memory.keep_to(positions, moves)
        return moves

    def _find_lines(self, positions: Records) -> Integers:
        """For each position, a row of the moves that it decides on at once."""
        game = game_holding(self.rules, positions, None)
        games = batch_to_ask(game, self.options)
        position = positions[0]
        batch_drew_first = state_of(games).positions["moves_played"][0] != position["moves_played"]
        is_in_first_pass = position["redeals"] == 0 and position["talon_size"] > 0
        if batch_drew_first or (self.options["stock"] == "direct" and is_in_first_pass):
            return padded([[DRAW]])  # as the env would, it draws through the stock and turns the waste over
        (action,) = read_actions(self.act(games), 1, GIVE_UP, games.masks().shape[1]).tolist()
        if action == GIVE_UP:
            return padded([[]])
        moves = moves_of_action(game, options_of(games).numbering, action)
        return padded([[pack_move(move) for move in moves]])


def plays_one_at_a_time(agent: Agent) -> bool:
    """Whether its code is called for each game, and not for a batch."""
    return agent._one_at_a_time


def reference_of(agent: Agent) -> Reference | None:
    """The `module:function` that it was loaded by, if it was."""
    return agent._origin.reference if agent._origin else None


def check_variant(agent: Agent, rules: Rules) -> None:
    """Refuse an agent that cannot play by these rules."""
    agent._check_variant(GameBatch(rules, []))


def with_origin(agent: Agent, name: str, origin: Origin) -> Agent:
    """A renamed copy, which pickles as its origin says."""
    agent = copy.copy(agent)
    agent.name = name
    agent._origin = origin
    return agent


def with_default_options(given: Any, options: Mapping[str, Any]) -> Any:
    """A copy of a user's agent that also has those of the options that it does not name. Anything else as it is."""
    if not isinstance(given, Agent) or given._only_chooses or not given._takes_options:
        return given
    agent = copy.copy(given)
    agent._made_for = agent._made_for | dict(options) | agent._given
    if agent._made_for.get("observation") == "open":
        agent.sees_hidden_cards = True
    return agent


def batch_to_ask(game: Game, options: Mapping[str, Any]) -> GameBatch:
    """A batch of this game in which it has not stalled, as a person's game never does."""
    positions = positions_of(game).copy()
    positions["idle_redeals"] = min(game.idle_redeals, MAX_IDLE_REDEALS - 1)
    return GameBatch.of([game_holding(game.rules, positions, game.deal)], **options)


def _play_rows(games: GameBatch, rows: Integers, actor: Actor, watcher: Watcher | None) -> None:
    live = games[rows]
    try:
        while len(rows):
            actions = actor(live, rows)
            if watcher:
                watcher(live, rows, actions)
            live.step(actions)
            ended = live.ended
            if ended.any():
                games[rows[ended]] = live[ended]
                rows = rows[~ended]
                live = live[~ended]
    finally:
        games[rows] = live


class RecordedGame(NamedTuple):
    ending: str
    moves: list[Move]


def play_and_record(agent: Agent, starts: Sequence[Game]) -> list[RecordedGame]:
    """Play copies of games as `evaluate` would, and keep their plain moves."""
    games = batch_from(agent.rules, DEFAULT_OPTIONS.changed(agent.options), starts)
    before = np.array([positions_of(start)["moves_played"][0] for start in starts], np.int64)
    opening_draws = state_of(games).positions["moves_played"] - before  # a batch may look through the stock first
    moves = [[Move()] * draws for draws in opening_draws.tolist()]

    def note_moves(live: GameBatch, rows: Integers, actions: Any) -> None:
        for game, row, action in zip(live, rows.tolist(), np.asarray(actions).tolist(), strict=True):
            if action != GIVE_UP:
                moves[row] += moves_of_step(game, options_of(live), action)

    agent._play(games, note_moves)
    return [RecordedGame(ending, played) for ending, played in zip(games.endings, moves, strict=True)]
