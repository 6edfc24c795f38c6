"""What every agent has in common, and the one way in which a game is played to its end."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, SupportsIndex, TypeAlias

import numpy as np

from solitaire_agents.lines import LineMemory, padded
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

__all__ = ["Agent", "labelled", "play_and_record"]

NOT_CONSIDERED = np.float32(-1e9)  # the score of a move in the batch's mask that the agent would never make

Actor: TypeAlias = Callable[[GameBatch, Integers], Any]  # given the live games and their rows, it gives actions
Watcher: TypeAlias = Callable[[GameBatch, Integers, Any], None]  # given those and the actions, before each step


def labelled(name: str, sees_hidden_cards: bool) -> str:
    """An agent's name as every table, plot and record gives it."""
    return f"{name} (sees hidden cards)" if sees_hidden_cards else name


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
    _recipe: tuple[Any, ...] | None = None  # for one named as module:function, how another process makes it

    def __init__(
        self, name: str, rules: str | Rules, moves: str | None = None, stock: str | None = None, **options: Any
    ) -> None:
        if not any(map(self._writes, ("choose", "act", "scores"))):
            raise InputError(f"{type(self).__name__} needs a method choose(game), act(games) or scores(games).")
        self.name, self.rules = str(name), get_rules(rules)
        self._made_for = {key: value for key, value in {"moves": moves, "stock": stock, **options}.items() if value}
        DEFAULT_OPTIONS.changed(self._made_for).setups(self.rules)
        self._given, self._memory = dict(self._made_for), LineMemory(self.rules)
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
        (move,) = self._memory.next_moves(positions_of(self._checked(game)), self._find_lines).tolist()
        return None if move == NO_MOVE else plain_moves(move)[0]

    def act(self, games: GameBatch) -> Integers:
        """An action id for each game, under the batch's options. -1 gives up, or marks a game that has ended."""
        own = self._as_it_sees(games)
        if self._only_chooses:
            return np.array(
                [GIVE_UP if ended else self._chosen_action(own, row) for row, ended in enumerate(own.ended)], np.int64
            )
        scores, masks = np.asarray(self.scores(own)), own.masks()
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
        return np.where(masks, (np.arange(masks.shape[1]) == actions[:, np.newaxis]) - 1, -np.inf).astype(np.float32)

    def play(self, games: GameBatch) -> None:
        """Play every game to its end, in place."""
        self._play(games, None)

    def __repr__(self) -> str:
        return f"<Agent {self.label} for {self.rules.name}>"

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        return self._recipe or super().__reduce_ex__(protocol)

    def _play(self, games: GameBatch, watcher: Watcher | None) -> None:
        self._check_fit(games)
        rows = (~games.ended).nonzero()[0]
        # Code that is given one game at a time may keep notes on it, so it gets the games one after another.
        for group in rows[:, np.newaxis] if self._only_chooses else [rows]:
            _play_rows(games, group, self._actor(group), watcher)

    def _actor(self, rows: Integers) -> Actor:
        """What plays these rows of a batch from now to their end."""
        return lambda live, _: self.act(self._as_it_sees(live))

    def _writes(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Agent, method)

    @property
    def _only_chooses(self) -> bool:
        return not (self._writes("act") or self._writes("scores"))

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
        if (self._made_for.get("moves"), given.moves) == ("all", "useful") or not self._can_play_under(given.stock):
            raise self._misfit(games)
        if self._made_for.get("actions", given.actions) != given.actions and not self._only_chooses:
            raise self._misfit(games)

    def _can_play_under(self, stock: str) -> bool:
        return bool(stock == self._made_for.get("stock", "draw" if self._only_chooses else stock))

    def _misfit(self, games: GameBatch) -> InputError:
        keys = [key for key in ("moves", "stock", "actions") if key in self.options]
        given, wanted = (", ".join(f"{key}={each[key]!r}" for key in keys) for each in (games.options, self.options))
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
        if options_of(games).moves != "all" and self.options["moves"] == "all" and not games[[row]].masks()[0, action]:
            raise self._misfit(games)
        if options_of(games).actions == "cards" and pack_move(games[row].move(action)) != pack_move(move):
            raise InputError(f"Under actions='cards' a card goes to the first gap, so {move} has no id. Use 'places'.")
        return action

    def _find_lines(self, positions: Records) -> Integers:
        """For each position, a row of the moves that it decides on at once."""
        game = game_holding(self.rules, positions, None)
        games = batch_to_ask(game, self.options)
        looks_first = state_of(games).positions["moves_played"][0] != positions["moves_played"][0]
        if looks_first or (
            self.options["stock"] == "direct" and positions["redeals"][0] == 0 < positions["talon_size"][0]
        ):
            return padded([[DRAW]])  # as the env would, it draws through the stock and turns the waste over
        (action,) = read_actions(self.act(games), 1, GIVE_UP, games.masks().shape[1]).tolist()
        if action == GIVE_UP:
            return padded([[]])
        return padded([list(map(pack_move, moves_of_action(game, options_of(games).numbering, action)))])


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
            if (ended := live.ended).any():
                games[rows[ended]] = live[ended]
                rows, live = rows[~ended], live[~ended]
    finally:
        games[rows] = live


class RecordedGame(NamedTuple):
    ending: str
    moves: list[Move]


def play_and_record(agent: Agent, starts: Sequence[Game]) -> list[RecordedGame]:
    """Play copies of games as `evaluate` would, and keep their plain moves."""
    games = batch_from(agent.rules, DEFAULT_OPTIONS.changed(agent.options), starts)
    before = np.array([positions_of(start)["moves_played"][0] for start in starts], np.int64)
    moves = [[Move()] * draws for draws in (state_of(games).positions["moves_played"] - before).tolist()]

    def note_moves(live: GameBatch, rows: Integers, actions: Any) -> None:
        for game, row, action in zip(live, rows.tolist(), np.asarray(actions).tolist(), strict=True):
            moves[row] += [] if action == GIVE_UP else moves_of_step(game, options_of(live), action)

    agent._play(games, note_moves)
    return list(map(RecordedGame, games.endings, moves))
